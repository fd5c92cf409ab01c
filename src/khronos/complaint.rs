//! What a tool holds against a module or a text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A rule's name, which stays, or else a run of ids and numbers.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
    let one = r"'?(?:[0-9]+\[%[^\]]*\]|%[A-Za-z0-9_]+|(?-u:\b)[0-9]+(?-u:\b))'?";
    Regex::new(&format!(r"(VUID-[A-Za-z0-9_-]+)|{one}(?:,? {one})*")).expect("it is well formed")
});

#[derive(Clone, Debug)]
pub struct Complaint {
    pub message: String,
    /// The position of the instruction, or for the assembler of the line, from 0. It does not count
    /// the lines within a string.
    pub at: Option<usize>,
}

impl Complaint {
    /// The tools count from 1, and say 0 of the module as a whole.
    pub(super) fn numbered(number: usize, message: &str) -> Self {
        Complaint {
            message: message.trim_end().to_owned(),
            at: number.checked_sub(1),
        }
    }

    /// The message without what changes as a module shrinks: ids, numbers, and the instructions
    /// that it quotes on later lines.
    pub fn gist(&self) -> String {
        let line = self.message.lines().next().unwrap_or_default();
        let line = line.replace(char::is_control, " ");
        let mask = |found: &Captures| found.get(1).map_or("_", |rule| rule.as_str()).to_owned();
        PARTICULARS.replace_all(line.trim_end(), mask).into_owned()
    }
}
