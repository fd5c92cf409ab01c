//! What a command prints even when all is well.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::message::{self, Message};
use super::names::Names;

#[derive(Default)]
pub struct Noise(FxHashSet<Message>);

impl Noise {
    /// `output` is that of a run that succeeded, and `scratch` has its paths.
    pub fn new(output: &str, scratch: &[&Path]) -> Self {
        Noise(
            message::hide_paths(output, scratch)
                .lines()
                .map(masked)
                .collect(),
        )
    }

    /// The paths in `line` must be hidden.
    pub fn has(&self, line: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&masked(line))
    }
}

fn masked(line: &str) -> Message {
    Message::masked(line, &Names::default())
}
