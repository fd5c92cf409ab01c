//! Views of one finished reduction.

mod amber;
mod bug;
mod c_program;
pub mod html;
mod json;
mod markdown;
mod picture;
mod pipeline;
mod plot;
mod wrong;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use amber::script as amber_script;
pub use c_program::c_program;
pub use picture::png;
pub use pipeline::{PipelineState, listings};

use crate::khronos::{Release, Tools};
use crate::oracle::Disagreement;
use crate::reducer::Reduced;
use crate::rules::Standard;
use crate::trust::Confidence;

/// Everything that a view may show.
pub struct Report {
    pub input: PathBuf,
    pub output: PathBuf,
    pub test: String,
    /// Shell lines that show the bug in the result.
    pub reproduce: String,
    pub signature: Option<String>,
    /// If the result is a pipeline.
    pub pipeline: Option<PipelineState>,
    /// Where the inputs of a wrong result were saved.
    pub inputs: Option<PathBuf>,
    /// What the driver gets wrong in the result.
    pub disagreement: Option<Arc<Disagreement>>,
    /// Other failures that were met: each signature, and where its module was saved.
    pub others: Vec<(String, PathBuf)>,
    pub standard: Option<Standard>,
    /// The release that applied it.
    pub validator: Option<Release>,
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub elapsed: Duration,
    /// Whether a signal ended the run.
    pub interrupted: bool,
    pub confidence: Confidence,
    /// Its counts include the tests of the input, and repeats.
    pub reduced: Reduced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Json,
    Markdown,
    Html,
}

impl View {
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Self::Json),
            "md" => Some(Self::Markdown),
            "html" => Some(Self::Html),
            _ => None,
        }
    }
}

/// Names and tools' output may hold characters that control, reorder or break the text around them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        match c {
            '\n' | '\t' => shown.push(c),
            '\u{61c}'
            | '\u{200e}'
            | '\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_unicode()),
            _ if c.is_control() => shown.extend(c.escape_debug()),
            _ => shown.push(c),
        }
    }
    shown
}

impl Report {
    /// The text of the file at `path`. `versions` gives a line for each tool or device under test.
    pub fn render<'a>(
        &self,
        view: View,
        path: &Path,
        versions: impl FnOnce() -> &'a [String],
        tools: &Tools,
    ) -> String {
        match view {
            View::Json => self.to_json(),
            View::Markdown => markdown::page(&self.sections(versions(), tools), path),
            View::Html => html::page(&self.sections(versions(), tools)),
        }
    }

    /// The files that the report at `path` links to.
    pub fn attachments(&self, view: View, path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
        let found = self
            .disagreement
            .as_deref()
            .filter(|_| view == View::Markdown);
        (found.into_iter().flat_map(wrong::images).flatten())
            .map(|image| (path.with_extension(image.name), image.png))
            .collect()
    }
}
