//! Assembly with its header. SPIRV-Tools writes that as comments and never reads them.

use super::backend::{Backend, Ids};
use super::complaint::Complaint;
use super::error::Refusal;
use super::{respell, statements};
use crate::ir::HEADER_WORDS;

/// The comment that states a header which spirv-dis's comments cannot.
const HEADER_COMMENT: &str = "Header words";

/// Assembles `text`, with the header that its first comments describe.
pub fn assemble(tools: &dyn Backend, text: &str) -> Result<Vec<u32>, Refusal> {
    let mut words = respell::assemble(tools, text).map_err(|mut refusal| {
        if let Refusal::Rejected(Complaint {
            message,
            at: Some(at),
        }) = &mut refusal
        {
            *message = format!("line {}: {message}", statements::line_number(text, *at));
        }
        refusal
    })?;
    let Some(header @ [_, _, _, _, _]) = words.first_chunk_mut() else {
        return Ok(words);
    };
    let [_, version, generator, bound, schema] = header;
    let number = |name| comment(text, name)?.parse::<u32>().ok();
    if let Some(stated) = comment(text, "Version") {
        *version = parse_version(stated).unwrap_or(*version);
    }
    *generator = comment(text, "Generator")
        .and_then(|name| parse_generator(tools, name))
        .unwrap_or(*generator);
    // Whoever adds an instruction by hand leaves the comment as it was.
    *bound = number("Bound").unwrap_or(0).max(*bound);
    *schema = number("Schema").unwrap_or(*schema);
    if let Some(stated) = comment(text, HEADER_COMMENT).and_then(parse_header) {
        *header = stated;
    }
    Ok(words)
}

/// Whether the first comments give the version.
pub fn states_version(text: &str) -> bool {
    comment(text, "Version").and_then(parse_version).is_some()
        || comment(text, HEADER_COMMENT).is_some()
}

/// A line that gives the header of `words` exactly.
pub fn header_comment(words: &[u32]) -> String {
    let header = words.iter().take(HEADER_WORDS);
    let header: String = header.map(|word| format!(" {word:#010x}")).collect();
    format!("; {HEADER_COMMENT}:{header}\n")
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
fn parse_generator(tools: &dyn Backend, text: &str) -> Option<u32> {
    let (name, version) = text.rsplit_once(';')?;
    let tool: u16 = match name.strip_prefix("Unknown(") {
        Some(number) => number.strip_suffix(')')?.parse().ok()?,
        // The library's table of names is private, but the disassembler shows it row by row.
        None => {
            let learn = || (0..=255).map_while(|tool| tool_name(tools, tool)).collect();
            let names = tools.generator_names().get_or_init(learn);
            names.iter().position(|known| known == name)? as u16
        }
    };
    Some(u32::from(tool) << 16 | u32::from(version.trim().parse::<u16>().ok()?))
}

fn tool_name(tools: &dyn Backend, tool: u16) -> Option<String> {
    let header = [spirv::MAGIC_NUMBER, 0x1_0000, u32::from(tool) << 16, 1, 0];
    let text = tools.disassemble(&header, Ids::Numbers).ok()?;
    let (name, _) = comment(&text, "Generator")?.rsplit_once(';')?;
    (!name.starts_with("Unknown(")).then(|| name.to_owned())
}

fn parse_header(text: &str) -> Option<[u32; HEADER_WORDS]> {
    let word = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let words: Option<Vec<u32>> = text.split_whitespace().map(word).collect();
    words?.try_into().ok()
}
