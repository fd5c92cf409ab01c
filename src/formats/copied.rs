//! Undoes what copying adds to text: a terminal's colours, and a web page's no-break spaces.

use std::borrow::Cow;

const ESCAPE: char = '\x1b';
const NO_BREAK_SPACE: char = '\u{a0}';

pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains([ESCAPE, NO_BREAK_SPACE]) {
        return text.into();
    }
    without_colours(text).replace(NO_BREAK_SPACE, " ").into()
}

/// Strings are part of the module and stay, unless spirv-dis has coloured the text and so them too.
pub fn uncoloured_assembly(text: &str) -> Cow<'_, str> {
    let before_strings = text.split('"').next();
    let memory_model = || text.lines().find(|line| line.contains("OpMemoryModel"));
    let is_coloured = |code: &str| code.contains(ESCAPE);
    match before_strings.is_some_and(is_coloured) || memory_model().is_some_and(is_coloured) {
        true => without_colours(text).into(),
        false => text.into(),
    }
}

/// Assembly with no-break spaces only in its strings.
pub fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if !text.contains(NO_BREAK_SPACE) {
        return text.into();
    }
    let (mut in_string, mut in_comment, mut escaped) = (false, false, false);
    let characters = text.chars().map(|character| {
        match character {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' if !in_comment => in_string = !in_string,
            ';' if !in_string => in_comment = true,
            '\n' => in_comment = false,
            NO_BREAK_SPACE if !in_string => return ' ',
            _ => {}
        }
        character
    });
    characters.collect()
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split(ESCAPE);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match after_colour(piece) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend([ESCAPE].into_iter().chain(piece.chars())),
        }
    }
    plain
}

/// What follows a colour code such as `[1;30m` at the start of `text`.
fn after_colour(text: &str) -> Option<&str> {
    text.strip_prefix('[')?
        .trim_start_matches(|it: char| it.is_ascii_digit() || it == ';')
        .strip_prefix('m')
}
