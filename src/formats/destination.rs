//! A file that is replaced atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf, is_separator};

use crate::process::{Temporary, finish_stdout};

/// Enough to need a block of its own, which a full disk cannot give.
const PROBE: [u8; 4096] = [0; 4096];

const STANDARD_OUTPUT: &str = "-";

#[derive(Debug, thiserror::Error)]
#[error("cannot write {path:?}: {cause}")]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

pub struct Destination {
    /// The path as the user gave it.
    path: PathBuf,
    /// The absolute path with links followed, since renaming onto a link would replace it.
    target: PathBuf,
    /// A device or a pipe, such as `/dev/null`, must not be replaced, and takes only the last word.
    is_stream: bool,
}

impl Destination {
    /// Checks that `path` can be written, and leaves what is there untouched.
    pub fn new(path: &Path) -> Result<Self, WriteError> {
        Self::resolve(path).map_err(|cause| WriteError {
            path: path.to_owned(),
            cause,
        })
    }

    fn resolve(path: &Path) -> io::Result<Self> {
        let (target, is_stream) = match fs::metadata(path) {
            _ if path == Path::new(STANDARD_OUTPUT) => (path.to_owned(), true),
            Ok(file) if file.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            // Renaming would replace it all the same, against its owner's wish.
            Ok(file) if file.permissions().readonly() => {
                return Err(io::Error::new(
                    ErrorKind::PermissionDenied,
                    "it is read-only",
                ));
            }
            Ok(file) if file.is_file() => {
                File::options().write(true).open(path)?;
                (path.canonicalize()?, false)
            }
            Ok(_) => (path.to_owned(), true),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // The chain ends, or the error would be another.
                let mut absolute = std::path::absolute(path)?;
                while let Ok(next) = fs::read_link(&absolute) {
                    absolute.pop();
                    absolute.push(next);
                }
                if absolute.to_string_lossy().ends_with(is_separator) {
                    return Err(ErrorKind::IsADirectory.into());
                }
                let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(error)?;
                (folder.canonicalize()?.join(name), false)
            }
            Err(error) => return Err(error),
        };
        let destination = Destination {
            path: path.to_owned(),
            target,
            is_stream,
        };
        if !is_stream {
            destination.draft(&PROBE)?;
        }
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether writing here would replace the file at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| path == self.target)
    }

    pub fn is_same_as(&self, other: &Destination) -> bool {
        self.target == other.target
    }

    /// Saves contents that later ones may supersede.
    pub fn update(&self, bytes: &[u8]) -> Result<(), WriteError> {
        if self.is_stream {
            Ok(())
        } else {
            self.finish(bytes)
        }
    }

    /// Saves the final contents.
    pub fn finish(&self, bytes: &[u8]) -> Result<(), WriteError> {
        let written = if self.target == Path::new(STANDARD_OUTPUT) {
            finish_stdout(bytes)
        } else if self.is_stream {
            fs::write(&self.target, bytes)
        } else {
            self.replace(bytes)
        };
        written.map_err(|cause| WriteError {
            path: self.path.clone(),
            cause,
        })
    }

    fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        fs::rename(self.draft(bytes)?.path(), &self.target)
    }

    /// A file beside the target, with the target's permissions.
    fn draft(&self, bytes: &[u8]) -> io::Result<Temporary> {
        let folder = self.target.parent().unwrap_or(&self.target);
        let permissions = fs::metadata(&self.target).map(|old| old.permissions());
        Temporary::file(folder, bytes, permissions.ok())
    }
}
