//! Tells the forms apart by their contents.

use std::borrow::Cow;

use super::{assembly, binary, copied, dump, foreign, numbers};
use crate::khronos::{ToolError, Tools};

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
    #[error("it does not assemble: {0}")]
    Assembler(ToolError),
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

/// The words of a module in any form. Only what starts as assembly does reaches `tools`.
pub fn decode(bytes: &[u8], tools: &Tools) -> Result<Vec<u32>, DecodeError> {
    if binary::has_magic(bytes) {
        return binary::decode(bytes);
    }
    if let Some(error) = foreign::by_signature(bytes) {
        return Err(error);
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    let text = with_line_feeds(&text);
    if text.trim().is_empty() {
        return Err(DecodeError::Empty);
    }
    let plain = copied::plain_assembly(&text);
    if assembly::starts(&plain) {
        return assembly::decode(&plain, is_lossy, tools);
    }
    let text = copied::plain(&text);
    match dump::decode(&text).or_else(|| numbers::decode(&text)) {
        Some(bytes) => binary::decode(&bytes?),
        None => Err(assembly::misplaced(&text)
            .or_else(|| foreign::by_phrases(&text))
            .unwrap_or(DecodeError::Unknown)),
    }
}

/// The first line tells the file's endings. Any other carriage return belongs to a string, such as
/// embedded source code.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => text.replace("\r\n", "\n").into(),
        Some(rest) if rest.starts_with("\r\r\n") => text.replace("\r\r\n", "\n").into(),
        Some(rest) if rest.starts_with('\r') => text.replace('\r', "\n").into(),
        _ => text.into(),
    }
}
