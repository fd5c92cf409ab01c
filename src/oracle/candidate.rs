//! A candidate's file and the private folder round it, for one run or for several.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use super::OracleError;
use crate::formats::Readers;
use crate::process::Temporary;

pub struct Candidate<'a> {
    folder: Temporary,
    /// Absolute.
    path: PathBuf,
    bytes: Cow<'a, [u8]>,
    readers: Readers,
    used: Cell<bool>,
}

impl<'a> Candidate<'a> {
    /// `path` is absolute, or else relative to the new folder.
    pub fn new(path: &Path, bytes: Cow<'a, [u8]>, readers: Readers) -> Result<Self, OracleError> {
        let folder = Temporary::folder().map_err(OracleError::Scratch)?;
        Ok(Candidate {
            path: folder.path().join(path),
            folder,
            bytes,
            readers,
            used: Cell::new(false),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Where standard output goes if all of it counts.
    pub fn stdout_file(&self) -> PathBuf {
        self.folder().join(".stdout")
    }

    /// Writes the file, and leaves nothing of an earlier run in the folder.
    pub fn lay_out(&self) -> Result<(), OracleError> {
        if self.used.replace(true) {
            self.folder.empty().map_err(OracleError::Scratch)?;
        }
        let mut options = File::options();
        options.write(true).create(true).truncate(true);
        let file = options.mode(self.readers.limit(0o666)).open(&self.path);
        file.and_then(|mut file| file.write_all(&self.bytes))
            .map_err(|cause| match self.path.clone() {
                path if path.starts_with(self.folder()) => OracleError::Scratch(cause),
                path => OracleError::Candidate { path, cause },
            })
    }
}
