//! Finds a module's assembly in a thread, a log or a listing.
//!
//! Whatever stands before `OpMemoryModel` on its line stands before every line of the module, give
//! or take its numbers. The module reaches from its first such line to its last, and all that lies
//! between is either assembled or refused.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::decoded::DecodeError;
use crate::khronos::ends_in_string;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is well formed")
}

static MEMORY_MODEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^;]*?)(?-u:\b)OpMemoryModel\s+\S+\s+[A-Za-z0-9]+\s*(?:;.*)?$"));
static CAPABILITY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^([^;]*?)(?-u:\b)(OpCapability\s+[A-Za-z0-9_]+)\s*(?:;.*)?$"));
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"%\S+\s+=\s+OpFunction\s"));
static INSTRUCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:!0x|(?:%\S+\s+=\s+)?(Op[A-Z][A-Za-z0-9_]*))"));
/// A word with a digit in it, a run of spaces, or any other character.
static PIECE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([A-Za-z0-9]*[0-9][A-Za-z0-9]*)|(\s+)|[A-Za-z]+|."));

/// Past this, what precedes an instruction is a paragraph, and no prefix.
const LONGEST_PREFIX: usize = 400;

pub struct Found {
    /// Other lines are left empty, so that line numbers stay.
    pub text: String,
    /// The first and last line, from 1, if anything was left out around them.
    pub lines: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind<'a> {
    /// With its opcode's name. An instruction's later lines have none.
    Code(&'a str),
    InString,
    /// A comment, or nothing.
    Blank,
    Other,
    Unprefixed,
}

struct Line<'a> {
    whole: &'a str,
    /// Without the prefix.
    rest: &'a str,
    kind: Kind<'a>,
}

/// Whether the first thing after the comments is an instruction.
pub fn starts(text: &str) -> bool {
    let mut kinds = text.lines().map(|line| kind_of(line, false));
    match kinds.find(|&kind| kind != Kind::Blank) {
        None => text.trim_start().starts_with("; SPIR-V"),
        Some(kind) => matches!(kind, Kind::Code(_)),
    }
}

/// `None` if the text holds no module.
pub fn find(text: &str) -> Option<Result<Found, DecodeError>> {
    let anchor = |pattern: &Regex, name: &str| {
        let mut lines = text.split('\n').enumerate();
        lines.find_map(|(at, line)| {
            let prefix = line
                .contains(name)
                .then(|| pattern.captures(line))??
                .get(1)?;
            let is_prefix =
                prefix.len() <= LONGEST_PREFIX && !INSTRUCTION.is_match(prefix.as_str());
            is_prefix.then_some((at, prefix.as_str()))
        })
    };
    let (anchor, prefix) = anchor(&MEMORY_MODEL, "OpMemoryModel")
        .or_else(|| starts(text).then_some((0, "")))
        .or_else(|| anchor(&CAPABILITY, "OpCapability"))?;
    let lines = read_lines(text, &prefix_like(prefix, text)?);
    let extent = extent(&lines, anchor);
    let count = lines[extent.clone()]
        .iter()
        .filter(|it| it.is_code())
        .count();
    if count < 2 && !starts(text) {
        return None;
    }
    if let Some(second) = second_module(&lines, anchor) {
        let fault = "a second module starts here; give a file with only one";
        return Some(Err(DecodeError::at(text, second, fault)));
    }
    let mut module = lines[extent.clone()].iter();
    if let Some(stray) = module.find(|line| line.kind == Kind::Unprefixed) {
        let expected = "the prefix that the module's other lines have";
        return Some(Err(DecodeError::unexpected(text, stray.whole, expected)));
    }
    let found = cut_out(&lines, extent.clone());
    if let Some(stray) = stray_part(&lines, extent, &found.text) {
        let fault = "this may be part of the module, but is set apart from it; delete it, or make it like the module's other lines";
        return Some(Err(DecodeError::at(text, stray, fault)));
    }
    Some(Ok(found))
}

/// A capability on the line before the module, or a function anywhere after it, that the module lacks.
fn stray_part<'a>(lines: &[Line<'a>], extent: Range<usize>, module: &str) -> Option<&'a str> {
    let is_new = |pattern: &Regex, line: &&Line| {
        let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let part = pattern
            .captures(line.whole)
            .and_then(|found| found.iter().last()?);
        part.is_some_and(|part| !words(module).contains(&words(part.as_str())))
    };
    let before = lines[..extent.start]
        .last()
        .filter(|line| is_new(&CAPABILITY, line));
    let after = || {
        lines[extent.end..]
            .iter()
            .find(|line| is_new(&FUNCTION, line))
    };
    before.or_else(after).map(|line| line.whole)
}

/// Matches what is like `prefix`, and the space after it that is no part of a string.
fn prefix_like(prefix: &str, text: &str) -> Option<Regex> {
    let mut like = String::new();
    for piece in PIECE.captures_iter(prefix.trim()) {
        match (piece.get(1), piece.get(2)) {
            (Some(_), _) => like += r"\s*(?:[A-Za-z0-9]*[0-9][A-Za-z0-9]*|[0-9a-f]{4,})",
            (_, Some(_)) => like += r"\s*",
            _ => like += &regex::escape(&piece[0]),
        }
    }
    if !like.is_empty() {
        like.insert_str(0, r"\s*");
    }
    // Only the header, which is never indented, shows how wide that space is.
    let header = Regex::new(&format!(r"^{like}(\s*); SPIR-V\s*$")).ok()?;
    let mut headers = text.split('\n').filter(|line| line.contains("; SPIR-V"));
    let space = match headers.find_map(|line| header.captures(line)) {
        Some(found) => found[1].chars().count(),
        None => usize::from(!like.is_empty()),
    };
    Regex::new(&format!(r"^{like}\s{{0,{space}}}")).ok()
}

fn read_lines<'a>(text: &'a str, prefix: &Regex) -> Vec<Line<'a>> {
    let (mut in_string, mut follows_code) = (false, false);
    let read = |whole: &'a str| {
        let rest = prefix.find(whole).map(|prefix| &whole[prefix.end()..]);
        let kind = match rest {
            // A log puts no prefix on the later lines of one message.
            _ if in_string => Kind::InString,
            Some(rest) => kind_of(rest, follows_code),
            None if whole.trim().is_empty() => Kind::Blank,
            None => Kind::Unprefixed,
        };
        let rest = rest.unwrap_or(whole);
        follows_code = matches!(kind, Kind::Code(_) | Kind::InString);
        in_string = follows_code && ends_in_string(rest, in_string);
        Line { whole, rest, kind }
    };
    text.split('\n').map(read).collect()
}

fn kind_of(line: &str, follows_code: bool) -> Kind<'_> {
    let code = line.split([';', '"']).next().unwrap_or_default().trim();
    let is_sentence = code.trim_end_matches(['.', ':', '?', '!']).len() < code.len()
        && !code
            .trim_end_matches('.')
            .ends_with(|it: char| it.is_ascii_digit());
    match (INSTRUCTION.captures(line), line.trim_start().chars().next()) {
        (_, None | Some(';')) => Kind::Blank,
        (Some(found), _) if !is_sentence => Kind::Code(found.get(1).map_or("", |it| it.as_str())),
        (_, Some('%' | '"' | '!')) if follows_code => Kind::Code(""),
        _ => Kind::Other,
    }
}

impl Line<'_> {
    fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code(_) | Kind::InString)
    }

    fn is_foreign(&self) -> bool {
        matches!(self.kind, Kind::Other | Kind::Unprefixed)
    }
}

/// The lines of the module. A stretch of assembly that stands apart from the one at `anchor` is
/// part of it if it has what only a module's start or end has, and is no mere quotation.
fn extent(lines: &[Line], anchor: usize) -> Range<usize> {
    let mut stretches = Vec::new();
    let mut start = 0;
    for stretch in lines.split(Line::is_foreign) {
        stretches.push(start..start + stretch.len());
        start += stretch.len() + 1;
    }
    let own = stretches.partition_point(|stretch| stretch.end < anchor);
    let mut extent = stretches[own].clone();
    let code = |range: &Range<usize>| lines[range.clone()].iter().filter(|it| it.is_code());
    let has = |range: &Range<usize>, name| code(range).any(|line| line.kind == Kind::Code(name));
    let known: FxHashSet<&str> = code(&extent).map(|line| line.rest.trim()).collect();
    let is_new = |range: &Range<usize>| code(range).any(|line| !known.contains(line.rest.trim()));

    // A fence or a header says where the module starts.
    let is_start =
        |line: &Line| line.rest.trim() == "; SPIR-V" || line.rest.trim_start().starts_with("```");
    for earlier in stretches[..own].iter().rev() {
        if lines[earlier.end..anchor].iter().any(is_start) {
            break;
        }
        if (has(earlier, "OpCapability") || has(earlier, "OpExtension")) && is_new(earlier) {
            extent.start = earlier.start;
        }
    }
    for later in stretches[own + 1..]
        .iter()
        .filter(|it| code(it).next().is_some())
    {
        let last = code(&extent).next_back();
        let is_closed = last.is_some_and(|line| line.kind == Kind::Code("OpFunctionEnd"));
        if !is_closed || has(later, "OpFunctionEnd") && is_new(later) {
            extent.end = later.end;
        }
    }
    // What follows the last function after a blank line, and before more text, is a quotation.
    let is_end = |at: &usize| lines[*at].kind == Kind::Code("OpFunctionEnd");
    if let Some(after) = extent.clone().rfind(is_end).map(|end| end + 1)
        && lines[extent.end..].iter().any(Line::is_foreign)
        && lines[after].rest.trim().is_empty()
    {
        extent.end = after;
    }
    extent
}

/// A further memory model, under any prefix, with a capability before it, and before that
/// something that ends a module. An invalid module may well have two memory models.
fn second_module<'a>(lines: &[Line<'a>], anchor: usize) -> Option<&'a str> {
    let (mut has_ended, mut start) = (false, None);
    for line in lines[anchor..]
        .iter()
        .filter(|it| it.kind != Kind::InString)
    {
        let is = |pattern: &Regex, name| line.whole.contains(name) && pattern.is_match(line.whole);
        has_ended |= line.is_foreign()
            || line.kind == Kind::Code("OpFunctionEnd")
            || line.rest.trim() == "; SPIR-V";
        if has_ended && is(&CAPABILITY, "OpCapability") {
            start = start.or(Some(line.whole));
        } else if start.is_some() && is(&MEMORY_MODEL, "OpMemoryModel") {
            return start;
        }
    }
    None
}

fn cut_out(lines: &[Line], extent: Range<usize>) -> Found {
    let mut kept = vec![""; extent.start];
    // The first instruction may share its line with what introduces it, as in `R"(OpCapability`.
    if let Some(before) = kept.last_mut()
        && let Some(found) = CAPABILITY.captures(lines[extent.start - 1].whole)
        && !found[1].trim_end().ends_with(char::is_alphabetic)
        && lines.get(extent.start).is_some_and(Line::is_code)
    {
        *before = found.get(2).map_or("", |capability| capability.as_str());
    }
    kept.extend(lines[extent.clone()].iter().map(|line| line.rest));
    let is_filled = |line: &&str| !line.trim().is_empty();
    let (first, last) = (
        kept.iter().position(is_filled),
        kept.iter().rposition(is_filled),
    );
    let is_whole = extent.len() == lines.len();
    Found {
        text: kept.join("\n"),
        lines: (first.zip(last).filter(|_| !is_whole)).map(|(first, last)| (first + 1, last + 1)),
    }
}
