//! Assembly that loses nothing. SPIRV-Tools writes the header as comments and never reads them.

use std::fmt::Write;

use spirv::Op;

use super::ffi::{self, Ids};
use crate::ir::HEADER_WORDS;

/// The comment that states a header which spirv-dis's comments cannot.
const HEADER_COMMENT: &str = "Header words";

/// Assembles `text`, with the header that its first comments describe.
pub fn assemble(text: &str) -> Result<Vec<u32>, String> {
    let mut words = ffi::assemble(text)?;
    let Some(header @ [_, _, _, _, _]) = words.first_chunk_mut() else {
        return Ok(words);
    };
    let [_, version, generator, bound, schema] = header;
    let number = |name| comment(text, name)?.parse::<u32>().ok();
    if let Some(stated) = comment(text, "Version") {
        *version = parse_version(stated).unwrap_or(*version);
    }
    *generator = comment(text, "Generator")
        .and_then(parse_generator)
        .unwrap_or(*generator);
    // Whoever adds an instruction by hand leaves the comment as it was.
    *bound = number("Bound").unwrap_or(0).max(*bound);
    *schema = number("Schema").unwrap_or(*schema);
    if let Some(stated) = comment(text, HEADER_COMMENT).and_then(parse_header) {
        *header = stated;
    }
    Ok(words)
}

/// Text from which [`assemble`] gives exactly `words`, whether or not they are valid.
pub fn disassemble_exactly(words: &[u32]) -> Result<String, String> {
    let (header, body) = words
        .split_at_checked(HEADER_WORDS)
        .ok_or("the module has no header")?;
    let header_line = format!("; {HEADER_COMMENT}: {}\n", hex(header, ""));
    let readable = ffi::disassemble(words, Ids::Numbers).ok();
    if let Some(text) = &readable
        && let Ok(again) = assemble(text)
    {
        if again == words {
            return Ok(text.clone());
        }
        if again.get(HEADER_WORDS..) == Some(body) {
            return Ok(header_line + text);
        }
    }
    let mut text = header_line + "; Assembly cannot express this module, so these are its words.\n";
    let mut rest = body;
    while let Some(&first) = rest.first() {
        let instruction;
        (instruction, rest) = rest.split_at((first as usize >> 16).clamp(1, rest.len()));
        text += &hex(instruction, "!");
        if let Some(op) = Op::from_u32(first & 0xffff) {
            let _ = write!(text, " ; Op{op:?}");
        }
        text.push('\n');
    }
    for line in readable.iter().flat_map(|text| text.lines()) {
        let _ = writeln!(text, "; {line}");
    }
    Ok(text)
}

fn hex(words: &[u32], prefix: &str) -> String {
    let words = words.iter().map(|word| format!("{prefix}{word:#010x}"));
    words.collect::<Vec<_>>().join(" ")
}

/// The value of `; name: value` among the comments before the first instruction.
fn comment<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map_while(|line| line.strip_prefix(';'))
        .find_map(|comment| comment.trim().strip_prefix(name)?.strip_prefix(':'))
        .map(str::trim)
}

fn parse_version(text: &str) -> Option<u32> {
    let (major, minor) = text.split_whitespace().next()?.split_once('.')?;
    let bytes = [0, major.parse().ok()?, minor.parse().ok()?, 0];
    Some(u32::from_be_bytes(bytes))
}

/// Reads `Google spiregg; 0` or `Unknown(99); 0`.
fn parse_generator(text: &str) -> Option<u32> {
    let (name, version) = text.rsplit_once(';')?;
    let tool: u16 = match name.strip_prefix("Unknown(") {
        Some(number) => number.strip_suffix(')')?.parse().ok()?,
        // The library's table of names is private, but the disassembler shows it row by row.
        None => (0..)
            .map_while(|tool| Some((tool, tool_name(tool)?)))
            .find(|(_, known)| known == name)
            .map(|(tool, _)| tool)?,
    };
    Some(u32::from(tool) << 16 | u32::from(version.trim().parse::<u16>().ok()?))
}

fn tool_name(tool: u16) -> Option<String> {
    let header = [spirv::MAGIC_NUMBER, 0x1_0000, u32::from(tool) << 16, 1, 0];
    let text = ffi::disassemble(&header, Ids::Numbers).ok()?;
    let (name, _) = comment(&text, "Generator")?.rsplit_once(';')?;
    (!name.starts_with("Unknown(")).then(|| name.to_owned())
}

fn parse_header(text: &str) -> Option<[u32; HEADER_WORDS]> {
    let word = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let words: Option<Vec<u32>> = text.split_whitespace().map(word).collect();
    words?.try_into().ok()
}
