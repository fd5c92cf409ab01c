//! Which words of a command line name its programs.

use std::path::{Path, PathBuf};

use super::words::{KEYWORDS, Word, split};
use crate::process::find_program;

/// Programs that only start the one which follows. Versions are ignored, as in `python3.12`.
const LAUNCHERS: [&str; 16] = [
    ".", "bash", "dash", "env", "exec", "nice", "node", "perl", "pwsh", "python", "ruby", "sh",
    "stdbuf", "time", "timeout", "zsh",
];

pub struct Program {
    pub name: String,
    /// Whether it is given by a path relative to the caller's folder.
    pub is_local: bool,
}

impl Program {
    /// As seen from the current folder.
    pub fn path(&self) -> Option<PathBuf> {
        let on_path = (!self.is_local).then(|| find_program(&self.name)).flatten();
        on_path.or_else(|| Some(PathBuf::from(&self.name)).filter(|path| path.is_file()))
    }
}

/// The programs that a command starts from `folder`, without the system's launchers.
pub fn programs(text: &str, folder: &Path) -> Vec<Program> {
    if folder.join(text).is_file() {
        let (name, is_local) = (text.to_owned(), true);
        return vec![Program { name, is_local }];
    }
    let (words, _) = split(text).unwrap_or_default();
    by_word(&words, folder).flatten().collect()
}

/// For each word, whether it is a program given by a path relative to `folder`. Other arguments
/// stay as they are: one may be an output, which belongs in the test's own folder.
pub fn local_programs(words: &[Word], folder: &Path) -> Vec<bool> {
    let is_local = |program: Option<Program>| program.is_some_and(|program| program.is_local);
    by_word(words, folder).map(is_local).collect()
}

pub fn by_word(words: &[Word], folder: &Path) -> impl Iterator<Item = Option<Program>> {
    enum Expect {
        Command,
        Launched,
        Arguments,
    }
    let mut expect = Expect::Command;
    words.iter().map(move |word| {
        if word.starts_command() {
            expect = Expect::Command;
        }
        if word.is_assignment() || word.before.contains(['<', '>']) {
            return None;
        }
        let name = word.literal().unwrap_or_default();
        let is_file = Path::new(&name).is_relative() && folder.join(&name).is_file();
        let is_option = name.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        let (is_local, launches) = match expect {
            Expect::Command if !KEYWORDS.contains(&name.as_str()) => (
                is_file && (name.contains('/') || find_program(&name).is_none()),
                is_launcher(&name),
            ),
            Expect::Launched => (is_file, !is_file && (is_option || is_launcher(&name))),
            Expect::Command | Expect::Arguments => return None,
        };
        expect = match launches {
            true => Expect::Launched,
            false => Expect::Arguments,
        };
        (is_local || !launches).then_some(Program { name, is_local })
    })
}

fn is_launcher(program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    LAUNCHERS.contains(&name) || LAUNCHERS.contains(&unversioned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_programs_are_sought_in_the_callers_folder() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["tool", "out.spv"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        for (line, expected) in [
            ("./tool {} -o ./out.spv", &[0][..]),
            ("! A=1 ./tool {} > out.spv | ./tool", &[2, 5]),
            ("timeout -k 1 5 python3.12 tool out.spv", &[5]),
            ("timeout 5 spirv-opt {} -o out.spv", &[]),
        ] {
            let local = local_programs(&split(line).unwrap().0, folder.path());
            let found: Vec<usize> = (0..local.len()).filter(|&index| local[index]).collect();
            assert_eq!(found, expected, "{line}");
        }
    }
}
