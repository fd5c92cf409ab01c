//! Views of one finished reduction.

mod json;

use std::path::Path;
use std::time::Duration;

use crate::khronos::Rules;
use crate::reducer::Outcome;
use crate::start::INPUT_TESTS;

/// Everything that a view may show.
pub struct Report<'a> {
    pub input: &'a Path,
    pub output: &'a Path,
    pub test: &'a str,
    pub rules: Option<&'a Rules>,
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub elapsed: Duration,
    /// Tests that retried or confirmed another.
    pub repeats: usize,
    /// Whether a signal ended the run.
    pub interrupted: bool,
    pub outcome: &'a Outcome,
}

impl Report<'_> {
    /// All tests started, the input's included.
    pub fn tests(&self) -> usize {
        self.outcome.tests + INPUT_TESTS + self.repeats
    }
}
