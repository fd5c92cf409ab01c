//! Assembly text, as spirv-dis writes it and spirv-as reads it.

use std::borrow::Cow;

use super::DecodeError;
use crate::khronos::Tools;

/// Undoes what copying adds outside strings: spirv-dis's colours, and a web page's no-break spaces.
pub fn as_written(text: &str) -> Cow<'_, str> {
    if !text.contains(['\x1b', '\u{a0}']) {
        return text.into();
    }
    let mut plain = String::new();
    let (mut in_string, mut in_comment) = (false, false);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\x1b' if !in_string => {
                if let Some(rest) = after_colour(characters.as_str()) {
                    characters = rest.chars();
                    continue;
                }
            }
            '\\' if in_string => {
                plain.push(character);
                plain.extend(characters.next());
                continue;
            }
            '"' if !in_comment => in_string = !in_string,
            ';' if !in_string => in_comment = true,
            '\n' => in_comment = false,
            _ => {}
        }
        let is_space = character == '\u{a0}' && !in_string;
        plain.push(if is_space { ' ' } else { character });
    }
    plain.into()
}

/// What follows a colour code such as `[1;30m` at the start of `text`.
fn after_colour(text: &str) -> Option<&str> {
    text.strip_prefix('[')?
        .trim_start_matches(|it: char| it.is_ascii_digit() || it == ';')
        .strip_prefix('m')
}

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
