//! A line of a tool's output, with masks over what depends on the module or on the run.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::names::{self, Names};

pub const MASK: &str = "_";

/// Stands for a path that is new in every run, until masks are laid.
const SCRATCH: &str = "/\u{e000}";

/// A longer line is cut, after masking so that the cut does not move.
const MOST_PIECES: usize = 300;

/// What stays although it has numbers: a place in the tool's source or binary, a rule, a version.
static KEPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:[A-Za-z0-9_./+-]+\.(?:c|cc|cpp|cxx|h|hh|hpp|inc|inl|rs|go|zig|py|java)",
        r"(?:(?::[0-9]+)+|\([0-9]+\)|,? line [0-9]+)|[A-Za-z0-9_./+-]+\+0x[0-9a-f]+|",
        r"VUID-[A-Za-z0-9_-]+|[0-9]+-bit|[0-9]\.[0-9](?-u:\b))",
    ))
    .unwrap()
});

/// Temporary paths, ids as the disassembler and the validator write them, dates, UUIDs, hashes,
/// addresses and numbers.
static MASKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r#"^(?:(?:/\x{e000}|/tmp/|/var/tmp/|/var/folders/|/dev/shm/)[^ :'"`(),]*|"#,
        r"[0-9]+\[%[^\]]*\]|%[A-Za-z0-9_.]*[A-Za-z0-9_]|",
        r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]*[0-9](?:Z|[+-][0-9:]*[0-9])?)?|",
        r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:[0-9]{1,2} )?)?",
        r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [0-9]+|",
        r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|",
        r"0x[0-9a-fA-F]+|-?[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?(?:[uUlLf]*|st|nd|rd|th)|",
        r"[0-9a-fA-F]{8,})(?-u:\b))",
    ))
    .unwrap()
});

static INTEGER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^-?(?:0x)?[0-9a-fA-F]+[uUlL]*$").unwrap());

/// Text after which a number says what is wrong, and not where.
static BEFORE_ENUMERANT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)\b(?:built-?in|op|opcode|capability|decoration|storage ?class|execution model?|",
        r"language|format|(?:error|exit) code|exception|status|VkResult)(?: in [a-z]+| operand)?[:=( ]+$",
    ))
    .unwrap()
});

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").unwrap());

/// `text` without colours, and with one spelling for all of `paths`.
pub fn hide_paths(text: &str, paths: &[&Path]) -> String {
    let plain = COLOUR.replace_all(text, "").into_owned();
    paths.iter().fold(plain, |text, path| {
        text.replace(&*path.to_string_lossy(), SCRATCH)
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plain,
    /// A name in the module that reads as an ordinary word here.
    Doubtful,
    Masked,
}

#[derive(Clone, Debug)]
struct Piece {
    text: String,
    kind: Kind,
}

/// Messages are equal if they are displayed alike.
#[derive(Clone, Debug)]
pub struct Message(Vec<Piece>);

impl Message {
    pub fn verbatim(line: &str) -> Self {
        Message(vec![Piece {
            text: line.trim().replace(SCRATCH, MASK),
            kind: Kind::Plain,
        }])
    }

    pub fn masked(line: &str, names: &Names) -> Self {
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let (mut pieces, mut at) = (Vec::<Piece>::new(), 0);
        while at < line.len() && pieces.len() < MOST_PIECES {
            let (before, rest) = line.split_at(at);
            let (length, kind) = next_piece(before, rest, names);
            let text = &rest[..length];
            at += length;
            // `a.b` and `12:3` are one thing each, with as many parts as the module gives them.
            match pieces.as_mut_slice() {
                [.., head, joint]
                    if (joint.text == "." || (joint.text == ":" && head.kind == Kind::Masked))
                        && head.kind != Kind::Plain
                        && kind != Kind::Plain =>
                {
                    head.text.extend([&joint.text, text]);
                    head.kind = Kind::Masked;
                    pieces.pop();
                }
                _ => pieces.push(Piece {
                    text: text.to_owned(),
                    kind,
                }),
            }
        }
        Message(pieces)
    }

    /// Whether each piece is spelt the same in both, or else is variable in both.
    pub fn resembles(&self, other: &Message) -> bool {
        let alike = |(a, b): (&Piece, &Piece)| {
            a.text == b.text || (a.kind != Kind::Plain && b.kind != Kind::Plain)
        };
        self == other || (self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(alike))
    }

    /// The names that read as ordinary words.
    pub fn doubtful(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .filter(|piece| piece.kind == Kind::Doubtful)
            .map(|piece| piece.text.clone())
    }

    fn shown(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|piece| match piece.kind {
            Kind::Masked => MASK,
            Kind::Plain | Kind::Doubtful => &piece.text,
        })
    }
}

/// The length and kind of the piece at the start of `rest`, which is not empty.
fn next_piece(before: &str, rest: &str, names: &Names) -> (usize, Kind) {
    let is_quoted = |length: usize| {
        before.ends_with(['\'', '"', '`']) && rest[length..].starts_with(['\'', '"', '`'])
    };
    if let Some(kept) = KEPT.find(rest) {
        return (kept.end(), Kind::Plain);
    }
    if let Some(masked) = MASKED.find(rest) {
        let starts_time = matches!(rest.as_bytes()[masked.end()..], [b':', b'0'..=b'9', ..]);
        let is_offset = rest[masked.end()..].starts_with(" bytes");
        let is_enumerant = !(starts_time || is_offset)
            && INTEGER.is_match(masked.as_str())
            && BEFORE_ENUMERANT.is_match(before);
        let kind = if is_enumerant {
            Kind::Plain
        } else {
            Kind::Masked
        };
        return (masked.end(), kind);
    }
    if let Some(length) = names.punctuated_at(rest)
        && (is_quoted(length) || !rest[..length].split([' ', '-']).all(is_ordinary))
    {
        return (length, Kind::Masked);
    }
    let length = rest.find(|c| !names::is_in_word(c)).unwrap_or(rest.len());
    let word = &rest[..length];
    match length {
        0 => (rest.chars().next().map_or(1, char::len_utf8), Kind::Plain),
        _ if names::is_invented(word) && !BEFORE_ENUMERANT.is_match(before) => {
            (length, Kind::Masked)
        }
        _ if !names.contains(word) => (length, Kind::Plain),
        _ if is_ordinary(word) && !is_quoted(length) => (length, Kind::Doubtful),
        _ => (length, Kind::Masked),
    }
}

/// Whether prose could have the word: `block`, `Buffer` or `ID`, but not `outColor` or `tex_2`.
fn is_ordinary(word: &str) -> bool {
    let is_capitals = word.chars().all(|c| c.is_ascii_uppercase());
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && (is_capitals || word.chars().skip(1).all(|c| c.is_ascii_lowercase()))
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.shown().eq(other.shown())
    }
}

impl Eq for Message {}

impl Hash for Message {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.shown().for_each(|text| text.hash(state));
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown().try_for_each(|text| f.write_str(text))
    }
}
