//! Assembly text, as spirv-dis writes it and spirv-as reads it.

use super::DecodeError;
use crate::khronos::Tools;

/// Whether the first thing after the comments is an instruction.
pub fn starts(text: &str) -> bool {
    let mut tokens = code_lines(text).flat_map(str::split_whitespace);
    match tokens.next() {
        None => text.trim_start().starts_with("; SPIR-V"),
        Some(id) if id.starts_with('%') => {
            tokens.next() == Some("=") && tokens.next().is_some_and(is_opcode)
        }
        Some(token) => token.starts_with("!0x") || is_opcode(token),
    }
}

/// `is_lossy` says that some bytes of the file were not text, which only matters outside comments.
pub fn decode(text: &str, is_lossy: bool, tools: &Tools) -> Result<Vec<u32>, DecodeError> {
    let words = tools.assemble(text).map_err(DecodeError::Assembler)?;
    if is_lossy {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        if bytes.windows(3).any(|three| three == "\u{fffd}".as_bytes()) {
            return Err(DecodeError::Encoding);
        }
    }
    Ok(words)
}

/// The error for assembly that follows something else, as in a log.
pub fn misplaced(text: &str) -> Option<DecodeError> {
    let first = code_lines(text).next()?;
    code_lines(text)
        .any(|line| line.starts_with("OpMemoryModel "))
        .then(|| DecodeError::unexpected(text, first, "assembly or a `;` comment"))
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(';'))
}

fn is_opcode(token: &str) -> bool {
    let name = token.strip_prefix("Op");
    name.is_some_and(|name| name.starts_with(|first: char| first.is_ascii_uppercase()))
}
