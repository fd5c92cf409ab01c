//! The user's command lines: their words, their programs, and how to run them on any candidate.

mod line;
mod names;
mod optimiser;
mod programs;
mod stages;
mod template;
mod words;

pub use line::{Line, feeding};
pub use names::{names_in, names_in_scripts};
pub use optimiser::{Optimiser, culprits};
pub use programs::{Program, programs};
pub use stages::Marked;
pub use template::{Template, has_pipe, portable_line, portable_words};

#[derive(Debug, thiserror::Error)]
#[error("cannot understand the test command: {0}")]
pub struct SyntaxError(&'static str);
