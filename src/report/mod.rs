//! Views of one finished reduction.

mod amber;
mod bug;
mod c_program;
mod comparison;
pub mod html;
mod json;
mod markdown;
mod parts;
mod picture;
mod pipeline;
mod plot;
mod statistics;
mod strings;
mod text;
mod wrong;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub use amber::script as amber_script;
pub use c_program::c_program;
pub use picture::png;
pub use pipeline::{PipelineState, listings};
pub use text::{cut, printable};

use crate::khronos::{Release, Tools};
use crate::oracle::{Disagreement, Evidence};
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
    /// The names of those that a built-in test runs.
    pub programs: Vec<String>,
    pub short_command: Option<ShortCommand>,
    /// These three are sought only for a report that people read.
    pub evidence: Option<Evidence>,
    /// A module like the result, which has passed the test.
    pub passing: Option<Vec<u32>>,
    /// What the validator holds against the result.
    pub invalid: Option<String>,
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

/// What the bug needs of the test's command.
pub struct ShortCommand {
    /// With `{}` for the module.
    pub line: String,
    /// Its passes, if it runs spirv-opt, and otherwise its options.
    pub culprits: Vec<String>,
    /// Where its module is, if the rest of the report is about the whole command.
    pub module: Option<PathBuf>,
    /// Where the whole command's module is, if that command does not show the bug in the result.
    pub whole_module: Option<PathBuf>,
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
            View::Markdown => markdown::page(&self.document(versions(), tools), path),
            View::Html => html::report(&self.document(versions(), tools)),
        }
    }

    /// The files that the report at `path` links to.
    pub fn attachments(&self, view: View, path: &Path) -> Vec<(PathBuf, Vec<u8>)> {
        let found = self
            .disagreement
            .as_deref()
            .filter(|_| view == View::Markdown);
        (found.into_iter().flat_map(wrong::images))
            .map(|image| (path.with_extension(image.name), image.png))
            .collect()
    }
}
