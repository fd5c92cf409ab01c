//! The text in a report that may be confidential.

use std::collections::BTreeSet;

use super::parts::{Part, Section};
use crate::ir::{Module, Operand};

/// Gathers from all that a report shows.
#[derive(Default)]
pub struct Strings {
    of_modules: BTreeSet<String>,
    of_tools: BTreeSet<String>,
}

impl Strings {
    pub fn add_module(&mut self, words: &[u32]) {
        let instructions = Module::from_words(words)
            .map(|module| module.instructions)
            .unwrap_or_default();
        let texts = (instructions.iter().flat_map(|each| &each.operands))
            .filter(|word| matches!(word, Operand::Text(_)));
        let bytes: Vec<u8> = texts.flat_map(|word| word.word().to_le_bytes()).collect();
        let strings = bytes.split(|&byte| byte == 0).filter(|it| !it.is_empty());
        (self.of_modules).extend(strings.map(|it| format!("{:?}", String::from_utf8_lossy(it))));
    }

    /// Nothing tells a tool's own words from a name or a path of the user's, so all count.
    pub fn add_output(&mut self, text: &str) {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"_-./@".contains(c));
        let words = words.filter(|it| it.contains(char::is_alphabetic) && !it.starts_with("0x"));
        (self.of_tools).extend(words.map(|word| word.trim_end_matches('.').to_owned()));
    }

    pub fn section(self) -> Section {
        let mut parts = Vec::new();
        if !self.of_modules.is_empty() {
            parts.push(Part::prose("Check these before you share the module."));
            parts.push(Part::lines(self.of_modules));
        }
        if !self.of_tools.is_empty() {
            parts.push(Part::prose(
                "What this report quotes from the tools has these words.",
            ));
            let mut lines = vec![String::new()];
            for word in self.of_tools {
                match lines.last_mut().filter(|line| line.len() + word.len() < 80) {
                    Some(line) if line.is_empty() => *line = word,
                    Some(line) => *line += &format!(" {word}"),
                    None => lines.push(word),
                }
            }
            parts.push(Part::lines(lines));
        }
        if parts.is_empty() {
            parts.push(Part::prose("None."));
        }
        ("Strings that remain", parts)
    }
}
