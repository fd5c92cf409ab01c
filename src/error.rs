//! The library's error, which shows a cause without exposing the private types behind it.

use crate::oracle::OracleError;
use crate::start::StartError;

/// Why a reduction could not be done. Its `Display` form names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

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
    /// The predicate is false for the input.
    NotInteresting,
    /// Anything else, such as a worker that cannot start.
    Other,
}

impl Error {
    /// The kind of cause, for callers that treat them differently.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, cause: impl ToString) -> Self {
        Error {
            kind,
            message: cause.to_string(),
        }
    }

    pub(crate) fn at_start(cause: StartError) -> Self {
        let kind = match cause {
            StartError::Malformed(_) => ErrorKind::Malformed,
            StartError::Limit(_) => ErrorKind::TooLarge,
            StartError::Target(_) => ErrorKind::UnknownName,
            StartError::Invalid { .. } => ErrorKind::Invalid,
            StartError::Oracle(OracleError::InputNotInteresting(_)) => ErrorKind::NotInteresting,
            _ => ErrorKind::Other,
        };
        Error::new(kind, cause)
    }
}
