//! Is this candidate interesting?

mod candidate;
mod command;
mod crash;
mod differ;
mod disagreement;
mod hang;
mod insistent;
mod others;
mod outputs;
mod pipeline;
mod pool;
mod runner;
mod script;
mod shell;
mod signature;
mod tool;
mod wrong_result;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use command::{has_pipe, line_from_afar, programs_below, words_from_afar};
pub use crash::Crash;
pub use differ::Differ;
pub use disagreement::{Disagreement, MAY_BE_REGROUPED};
pub use hang::Hang;
pub use insistent::Insistent;
pub use others::OtherFailure;
pub use pool::{Pool, Slot};
pub use runner::ScriptOptions;
pub use script::Script;
pub use signature::Symptom;
pub use wrong_result::WrongResult;

use crate::khronos::ToolError;
use crate::process::Cancel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Interesting,
    Boring,
    TimedOut,
    Cancelled,
}

/// What one test says of a module, with nothing learned beforehand.
pub enum Screening {
    /// Only a test that tells failures apart gives a symptom.
    Fails(Option<Symptom>),
    Passes(&'static str),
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

impl From<Screening> for Verdict {
    fn from(screening: Screening) -> Self {
        match screening {
            Screening::Fails(_) => Self::Interesting,
            Screening::Passes(_) | Screening::Untested(_) | Screening::Unstarted(_) => Self::Boring,
            Screening::TimedOut => Self::TimedOut,
            Screening::Cancelled => Self::Cancelled,
        }
    }
}

/// A reason why the run cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum OracleError {
    #[error("cannot understand the test command: {0}")]
    Syntax(&'static str),
    #[error("cannot start the test {command:?}: {cause}")]
    CannotStart { command: String, cause: String },
    #[error("cannot write a candidate to a temporary folder: {0}")]
    Scratch(io::Error),
    #[error("cannot write the candidate {path:?}: {cause}")]
    Candidate { path: PathBuf, cause: io::Error },
    #[error("cannot disassemble the module for the test: {0}")]
    Disassembly(ToolError),
    #[error("the input is not interesting: {0}")]
    InputNotInteresting(String),
}

pub trait Oracle: Sync {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError>;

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

    /// Tests a module that may or may not show a bug, without calibration.
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        self.test(words, slot, cancel).map(Screening::from)
    }

    /// What calibration has learned, if that is as exact as what [`Self::screen`] gives.
    fn symptom(&self) -> Option<Symptom> {
        None
    }

    /// What the test printed when it last passed `words`, if that was kept and is recent.
    fn output_for(&self, _words: &[u32]) -> Option<String> {
        None
    }

    /// The wrong values that made `words` interesting, if that was recent.
    fn disagreement(&self, _words: &[u32]) -> Option<Arc<Disagreement>> {
        None
    }

    /// The time that one test may take.
    fn time_limit(&self) -> Option<Duration> {
        None
    }

    /// One line that says what a candidate must show, once calibration has learned it.
    fn signature(&self) -> Option<String> {
        None
    }

    /// What the user should know about how far to trust the verdicts.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The different failures that candidates have shown. Each signature is handed out once.
    fn take_other_failures(&self) -> Vec<OtherFailure> {
        Vec::new()
    }
}

/// An oracle that asks a closure.
pub struct Predicate<F>(pub F);

impl<F: Fn(&[u32]) -> bool + Sync> Oracle for Predicate<F> {
    fn test(&self, candidate: &[u32], _: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        Ok(if cancel.is_cancelled() {
            Verdict::Cancelled
        } else if (self.0)(candidate) {
            Verdict::Interesting
        } else {
            Verdict::Boring
        })
    }
}
