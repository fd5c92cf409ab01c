//! Reads and writes the files of a triage folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::error::{TriageError, at};
use crate::formats::Destination;

/// Contents by name.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, TriageError> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(at(path)),
    }
}

pub fn read_words(path: &Path) -> Result<Option<Vec<u32>>, TriageError> {
    Ok(read_if_there(path)?.map(|bytes| bytemuck::pod_collect_to_vec(&bytes)))
}

/// Atomically. A script becomes executable.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), TriageError> {
    Destination::new(path)?.finish(bytes)?;
    if path.extension().is_some_and(|extension| extension == "sh") {
        let mut permissions = fs::metadata(path).map_err(at(path))?.permissions();
        permissions.set_mode(permissions.mode() | permissions.mode() >> 2 & 0o111);
        // Some file systems have no permissions to set.
        let _ = fs::set_permissions(path, permissions);
    }
    Ok(())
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
