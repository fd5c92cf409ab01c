//! Turns what the record holds into HTML of a bounded size.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::report::html::escaped;

const MOST_CHARACTERS: usize = 2000;
const UNSAFE_IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// For the content of an element.
pub fn text(text: &str) -> String {
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => escaped(&text[..end]) + "…",
        None => escaped(text),
    }
}

/// A line break in a name must not pass for the start of another name.
pub fn name(name: &str) -> String {
    text(&name.replace('\n', "\\n").replace('\t', "\\t"))
}

pub fn link(parent: &'static str, folder: &str, file: &'static str) -> String {
    let folder = utf8_percent_encode(folder, UNSAFE_IN_LINK);
    format!("<a href=\"{parent}/{folder}/{file}\">{file}</a>")
}

/// A list of the first `most` items, which are HTML.
pub fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = match items.len().saturating_sub(most) {
        0 => String::new(),
        more => format!(
            "<p class=\"note\">{more} more in <a href=\"triage.json\">triage.json</a></p>\n"
        ),
    };
    let items = items.take(most).map(|item| format!("<li>{item}</li>\n"));
    format!(
        "<ul class=\"list\">\n{}</ul>\n{rest}",
        items.collect::<String>()
    )
}
