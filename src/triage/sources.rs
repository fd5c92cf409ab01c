//! Where the modules on record are today.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::Found;
use super::record::{Digest, File, Record};

/// A file that holds a failing module.
pub struct Source {
    pub name: String,
    pub path: PathBuf,
}

pub type Sources = FxHashMap<Digest, Source>;

fn lookup<'a>(found: &'a [Found], name: &str) -> Option<&'a Found> {
    let index = found.binary_search_by(|found| found.name.as_str().cmp(name));
    index.ok().map(|index| &found[index])
}

/// One for each module that is left. What this run has read is preferred to an earlier run's file,
/// which may have changed.
pub fn sources(record: &Record, found: &[Found]) -> Sources {
    let source = |name: &String, path: &Path| {
        let file = record
            .files
            .get(name)
            .filter(|file| file.failure().is_some())?;
        let (name, path) = (name.clone(), path.to_owned());
        Some((file.digest?, Source { name, path }))
    };
    let read = (found.iter()).filter_map(|found| source(&found.name, found.path.as_ref().ok()?));
    let earlier = (record.files.keys())
        .filter(|name| lookup(found, name).is_none())
        .filter_map(|name| source(name, Path::new(name)))
        .filter(|(_, source)| source.path.is_file());
    let mut sources = Sources::default();
    for (digest, source) in read.chain(earlier) {
        sources.entry(digest).or_insert(source);
    }
    sources
}

/// Drops the old paths of files that have moved, which would count twice.
pub fn forget_moved(record: &mut Record, found: &[Found]) {
    let identity = |name: &str, file: &File| {
        (
            Path::new(name).file_name().map(ToOwned::to_owned),
            file.digest,
        )
    };
    let present: FxHashSet<_> = (found.iter())
        .filter_map(|found| Some(identity(&found.name, record.files.get(&found.name)?)))
        .collect();
    record.files.retain(|name, file| {
        lookup(found, name).is_some()
            || !present.contains(&identity(name, file))
            || Path::new(name).exists()
    });
    (record.outdated).retain(|name| record.files.contains_key(name));
}
