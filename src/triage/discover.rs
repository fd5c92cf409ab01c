//! Lists the files under the user's folders.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::{TriageError, at};
use super::shard::Shard;
use super::store::{JOURNAL, PAGE, RECORD};

#[derive(Clone)]
pub struct Found {
    /// The path as it is recorded.
    pub name: String,
    /// Or why it cannot be read.
    pub path: Result<PathBuf, String>,
}

/// In the order of their names, each once. Triage folders below the roots are left out.
pub fn discover(roots: &[PathBuf], shard: Option<Shard>) -> Result<Vec<Found>, TriageError> {
    let mut found = Vec::new();
    for root in roots {
        let root = root.canonicalize().map_err(at(root))?;
        let walk = WalkDir::new(&root).follow_links(true).into_iter();
        for entry in
            walk.filter_entry(|entry| !(entry.file_type().is_dir() && is_triage(entry.path())))
        {
            let (path, fault) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if entry.file_type().is_file() => (entry.into_path(), None),
                // Opening a pipe could wait for ever.
                Ok(entry) => (
                    entry.into_path(),
                    Some("it is not a regular file".to_owned()),
                ),
                Err(error) => {
                    let fault = error.io_error().map_or(
                        "it links to a folder above it".to_owned(),
                        ToString::to_string,
                    );
                    (error.path().unwrap_or(&root).to_owned(), Some(fault))
                }
            };
            let below = path
                .strip_prefix(&root)
                .ok()
                .filter(|below| !below.as_os_str().is_empty());
            let relative = below.or(path.file_name().map(Path::new)).unwrap_or(&path);
            if shard.is_none_or(|shard| shard.takes(relative)) {
                found.push(Found {
                    name: name(&path),
                    path: fault.map_or(Ok(path), Err),
                });
            }
        }
    }
    found.sort_by(|a, b| a.name.cmp(&b.name));
    found.dedup_by(|a, b| a.name == b.name);
    Ok(found)
}

/// A copy may lack the journal, which is mostly empty.
fn is_triage(folder: &Path) -> bool {
    let has = |name| folder.join(name).exists();
    has(RECORD) && (has(JOURNAL) || has(PAGE))
}

/// Bytes that are not UTF-8 become `\xNN`, as does the backslash of a real `\x`, so that any two
/// names stay apart.
fn name(path: &Path) -> String {
    let chunks = path.as_os_str().as_bytes().utf8_chunks();
    chunks
        .map(|chunk| {
            chunk.valid().replace(r"\x", r"\x5cx") + &chunk.invalid().escape_ascii().to_string()
        })
        .collect()
}
