//! The output of a running reduction: ours alone, marked with its input, and always safe on the disk.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::error::SessionError;
use super::timer::Timer;
use crate::formats::{Destination, WriteError};
use crate::process::{Temporary, locked};

/// A save waits for the disk. Beyond the first few, the next is put off for so many times as long, and
/// gains that come in between are saved as one.
const PAUSE_FACTOR: u32 = 20;
const PROMPT_SAVES: usize = 8;

pub struct ResultFile {
    saver: Arc<Mutex<Saver>>,
    later: Option<Timer>,
    /// The file goes before its lock does.
    _lock: Option<(Temporary, File)>,
}

struct Saver {
    file: Destination,
    unsaved: Option<Vec<u8>>,
    saves: usize,
    due: Instant,
    /// Of a save that was put off.
    error: Option<WriteError>,
}

impl ResultFile {
    /// Fails if another run has the file.
    pub fn claim(file: Destination) -> Result<Self, SessionError> {
        let lock = file.real_path().map(|real| lock(real, file.path()));
        let lock = lock.transpose()?.flatten();
        let saver = Saver {
            file,
            unsaved: None,
            saves: 0,
            due: Instant::now(),
            error: None,
        };
        Ok(ResultFile {
            saver: Arc::new(Mutex::new(saver)),
            later: None,
            _lock: lock,
        })
    }

    /// Saves contents that later ones may supersede. A pipe or a device gets only the last.
    pub fn update(&mut self, bytes: Vec<u8>) -> Result<(), WriteError> {
        let mut saver = locked(&self.saver);
        saver.error.take().map_or(Ok(()), Err)?;
        saver.unsaved = Some(bytes);
        if saver.file.real_path().is_none() {
            return Ok(());
        }
        let (pause, shared) = (saver.due - Instant::now(), Arc::clone(&self.saver));
        if pause.is_zero() {
            return saver.save();
        }
        self.later = Some(Timer::after(pause, move || {
            let mut saver = locked(&shared);
            saver.error = saver.save().err().or(saver.error.take());
        }));
        Ok(())
    }

    pub fn finish(&self, bytes: Vec<u8>) -> Result<(), WriteError> {
        let mut saver = locked(&self.saver);
        saver.unsaved = Some(bytes);
        saver.save()
    }
}

impl Drop for ResultFile {
    fn drop(&mut self) {
        // The run is ending with another error already.
        let _ = locked(&self.saver).save();
    }
}

impl Saver {
    fn save(&mut self) -> Result<(), WriteError> {
        let (Some(bytes), started) = (self.unsaved.take(), Instant::now()) else {
            return Ok(());
        };
        self.file.finish(&bytes)?;
        self.saves += 1;
        let pause = match self.saves {
            ..PROMPT_SAVES => Duration::ZERO,
            _ => started.elapsed() * PAUSE_FACTOR,
        };
        self.due = Instant::now() + pause;
        Ok(())
    }
}

/// Refuses an output that another run holds, by the path that was `given`.
pub fn lock(real: &Path, given: &Path) -> Result<Option<(Temporary, File)>, SessionError> {
    match lock_beside(real) {
        Err(TryLockError::WouldBlock) => Err(SessionError::InUse(given.to_owned())),
        // A file system without locks is still usable.
        lock => Ok(lock.ok()),
    }
}

/// The output is replaced at each gain, so the lock is on a hidden file beside it.
fn lock_beside(output: &Path) -> Result<(Temporary, File), TryLockError> {
    let mut name = std::ffi::OsString::from(".");
    name.extend([output.file_name().unwrap_or_default(), ".lock".as_ref()]);
    let path = output.with_file_name(name);
    loop {
        let opened = File::options().create(true).append(true).open(&path);
        let file = opened.map_err(TryLockError::Error)?;
        file.try_lock()?;
        let ours = file.metadata().map_err(TryLockError::Error)?;
        // Its last holder may have removed it since it was opened.
        if fs::metadata(&path).is_ok_and(|now| now.ino() == ours.ino()) {
            return Ok((Temporary::adopt(path), file));
        }
    }
}
