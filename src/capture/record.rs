//! One run of the program.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::error::CaptureError;
use super::journal::{Note, Object};
use super::recording::Recording;
use super::{install, journal};
use crate::formats::{Destination, Readers};
use crate::pipeline::description::ArchiveWriter;
use crate::process::{Foreground, Janitor, Survivor, find_program};
use crate::session::lock;

/// How long a game may take to load Vulkan after its launcher has ended.
const TIME_TO_START: Duration = Duration::from_secs(120);

/// Runs the program in `words` to its end. The layer writes straight to `archive`, so that loses
/// nothing even if we are killed too. `say_waiting` is called if we go on to wait for its children.
pub fn record(
    words: &[OsString],
    archive: &Path,
    readers: Readers,
    say_waiting: impl FnOnce(),
) -> Result<Recording, CaptureError> {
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
        let (file, empty) = (Destination::new(archive)?, ArchiveWriter::new().take());
        // A crash may not come twice.
        earlier = file.keep_earlier(&empty)?;
        let file = file.for_readers(readers);
        file.finish(&empty)?;
        let no_file = || CaptureError::NoFile(archive.to_owned());
        install::enable(
            &mut command,
            folder.path(),
            file.real_path().ok_or_else(no_file)?,
        );
        Ok(folder)
    });
    let prepared = match prepared {
        Err(error) if !error.is_lack_of_room() => return Err(error),
        prepared => prepared,
    };
    let child = foreground.start(&mut command).map_err(unstarted)?;
    let status = foreground.wait(child)?;
    if let Some(folder) = prepared.as_ref().ok().filter(|_| status.success()) {
        let since = Instant::now();
        foreground.linger(
            |them| may_yet_record(them, folder.path(), since),
            say_waiting,
        );
    }
    let mut recording = Recording::new(status, foreground.is_dismissed, earlier);
    recording.has_survivors = !foreground.survivors().is_empty();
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

/// Whether a launcher's processes are worth waiting for. A daemon that never ends is not.
fn may_yet_record(survivors: &[Survivor], folder: &Path, since: Instant) -> bool {
    let has_pipeline = || {
        let lines = fs::read(folder.join(journal::JOURNAL_FILE)).unwrap_or_default();
        (String::from_utf8_lossy(&lines)
            .lines()
            .filter_map(Note::parse))
        .any(|note| matches!(note, Note::Started(Object::Pipeline(_), ..)))
    };
    survivors.iter().any(|it| it.has_loaded_from(folder))
        || since.elapsed() < TIME_TO_START && !has_pipeline()
}
