//! What ends a triage. Trouble with one file or one reduction does not: it is recorded.

use std::io;
use std::path::{Path, PathBuf};

use super::record::{StoredTest, VERSION};
use crate::formats::WriteError;
use crate::oracle::OracleError;
use crate::reducer::ReduceError;
use crate::session::SessionError;

#[derive(Debug, thiserror::Error)]
pub enum TriageError {
    #[error("cannot use {path:?}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0:?} is not a triage folder: it has no triage.json")]
    NoTriage(PathBuf),
    #[error("{0:?} is neither empty nor a triage folder; choose another output")]
    Occupied(PathBuf),
    #[error("another triage is using {0:?}; give each shard an output of its own")]
    Busy(PathBuf),
    #[error("{path:?} is damaged: {cause}")]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{path:?} has format version {version}, and this spv-reduce reads up to {VERSION}; use a newer one"
    )]
    Newer { path: PathBuf, version: u64 },
    #[error(
        "{path:?} holds the results of another test, and the two would not compare\n  it has:    {held}\n  the other: {given}"
    )]
    OtherTest {
        path: PathBuf,
        held: Box<StoredTest>,
        given: Box<StoredTest>,
    },
    #[error(
        "{path:?} holds the results of {held:?}, and the same command now means {given:?}, which differs"
    )]
    OtherProgram {
        path: PathBuf,
        held: PathBuf,
        given: PathBuf,
    },
    /// It ends the run only if the test starts for no module.
    #[error(transparent)]
    Unstarted(OracleError),
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error(transparent)]
    Reduce(#[from] ReduceError),
}

pub fn at(path: &Path) -> impl FnOnce(io::Error) -> TriageError {
    move |cause| TriageError::Io {
        path: path.to_owned(),
        cause,
    }
}
