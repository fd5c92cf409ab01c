//! The words of a text or a script that could be the names of files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::programs::Program;

/// Scripts are read this far.
const SCRIPT_BYTES: u64 = 256 << 10;

/// With `~` and the variables of our own environment expanded.
pub fn names_in(text: &str) -> impl Iterator<Item = String> + use<> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{?(\w+)\}?|\B~\B").unwrap());
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let name = found.get(1).map_or("HOME", |name| name.as_str());
        std::env::var(name).unwrap_or_else(|_| " ".to_owned())
    });
    let unquoted = expanded.replace("\"/", "/");
    let words = unquoted.split(|c: char| !c.is_alphanumeric() && !"._-+/".contains(c));
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(str::to_owned)).into_iter()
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
