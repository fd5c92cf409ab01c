//! Writes the archive and the journal. Whatever goes wrong stops the recording, and not the program.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::append::{self, SharedArchive};
use crate::description::{ArchiveWriter, Pipeline};
use crate::journal::{self, DeviceName, Note, Object};

struct Recorder {
    folder: PathBuf,
    is_stopped: AtomicBool,
    archive: Mutex<(ArchiveWriter, SharedArchive)>,
    told: Mutex<HashSet<String>>,
}

static RECORDER: LazyLock<Option<Recorder>> = LazyLock::new(|| {
    let archive = SharedArchive::new(std::env::var_os(journal::ARCHIVE_VARIABLE)?.into());
    let mut writer = ArchiveWriter::new();
    // The command has written the file's header.
    writer.take();
    // The library has its own copy of the hook, so that of a Rust program stays.
    panic::set_hook(Box::new(|fault| stop(&format!("the layer {fault}"))));
    Some(Recorder {
        folder: std::env::var_os(journal::FOLDER_VARIABLE)?.into(),
        is_stopped: AtomicBool::new(false),
        archive: Mutex::new((writer, archive)),
        told: Mutex::default(),
    })
});

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does some of the recording, unless that has stopped.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    let is_stopped = RECORDER.as_ref()?.is_stopped.load(Ordering::Relaxed);
    (!is_stopped).then(|| panic::catch_unwind(AssertUnwindSafe(work)).ok())?
}

fn stop(cause: &str) {
    let Some(recorder) = &*RECORDER else { return };
    let cause = &cause.as_bytes()[..cause.len().min(journal::STOP_BYTES)];
    let is_first = !recorder.is_stopped.swap(true, Ordering::Relaxed);
    if is_first && append::check_size_limit(cause.len() as u64).is_ok() {
        let path = recorder.folder.join(journal::STOP_FILE);
        let _ = (File::options().write(true).open(path)).and_then(|it| it.write_all_at(cause, 0));
    }
}

/// Puts a pipeline, or the module in its place, on disk.
pub fn start(pipeline: &Pipeline, device: &DeviceName) -> Option<Object> {
    let mut guard = locked(&RECORDER.as_ref()?.archive);
    let (writer, archive) = &mut *guard;
    let enabled = pipeline.enabled.as_deref();
    let application = writer.application(&pipeline.application, &pipeline.features, enabled);
    let hash = writer.object(&pipeline.info);
    if let Err(cause) = archive.append(&writer.take()) {
        stop(&format!("cannot write the archive: {cause}"));
        return None;
    }
    drop(guard);
    let object = match pipeline.info.is("VkShaderModuleCreateInfo") {
        true => Object::Module(hash),
        false => Object::Pipeline(hash),
    };
    tell(&Note::Started(object, application, device.clone()));
    Some(object)
}

/// Also after a stop, so that what has started is seen to end.
pub fn tell(note: &Note) {
    let Some(recorder) = &*RECORDER else { return };
    let line = note.to_string().replace('\n', " ") + "\n";
    let path = recorder.folder.join(journal::JOURNAL_FILE);
    let file = File::options().append(true).open(path);
    match file.and_then(|file| append::append(&file, line.as_bytes())) {
        // A process that outlives the command still has the archive.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        Err(cause) => stop(&format!("cannot write a temporary file: {cause}")),
        Ok(()) => {}
    }
}

pub fn unknown(name: String) {
    if (RECORDER.as_ref()).is_some_and(|it| locked(&it.told).insert(name.clone())) {
        tell(&Note::Unknown(name));
    }
}
