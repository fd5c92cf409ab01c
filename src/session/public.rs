//! What the library hands back, without the private types behind it.

use std::fmt;

use super::error::SessionError;
use crate::oracle::OracleError;
use crate::reducer::ReduceError;
use crate::report::Report;

/// The result of [`Reducer::reduce`](crate::Reducer::reduce).
#[derive(Clone, Debug)]
pub struct Reduction {
    words: Vec<u32>,
    instructions: usize,
    tests: usize,
    signature: Option<String>,
    is_complete: bool,
    is_confirmed: bool,
    passes: Vec<crate::reducer::PassGain>,
    validator_time: std::time::Duration,
}

impl Reduction {
    pub(super) fn of(
        Report {
            reduced,
            signature,
            confidence,
            ..
        }: Report,
    ) -> Self {
        Reduction {
            words: reduced.words,
            instructions: reduced.after.instructions,
            tests: reduced.tests,
            signature,
            is_complete: !reduced.stopped && confidence.abandoned == 0,
            is_confirmed: confidence.is_confirmed,
            passes: reduced.passes,
            validator_time: reduced.validator_time,
        }
    }

    /// The failure that a built-in test kept.
    pub fn signature(&self) -> Option<&str> {
        self.signature.as_deref()
    }

    /// Whether nothing was left to try, as opposed to a limit or a cancellation ending the run.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Whether repeated tests have borne out the result. It is false after a cancellation, and if the
    /// time limit left no room for them.
    pub fn is_confirmed(&self) -> bool {
        self.is_confirmed
    }

    /// The smallest interesting module found.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The number of instructions in that module.
    pub fn instructions(&self) -> usize {
        self.instructions
    }

    /// The number of tests started, the input's included.
    pub fn tests(&self) -> usize {
        self.tests
    }

    /// For the benchmarks, and not part of the stable API: the time spent validating candidates.
    #[doc(hidden)]
    pub fn validator_time(&self) -> std::time::Duration {
        self.validator_time
    }

    /// For the benchmarks, and not part of the stable API: each pass's name, whether it is
    /// speculative, its candidates and how many of them were invalid.
    #[doc(hidden)]
    pub fn validations(&self) -> impl Iterator<Item = (&'static str, bool, usize, usize)> {
        self.passes
            .iter()
            .map(|pass| (pass.name, pass.speculative, pass.candidates, pass.invalid))
    }
}

/// Why a reduction could not be done. Its `Display` form names the cause, and its
/// [`source`](std::error::Error::source) is the predicate's own error, if that failed.
#[derive(Debug)]
pub struct Error(pub(super) SessionError);

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No pass, target environment or function has the given name, or several functions do.
    UnknownName,
    /// The input's words do not split into a header and instructions.
    Malformed,
    /// The validator rejects the input.
    Invalid,
    /// The input is beyond a stated limit, such as that on its id bound.
    TooLarge,
    /// The test does not find the input interesting.
    NotInteresting,
    /// The predicate failed, or the test could not be run, or has stopped showing the bug.
    Test,
    /// The run was cancelled, or reached its time limit, before the input had been tested.
    Stopped,
    /// Anything else, such as a worker that cannot start.
    Other,
}

impl Error {
    /// The kind of cause, for callers that treat them differently.
    pub fn kind(&self) -> ErrorKind {
        use SessionError::*;
        match (&self.0, self.of_test()) {
            (_, Some(OracleError::InputNotInteresting(_))) => ErrorKind::NotInteresting,
            (_, Some(_)) => ErrorKind::Test,
            (UnknownPass(_) | UnknownRules(_) | Target(_), _) => ErrorKind::UnknownName,
            (Malformed(_), _) => ErrorKind::Malformed,
            (Invalid { .. }, _) => ErrorKind::Invalid,
            (Limit(_), _) => ErrorKind::TooLarge,
            (Stopped | OutOfTime, _) => ErrorKind::Stopped,
            _ => ErrorKind::Other,
        }
    }

    fn of_test(&self) -> Option<&OracleError> {
        match &self.0 {
            SessionError::Oracle(error)
            | SessionError::Reduce(ReduceError::Oracle(error))
            | SessionError::Midway {
                cause: ReduceError::Oracle(error),
                ..
            } => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.of_test()?.source()
    }
}
