//! Reads and writes the files of a triage folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use super::error::{TriageError, at};
use crate::formats::{Destination, Readers};

/// Contents by name.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, TriageError> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(at(path)),
    }
}

/// A file that a power cut has left empty counts as gone.
pub fn has_contents(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() > 0)
}

pub fn read_words(path: &Path) -> Result<Option<Vec<u32>>, TriageError> {
    let bytes = read_if_there(path)?.filter(|bytes| !bytes.is_empty());
    Ok(bytes.map(|bytes| bytemuck::pod_collect_to_vec(&bytes)))
}

/// Atomically, and with no wait for the disk: for what the next run would make again.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), TriageError> {
    Ok(destination(path)?.sketch(bytes)?)
}

/// So that it survives a power cut.
pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<(), TriageError> {
    Ok(destination(path)?.finish(bytes)?)
}

/// A file is as private as its folder, and a script is executable.
fn destination(path: &Path) -> Result<Destination, TriageError> {
    let file = Destination::new(path)?.for_readers(readers_above(path));
    let is_script = path.extension().is_some_and(|extension| extension == "sh");
    Ok(if is_script { file.executable() } else { file })
}

pub fn create_folder(path: &Path) -> Result<(), TriageError> {
    let mode = readers_above(path).limit(0o777);
    (fs::DirBuilder::new()
        .recursive(true)
        .mode(mode)
        .create(path))
    .map_err(at(path))
}

fn readers_above(path: &Path) -> Readers {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
    folder.map_or(Readers::ANYONE, Readers::within)
}

/// Makes a triage folder as private as something that is to go into it.
pub fn restrict(triage: &Path, readers: Readers) {
    if Readers::within(triage) & readers != Readers::within(triage) {
        let entries = walkdir::WalkDir::new(triage).into_iter().flatten();
        (entries.filter(|entry| entry.depth() == 0 || !entry.path_is_symlink()))
            .for_each(|entry| readers.enforce(entry.path()));
    }
}

pub fn remove_if_there(path: &Path) -> Result<(), TriageError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(at(path)),
    }
}

/// The names of a folder's files, but for hidden ones.
pub fn files_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| !name.starts_with('.'))
        .collect()
}

pub fn read_files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Files, TriageError> {
    let mut files = Files::new();
    for name in files_in(folder).into_iter().filter(|name| is_wanted(name)) {
        files.extend(read_if_there(&folder.join(&name))?.map(|bytes| (name, bytes)));
    }
    Ok(files)
}
