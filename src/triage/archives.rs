//! An archive counts as many files, called `PATH#HASH`: its pipelines for a test that takes
//! those, and otherwise its modules.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::discover::Found;
use super::record::Finding;
use crate::pipeline::archive::{Archive, ArchiveError, ObjectHash};
use crate::process::locked;

/// Keeps the last one open, since its files are read one after another.
#[derive(Default)]
pub struct Archives(Mutex<Option<(PathBuf, Archive)>>);

/// In the order of their names. An archive with nothing to test stays one file.
pub fn expand(found: &[Found], takes_pipelines: bool) -> Vec<Found> {
    let mut all = Vec::new();
    for file in found {
        let path = file.path.as_ref().ok().filter(|path| Archive::is_at(path));
        let hashes = match path.map(|path| Archive::open(path)) {
            Some(Ok(archive)) if takes_pipelines => archive.pipelines(),
            Some(Ok(archive)) => archive.modules(),
            _ => Vec::new(),
        };
        all.extend(hashes.is_empty().then(|| file.clone()));
        all.extend(hashes.iter().map(|hash| Found {
            name: format!("{}#{hash}", file.name),
            path: file.path.clone(),
        }));
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

impl Archives {
    /// The words of the file called `name`, which lies in the archive at `path`.
    pub fn read(
        &self,
        name: &str,
        path: &Path,
        takes_pipelines: bool,
    ) -> Result<Vec<u32>, Box<Finding>> {
        let read = || {
            let mut last = locked(&self.0);
            let archive = match last.take().filter(|(known, _)| known == path) {
                Some((_, archive)) => archive,
                None => Archive::open(path)?,
            };
            let (_, archive) = last.insert((path.to_owned(), archive));
            let hash = name
                .rsplit_once('#')
                .and_then(|(_, hash)| hash.parse::<ObjectHash>().ok());
            hash.map(|hash| match takes_pipelines {
                true => archive.pipeline(hash).map(|pipeline| pipeline.to_archive()),
                false => archive.module(hash),
            })
            .transpose()
        };
        match read() {
            Ok(Some(words)) => Ok(words),
            Ok(None) => Err(Box::new(Finding::NotAModule {
                reason: "it is a Fossilize archive with nothing for this test".to_owned(),
            })),
            Err(ArchiveError::Unhandled(cause)) => Err(Box::new(Finding::Untested {
                reason: format!("unhandled: {cause}"),
            })),
            Err(error) => Err(Box::new(Finding::Unreadable {
                reason: error.to_string(),
            })),
        }
    }
}
