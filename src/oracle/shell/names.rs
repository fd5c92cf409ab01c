//! The words of a text or a script that could be the names of files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;

use super::programs::Program;

/// Scripts are read this far.
const SCRIPT_BYTES: u64 = 256 << 10;

pub fn names_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && !"._-+/".contains(c))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
}

/// Of those programs that are text, but for their comment lines.
pub fn names_in_scripts(programs: &[Program]) -> BTreeSet<String> {
    let text = |program: &Program| {
        let (file, mut bytes) = (File::open(program.path()?).ok()?, Vec::new());
        file.take(SCRIPT_BYTES).read_to_end(&mut bytes).ok()?;
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    };
    let texts = Vec::from_iter(programs.iter().filter_map(text));
    let lines = texts.iter().flat_map(|text| text.lines());
    (lines.filter(|line| !line.trim_start().starts_with('#')))
        .flat_map(names_in)
        .collect()
}
