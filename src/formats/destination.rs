//! A file that is replaced atomically.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf, is_separator};

use rustix::fs::XattrFlags;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::readers::Readers;
use crate::process::{Temporary, finish_stdout};

/// Enough to need a block of its own, which a full disk cannot give.
const PROBE: [u8; 4096] = [0; 4096];

const STANDARD_OUTPUT: &str = "-";

/// An extended attribute.
const ORIGIN: &str = "user.spv-reduce.input";

#[derive(Debug, thiserror::Error)]
#[error("cannot write {path:?}: {cause}")]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

#[derive(Clone)]
pub struct Destination {
    /// The path as the user gave it.
    path: PathBuf,
    /// The absolute path with links followed, since renaming onto a link would replace it.
    target: PathBuf,
    /// A device or a pipe, such as `/dev/null`, must not be replaced, and takes only the last word.
    is_stream: bool,
    /// Of a new file, before the umask.
    mode: u32,
    readers: Readers,
    origin: Option<String>,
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
            mode: 0o666,
            readers: Readers::ANYONE,
            origin: None,
        };
        if !is_stream {
            destination.draft(&PROBE[..], false)?;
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

    /// With links followed. A pipe or a device has none.
    pub fn real_path(&self) -> Option<&Path> {
        (!self.is_stream).then_some(&self.target)
    }

    pub fn for_readers(self, readers: Readers) -> Self {
        Destination { readers, ..self }
    }

    pub fn executable(self) -> Self {
        Destination {
            mode: 0o777,
            ..self
        }
    }

    /// What is written will say that it was made from `origin`, where the file system allows that.
    pub fn made_from(self, origin: String) -> Self {
        let origin = Some(origin);
        Destination { origin, ..self }
    }

    /// Whether the file that is there says that it was made from something else.
    pub fn is_of_other_origin(&self) -> bool {
        let mut value = [0; 64];
        let length = rustix::fs::getxattr(&self.target, ORIGIN, &mut value[..]);
        length
            .is_ok_and(|length| Some(&value[..length]) != self.origin.as_deref().map(str::as_bytes))
    }

    /// Gives the file that is there a second name, unless it is empty or just `harmless`. That name
    /// follows from the contents, so reruns leave no copy twice.
    pub fn keep_earlier(&self, harmless: &[u8]) -> Result<Option<PathBuf>, WriteError> {
        let found = self.real_path().and_then(|real| real.metadata().ok());
        let Some(found) = found.filter(|it| it.len() > 0) else {
            return Ok(None);
        };
        let hash = hash_of(&self.target).map_err(|cause| self.error(cause))?;
        if hash == xxh3_64(harmless) {
            return Ok(None);
        }
        let mut number = hash as u32;
        let copy = loop {
            let mut ending = OsString::from(format!("earlier-{number:08x}"));
            ending.extend((self.path.extension().into_iter()).flat_map(|it| [".".as_ref(), it]));
            let name = self.path.with_extension(ending);
            match name.symlink_metadata() {
                Err(_) => break Destination::new(&name)?.for_readers(Readers::of(&self.target)),
                Ok(_) if name.is_file() && hash_of(&name).ok() == Some(hash) => {
                    return Ok(Some(name));
                }
                // The user has changed that copy.
                Ok(_) => number = number.wrapping_add(1),
            }
        };
        // An archive may have gigabytes, which a link spares. But a third name could change it later.
        if found.nlink() > 1 || fs::hard_link(&self.target, &copy.target).is_err() {
            let copied = File::open(&self.target).and_then(|file| copy.replace(file, true));
            copied.map_err(|cause| copy.error(cause))?;
        }
        Ok(Some(copy.path))
    }

    /// Saves the contents so that they survive a power cut.
    pub fn finish(&self, bytes: &[u8]) -> Result<(), WriteError> {
        self.write(bytes, true)
    }

    /// Saves contents that can be made again, and does not wait for the disk.
    pub fn sketch(&self, bytes: &[u8]) -> Result<(), WriteError> {
        self.write(bytes, false)
    }

    fn write(&self, bytes: &[u8], syncs: bool) -> Result<(), WriteError> {
        let written = if self.target == Path::new(STANDARD_OUTPUT) {
            finish_stdout(bytes)
        } else if self.is_stream {
            fs::write(&self.target, bytes)
        } else {
            self.replace(bytes, syncs)
        };
        written.map_err(|cause| self.error(cause))
    }

    fn error(&self, cause: io::Error) -> WriteError {
        let path = self.path.clone();
        WriteError { path, cause }
    }

    fn replace(&self, contents: impl Read, syncs: bool) -> io::Result<()> {
        fs::rename(self.draft(contents, syncs)?.path(), &self.target)?;
        if syncs {
            // Not every folder can be opened or synced.
            let _ = File::open(self.folder()).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    /// A file beside the target, which is never more readable than the target will be.
    fn draft(&self, mut contents: impl Read, syncs: bool) -> io::Result<Temporary> {
        let old = fs::metadata(&self.target).map(|old| old.permissions().mode());
        let mode = self.readers.limit(*old.as_ref().unwrap_or(&self.mode));
        let (draft, mut file) = Temporary::file(self.folder(), mode)?;
        // Some file systems have neither permissions nor attributes.
        if old.is_ok() {
            let _ = file.set_permissions(Permissions::from_mode(mode));
        }
        if let Some(origin) = &self.origin {
            let _ = rustix::fs::fsetxattr(&file, ORIGIN, origin.as_bytes(), XattrFlags::empty());
        }
        io::copy(&mut contents, &mut file)?;
        if syncs {
            file.sync_all()?;
        }
        // A network file system may report a full disk only now, and dropping would ignore that.
        // SAFETY: the descriptor is ours, and is not used again.
        unsafe { rustix::io::try_close(file.into_raw_fd()) }?;
        Ok(draft)
    }

    fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }
}

fn hash_of(path: &Path) -> io::Result<u64> {
    let mut hash = Xxh3::new();
    io::copy(&mut File::open(path)?, &mut hash)?;
    Ok(hash.digest())
}
