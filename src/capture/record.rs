//! One run of the program.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use xxhash_rust::xxh3::Xxh3;

use super::error::{CaptureError, unwritten};
use super::recording::Recording;
use super::{install, journal};
use crate::pipeline::description::ArchiveWriter;
use crate::process::{Foreground, Janitor, find_program};
use crate::session::lock;

/// Runs the program in `words` to its end. The layer writes straight to `archive`, so that loses
/// nothing even if we are killed too.
pub fn record(words: &[OsString], archive: &Path) -> Result<Recording, CaptureError> {
    let unstarted = |cause| CaptureError::Start {
        program: words[0].clone(),
        cause,
    };
    // First, so that a mistyped name moves no earlier recording.
    if words[0].as_encoded_bytes().contains(&b'/') {
        fs::metadata(&words[0]).map_err(unstarted)?;
    } else if find_program(&words[0]).is_none() {
        return Err(unstarted(io::ErrorKind::NotFound.into()));
    }
    check(archive, words)?;

    let mut foreground = Foreground::new()?;
    let _janitor = Janitor::start(&std::env::current_exe()?)?;
    // Children open the archive by its name, so two runs would mix their recordings.
    let real = archive.canonicalize().unwrap_or(archive.to_owned());
    let _lock = lock(&real, archive).map_err(CaptureError::Lock)?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    let mut earlier = None;
    let prepared = install::install().and_then(|folder| {
        earlier = keep_earlier(archive).map_err(unwritten(archive))?;
        let absolute = create(archive).map_err(unwritten(archive))?;
        match absolute.is_file() {
            true => install::enable(&mut command, folder.path(), &absolute),
            false => return Err(CaptureError::NoFile(archive.to_owned())),
        }
        Ok(folder)
    });
    let prepared = match prepared {
        Err(error) if !error.is_lack_of_room() => return Err(error),
        prepared => prepared,
    };
    let child = foreground.start(&mut command).map_err(unstarted)?;
    let mut recording = Recording::new(foreground.wait(child)?, foreground.is_dismissed, earlier);
    match &prepared {
        Ok(folder) => {
            let read = |name| fs::read(folder.path().join(name)).unwrap_or_default();
            let [lines, stop] = [journal::JOURNAL_FILE, journal::STOP_FILE].map(read);
            recording.read_journal(&String::from_utf8_lossy(&lines));
            let stop = String::from_utf8_lossy(&stop)
                .trim_end_matches('\0')
                .to_owned();
            recording.stopped = Some(stop).filter(|it| !it.is_empty());
        }
        Err(error) => recording.stopped = Some(error.to_string()),
    }
    Ok(recording)
}

fn check(archive: &Path, words: &[OsString]) -> Result<(), CaptureError> {
    // Opening a pipe would wait for its reader.
    let is_pipe = fs::metadata(archive).is_ok_and(|it| it.file_type().is_fifo());
    if is_pipe || archive == Path::new("-") {
        return Err(CaptureError::NoFile(archive.to_owned()));
    }
    let real = archive.canonicalize().ok().filter(|it| it.is_file());
    match real.is_some() && words.iter().any(|word| fs::canonicalize(word).ok() == real) {
        true => Err(CaptureError::Overwrite(archive.to_owned())),
        false => Ok(()),
    }
}

/// A crash may not come twice, so an earlier recording moves aside, under the hash of its contents.
fn keep_earlier(archive: &Path) -> io::Result<Option<PathBuf>> {
    let empty = ArchiveWriter::new().take();
    let Some(found) = fs::metadata(archive).ok().filter(fs::Metadata::is_file) else {
        return Ok(None);
    };
    if found.permissions().readonly() {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "it is read-only",
        ));
    }
    if found.len() <= empty.len() as u64 && empty.starts_with(&fs::read(archive)?) {
        return Ok(None);
    }
    let (real, mut hash) = (archive.canonicalize()?, Xxh3::new());
    io::copy(&mut File::open(&real)?, &mut hash)?;
    let copy = real.with_extension(format!("earlier-{:08x}.foz", hash.digest() as u32));
    fs::rename(&real, &copy)?;
    File::create(&real)?
        .set_permissions(found.permissions())
        .ok();
    Ok(Some(copy))
}

/// Gives its absolute path.
fn create(archive: &Path) -> io::Result<PathBuf> {
    fs::write(archive, ArchiveWriter::new().take())?;
    archive.canonicalize()
}
