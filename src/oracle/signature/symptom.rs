//! A signature as text that can be stored, and compared with text that was stored by other rules.

use std::sync::Arc;

use regex::Regex;

use super::message::{MASK, Message};
use super::names::{self, Names};
use super::telling;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    pub text: String,
    /// The words of it that are names in the module, but could be the tool's own.
    pub names: Vec<String>,
    /// The start of `text`: the signal or exit code, and the command.
    pub(super) ending: String,
    pub(super) site: Option<String>,
    pub(super) has_message: bool,
    /// Both streams, with their paths hidden.
    pub(super) output: Arc<str>,
}

impl Symptom {
    /// Rises when the same run of a command may get another text.
    pub const SCHEME: u32 = 1;

    /// For a failure that is no command's, and has nothing beside its text.
    pub fn plain(text: String, names: Vec<String>) -> Self {
        Symptom {
            ending: text.clone(),
            text,
            names,
            site: None,
            has_message: true,
            output: Arc::default(),
        }
    }

    /// Whether this run shows all that `text` says, even if its own signature picks other frames or
    /// another line. `names` are as in [`Self::names`].
    pub fn bears_out(&self, text: &str, names: &[String]) -> bool {
        let Some(rest) = text.strip_prefix(&self.ending) else {
            return false;
        };
        let (place, message) = rest
            .split_once(": ")
            .map_or((rest, None), |(a, b)| (a, Some(b)));
        let is_there = match (place.strip_prefix(" at "), &self.site) {
            (Some(theirs), Some(ours)) => format!("{ours} ").starts_with(&format!("{theirs} ")),
            // A line that explains a signal takes the place of its site.
            (Some(_), None) => self.has_message,
            (None, _) => place.is_empty() && (message.is_some() || !self.has_message),
        };
        text == self.text || is_there && message.is_none_or(|message| self.says(message, names))
    }

    fn says(&self, message: &str, names: &[String]) -> bool {
        if telling::is_of_corrupt_heap(message) {
            return self.output.lines().any(telling::is_of_corrupt_heap);
        }
        let message = Message::masked(message, &Names::default()).to_string();
        let mut pattern = String::new();
        for piece in message.split_inclusive(|c| !names::is_in_word(c)) {
            let word = piece.trim_end_matches(|c| !names::is_in_word(c));
            pattern += match word == MASK || names.iter().any(|name| name == word) {
                true => ".+",
                false => word,
            };
            pattern += &regex::escape(&piece[word.len()..]).replace(' ', r"\s+");
        }
        // It may lack the start of its line, but nothing of its end.
        Regex::new(&format!(r"(?m){pattern}\s*$"))
            .is_ok_and(|pattern| pattern.is_match(&self.output))
    }
}
