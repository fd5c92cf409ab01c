//! Makes the most of a folder that was copied without `reductions/`.

use std::path::{Path, PathBuf};

use super::record::{Digest, Record};
use super::store::{self, INPUTS, REDUCED, REPORT, SCRIPT, START, Store, VERDICTS};
use super::{TriageError, disk};

/// Where a reduction's files are: in its own folder, or else in that of the bug whose best it is.
pub fn source(triage: &Path, record: &Record, digest: Digest) -> Option<PathBuf> {
    let own = store::reduction_folder(triage, digest);
    if own.join(REDUCED).exists() {
        return Some(own);
    }
    let bug = (record.bugs.iter()).find(|bug| bug.reductions.first() == Some(&digest))?;
    let published = store::bug_folder(triage, bug);
    let bytes = published.join(REDUCED).metadata().ok()?.len();
    (bytes == record.best(bug)?.size.bytes as u64).then_some(published)
}

/// Gives a reduction of `triage` the files from a [`source`].
pub fn adopt(from: &Path, triage: &Path, digest: Digest) -> Result<(), TriageError> {
    let (to, names) = (
        store::reduction_folder(triage, digest),
        [REPORT, SCRIPT, INPUTS, START, VERDICTS],
    );
    for name in disk::files_in(&to).iter().filter(|name| *name != REDUCED) {
        disk::remove_if_there(&to.join(name))?;
    }
    disk::copy_files(from, &to, |name| {
        names.contains(&name) || name.ends_with(".png")
    })?;
    // Last, since it marks the folder as whole.
    disk::copy_files(from, &to, |name| name == REDUCED)
}

/// Restores what the bugs' folders have, and gives the reductions that are lost.
pub fn restore(store: &Store) -> Result<Vec<Digest>, TriageError> {
    let (record, mut lost) = (store.record(), Vec::new());
    for &digest in record.reductions.keys() {
        match source(&store.folder, &record, digest) {
            Some(from) if from == store::reduction_folder(&store.folder, digest) => {}
            Some(from) => adopt(&from, &store.folder, digest)?,
            None => lost.push(digest),
        }
    }
    Ok(lost)
}
