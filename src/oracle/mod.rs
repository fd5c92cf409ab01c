//! Is this candidate interesting?

mod candidate;
mod closure;
mod crash;
mod differ;
mod disagreement;
mod evidence;
mod hang;
mod invalid;
mod machine_code;
mod miscompile;
mod missed;
mod others;
mod outputs;
mod pool;
mod reference;
mod runner;
mod script;
pub mod shell;
mod signature;
mod test;
mod tool;
mod translation;
mod wrong_result;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

#[cfg(test)]
pub use closure::Closure;
pub use closure::{Predicate, PredicateError};
pub use disagreement::{Disagreement, MAY_BE_REGROUPED, WrongPicture};
pub use evidence::Evidence;
pub use others::OtherFailure;
pub use pool::{Pool, Slot};
pub use runner::{LIMIT_FACTOR, RunOptions};
pub use script::{CommandLine, Script};
pub use signature::Symptom;
pub use test::{ArgumentError, Setup, Test, quoted, seconds};
pub use translation::compare_translation;

pub use tool::Tool;

use crate::khronos::ToolError;
use crate::pipeline::{Inputs, PlanError};
use crate::process::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Interesting,
    Boring,
    TimedOut,
    Cancelled,
}

/// A verdict with its reason.
pub enum Screening {
    /// Only a test that tells failures apart gives a symptom.
    Fails(Option<Symptom>),
    Passes(&'static str),
    /// It does not show the bug, but something else goes wrong.
    FailsOtherwise(&'static str),
    /// The module never reached what is under test, for this reason.
    Untested(String),
    /// It exits as if a program were missing, which may or may not be due to the module.
    Unstarted(OracleError),
    TimedOut,
    Cancelled,
}

impl From<Verdict> for Screening {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Interesting => Self::Fails(None),
            Verdict::Boring => Self::Passes("the test does not find it interesting"),
            Verdict::TimedOut => Self::TimedOut,
            Verdict::Cancelled => Self::Cancelled,
        }
    }
}

impl From<&Screening> for Verdict {
    fn from(screening: &Screening) -> Self {
        match screening {
            Screening::Fails(_) => Self::Interesting,
            Screening::Passes(_)
            | Screening::FailsOtherwise(_)
            | Screening::Untested(_)
            | Screening::Unstarted(_) => Self::Boring,
            Screening::TimedOut => Self::TimedOut,
            Screening::Cancelled => Self::Cancelled,
        }
    }
}

impl fmt::Display for Screening {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fails(_) => out.write_str("it shows the bug"),
            Self::Passes(reason) | Self::FailsOtherwise(reason) => out.write_str(reason),
            Self::Untested(reason) => out.write_str(reason),
            Self::Unstarted(error) => error.fmt(out),
            Self::TimedOut => out.write_str("it times out"),
            Self::Cancelled => out.write_str("it was cancelled"),
        }
    }
}

/// A reason why the run cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum OracleError {
    #[error(transparent)]
    Syntax(#[from] shell::SyntaxError),
    #[error("the predicate failed: {0}")]
    Predicate(#[source] PredicateError),
    #[error(transparent)]
    Probe(#[from] crate::probe::ProbeError),
    #[error("cannot start the test {command:?}: {cause}")]
    CannotStart { command: String, cause: String },
    #[error("cannot write a candidate to a temporary folder: {0}")]
    Scratch(io::Error),
    #[error("cannot write the candidate {path:?}: {cause}")]
    Candidate { path: PathBuf, cause: io::Error },
    #[error("cannot disassemble the module for the test: {0}")]
    Disassembly(ToolError),
    #[error("cannot make a pipeline of the module for the test: {0}")]
    NoPipeline(PlanError),
    #[error("the input is not interesting: {0}")]
    InputNotInteresting(String),
    #[error(
        "the test looks for {0:?} in its private folder, and only the current folder has that; \
         run tests here with --cwd . (and -j 1, if they write files), or give the test absolute paths"
    )]
    MissedFile(String),
    #[error("the best module has stopped showing the bug: {0}")]
    BugGone(String),
    #[error(
        "the test has come to pass anything, even a module that it rejected; is its tool or device gone?"
    )]
    PassesAnything,
}

pub trait Oracle: Sync {
    /// Once calibrated, only the input's own failure counts as one.
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError>;

    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        Ok(Verdict::from(&self.screen(candidate, slot, cancel)?))
    }

    /// Tests the unreduced input, before any candidate, and learns what it can from that run.
    /// Unless cancelled, it fails if the input is not interesting.
    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        match self.test(input, slot, cancel)? {
            Verdict::Interesting | Verdict::Cancelled => Ok(()),
            Verdict::Boring | Verdict::TimedOut => Err(OracleError::InputNotInteresting(
                "the predicate rejects it".to_owned(),
            )),
        }
    }

    /// Gives a test that runs the module other data for that. No test may be running.
    fn use_inputs(&self, _inputs: &Inputs) -> Result<(), OracleError> {
        Ok(())
    }

    /// The commands that it runs.
    fn tools(&self) -> &[Tool] {
        &[]
    }

    /// Its one command, if that may be shortened. What calibration has learned then stays.
    fn tool_mut(&mut self) -> Option<&mut Tool> {
        None
    }

    /// Tests a module once, and tells how it failed if it showed the bug.
    fn evidence(
        &self,
        _words: &[u32],
        _: Slot,
        _: &Cancel,
    ) -> Result<Option<Evidence>, OracleError> {
        Ok(None)
    }

    /// The failure that this output of a test with no signature speaks of.
    fn failure_in(&self, _printed: &str) -> Option<String> {
        None
    }

    /// What calibration has learned, if that is as exact as what [`Self::screen`] gives.
    fn symptom(&self) -> Option<Symptom> {
        None
    }

    /// The wrong values that made `words` interesting, if that was recent.
    fn disagreement(&self, _words: &[u32]) -> Option<Arc<Disagreement>> {
        None
    }

    /// One line that says what a candidate must show, once calibration has learned it.
    fn signature(&self) -> Option<String> {
        None
    }

    /// A reason not to trust the verdicts too far.
    fn doubt(&self) -> Option<String> {
        None
    }

    /// What the test printed when it last passed `words`, if that was kept and is recent.
    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.tools().first()?.outputs.latest(words)
    }

    /// The time that one command may take.
    fn time_limit(&self) -> Option<Duration> {
        self.tools().iter().filter_map(Tool::time_limit).max()
    }

    /// Sets the default time limit for tests that take this long.
    fn expect_time(&self, time: Duration) {
        (self.tools().iter()).for_each(|tool| tool.runner.expect_time(time));
    }

    /// The different failures that candidates have shown. Each signature is handed out once.
    fn take_other_failures(&self) -> Vec<OtherFailure> {
        let tools = self.tools().iter();
        tools.flat_map(|tool| tool.others.take()).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let full = self.tools().iter().find_map(|tool| tool.others.note());
        self.doubt().into_iter().chain(full).collect()
    }
}
