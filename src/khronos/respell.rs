//! Helps an assembler with the names that are newer than it, by putting numbers in their place.

use regex::{Captures, Regex};
use rspirv::grammar::ext_inst_table;

use super::backend::Backend;
use super::error::Refusal;
use super::statements::ends_in_string;
use crate::ir::spelt_in_numbers;

/// Each round deals with one opcode.
const MOST_ROUNDS: usize = 32;

/// A complaint is that of the try that got furthest. Lines keep their places.
pub fn assemble(tools: &dyn Backend, text: &str) -> Result<Vec<u32>, Refusal> {
    let mut complaint = match tools.assemble(text) {
        Err(Refusal::Rejected(complaint)) => complaint,
        result => return result,
    };
    let mut text = with_numbered_debug_info(text).unwrap_or_else(|| text.to_owned());
    for _ in 0..MOST_ROUNDS {
        text = with_numbered_opcode(&text, complaint.at).unwrap_or(text);
        match tools.assemble(&text) {
            Err(Refusal::Rejected(later)) if later.at > complaint.at => complaint = later,
            Err(Refusal::Rejected(_)) => break,
            result => return result,
        }
    }
    Err(Refusal::Rejected(complaint))
}

/// Spells out the instruction on the assembler's line `at`, and the later ones of its opcode.
fn with_numbered_opcode(text: &str, at: Option<usize>) -> Option<String> {
    let mut in_string = false;
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    let counted = lines.iter_mut().filter(|line| {
        let is_counted = !in_string;
        in_string = ends_in_string(line, in_string);
        is_counted
    });
    let mut later = counted.skip(at?).peekable();
    let opcode = |line: &str| {
        Some(
            line.split_whitespace()
                .find(|it| it.starts_with("Op"))?
                .to_owned(),
        )
    };
    let unknown = opcode(later.peek()?)?;
    for line in later.filter(|line| opcode(line).as_ref() == Some(&unknown)) {
        if let Some(spelt) = spelt_in_numbers(line) {
            *line = spelt;
        }
    }
    Some(lines.join("\n"))
}

/// An assembler takes any version of the debug instructions by number, but by name only those that
/// it knows.
fn with_numbered_debug_info(text: &str) -> Option<String> {
    const SET: &str = "NonSemantic.Shader.DebugInfo.";
    let table = ext_inst_table(&format!("{SET}100"))?;
    let import = Regex::new(&format!(r#"(%\S+)\s*=\s*OpExtInstImport\s+"{SET}"#)).ok()?;
    let set = regex::escape(&import.captures(text)?[1]);
    let named = format!(r#""(?s:\\.|[^"\\])*"|;.*|(OpExtInst\w*\s+\S+\s+{set}\s+)(\w+)"#);
    let number = |found: &Captures| {
        let name = found.get(2).map(|name| name.as_str());
        match table.iter().find(|entry| Some(entry.opname) == name) {
            Some(entry) => format!("{}{}", &found[1], u32::from(entry.opcode)),
            None => found[0].to_owned(),
        }
    };
    Some(
        Regex::new(&named)
            .ok()?
            .replace_all(text, number)
            .into_owned(),
    )
}
