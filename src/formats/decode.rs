//! Tells the forms apart by their contents.

use std::borrow::Cow;

use super::decoded::{DecodeError, Decoded};
use super::{assembly, binary, copied, dump, embedded, foreign, numbers};
use crate::ir::Version;
use crate::khronos::Tools;

/// The words of a module in any form. Only assembly reaches `tools`.
pub fn decode(bytes: &[u8], tools: &Tools) -> Result<Vec<u32>, DecodeError> {
    Ok(decode_up_to(bytes, Version::minor(6), tools)?.words)
}

/// As [`decode`]. Assembly that states no version gets none later than `newest`.
pub fn decode_up_to(bytes: &[u8], newest: Version, tools: &Tools) -> Result<Decoded, DecodeError> {
    let plain = |words| Decoded {
        words,
        notes: Vec::new(),
    };
    if binary::has_magic(bytes) {
        return binary::decode(bytes).map(plain);
    }
    if let Some(error) = foreign::by_signature(bytes) {
        return Err(error);
    }
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
    let text = with_line_feeds(&text);
    if text.trim().is_empty() {
        return Err(DecodeError::Empty);
    }
    let assembly = copied::uncoloured_assembly(&text);
    // An array of words may have its assembly beside it, in comments.
    if !embedded::starts(&assembly) {
        let text = copied::plain(&text);
        if let Some(bytes) = dump::decode(&text).or_else(|| numbers::decode(&text)) {
            return binary::decode(&bytes?).map(plain);
        }
    }
    match embedded::find(&assembly) {
        Some(found) => assembly::decode(&found?, is_lossy, newest, tools),
        None => Err(foreign::by_phrases(&copied::plain(&text)).unwrap_or(DecodeError::Unknown)),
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
