//! What a report is made of, whether Markdown or HTML shows it.

use crate::reducer::Size;

pub struct Document {
    /// May hold a tool's text.
    pub title: String,
    pub sections: Vec<Section>,
    /// Comes last, and is hidden at first.
    pub folded: Section,
}

pub type Section = (&'static str, Vec<Part>);

pub enum Part {
    /// Our own words and numbers.
    Prose(String),
    /// A user's or a tool's text whose lines may wrap, and its language.
    Code(&'static str, String),
    /// Such text whose lines may not.
    Listing(String),
    Diff(String),
    /// Headings and rows, of our own words and numbers.
    Table(&'static [&'static str], Vec<Vec<String>>),
    /// Side by side.
    Images([Image; 3]),
    /// Size against tests. Only HTML shows it.
    Plot(Vec<(usize, Size)>),
}

pub struct Image {
    /// Ends the name of its file.
    pub name: String,
    pub caption: String,
    pub png: Vec<u8>,
}

impl Part {
    pub fn prose(text: &'static str) -> Self {
        Self::Prose(text.to_owned())
    }

    pub fn lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self::Code("text", Vec::from_iter(lines).join("\n"))
    }
}
