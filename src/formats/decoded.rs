//! What reading a file gives: words, or a reason why not.

use crate::khronos::ToolError;

/// Each message is a clause about the file.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("it is empty")]
    Empty,
    #[error(
        "it does not start with SPIR-V's magic number, and is neither assembly, hex nor a C array"
    )]
    Unknown,
    #[error("it looks like {what}; {advice}")]
    Foreign {
        what: &'static str,
        advice: &'static str,
    },
    #[error("its {0} bytes are not a whole number of words, so it may be cut off")]
    PartialWord(usize),
    #[error("line {line}: {fault}")]
    Syntax { line: usize, fault: String },
    #[error("a string in it is not UTF-8; save it as UTF-8, or give the binary")]
    Encoding,
    #[error("it does not assemble: {0}\nthe assembler is {1}; a newer one on PATH would be used")]
    Assembler(ToolError, String),
}

impl DecodeError {
    /// A fault at `place`, which is a slice of `text`.
    pub(super) fn at(text: &str, place: &str, fault: impl Into<String>) -> Self {
        let offset = place.as_ptr().addr() - text.as_ptr().addr();
        DecodeError::Syntax {
            line: text[..offset].matches('\n').count() + 1,
            fault: fault.into(),
        }
    }

    /// A `token` of `text` that is not what was `expected`.
    pub(super) fn unexpected(text: &str, token: &str, expected: &str) -> Self {
        let start: String = token.chars().take(40).collect();
        Self::at(text, token, format!("expected {expected}, found {start:?}"))
    }
}

pub struct Decoded {
    pub words: Vec<u32>,
    /// What had to be decided for the user, a sentence each.
    pub notes: Vec<String>,
}
