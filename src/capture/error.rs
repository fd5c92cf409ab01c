//! Why a program was not run, or its recording not reduced.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::journal::DeviceName;
use crate::formats::WriteError;
use crate::session::SessionError;

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("a recording needs a regular file, which {0:?} is not")]
    NoFile(PathBuf),
    #[error("the recording {0:?} would overwrite a file on the program's command line")]
    Overwrite(PathBuf),
    #[error(transparent)]
    Lock(SessionError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("no library can be loaded from {0:?}; set TMPDIR to another folder")]
    Unloadable(PathBuf),
    #[error("cannot run {program:?}: {cause}")]
    Start { program: OsString, cause: io::Error },
    #[error("cannot watch the program: {0}")]
    System(#[from] io::Error),
    #[error(
        "nothing to reduce: no recorded pipeline was refused or was being built at the end, so any crash may lie outside compilation\n`spv-reduce probe` on {0:?} tries all the others"
    )]
    NoSuspect(PathBuf),
    #[error("no pipeline fails again on its own, so the fault may lie outside compilation")]
    NoneFailsAgain,
    #[error(
        "no pipeline fails again on its own, but some could not be given to the driver; `spv-reduce probe` on {0:?} says why"
    )]
    NotRebuilt(PathBuf),
    #[error(
        "we do not see the program's device, {0}; give spv-reduce the variables that choose its driver, or name another with --device"
    )]
    NoDevice(DeviceName),
}

impl CaptureError {
    pub(super) fn is_lack_of_room(&self) -> bool {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(self, CaptureError::Write(error)
            if [StorageFull, QuotaExceeded, FileTooLarge].contains(&error.cause.kind()))
    }
}

pub(super) fn unwritten(path: impl Into<PathBuf>) -> impl Fn(io::Error) -> CaptureError {
    let path = path.into();
    move |cause| {
        let path = path.clone();
        CaptureError::Write(WriteError { path, cause })
    }
}
