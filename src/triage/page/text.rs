//! Turns what the record holds into HTML.

use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::report::cut;

const MOST_CHARACTERS: usize = 2000;
const UNSAFE_IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A tool's words, which may be any number.
pub fn text(text: &str) -> Markup {
    html! { (cut(text, MOST_CHARACTERS)) }
}

/// A line break in a name must not pass for the start of another name.
pub fn name(name: &str) -> Markup {
    html! { code { (name.replace('\n', "\\n").replace('\t', "\\t")) } }
}

pub fn link(parent: &'static str, folder: &str, file: &'static str) -> Markup {
    let folder = utf8_percent_encode(folder, UNSAFE_IN_LINK);
    html! { a href=(format!("{parent}/{folder}/{file}")) { (file) } }
}

/// It has every item, so that a search of the page finds any file.
pub fn list(items: impl Iterator<Item = Markup>) -> Markup {
    html! { ul.list { @for item in items { li { (item) } "\n" } } }
}
