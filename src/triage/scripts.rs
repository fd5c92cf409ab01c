//! Each reduction's `reproduce.sh`.

use std::path::Path;

use super::record::{Digest, StoredFailure};
use super::store::{self, INPUTS, REDUCED, SCRIPT};
use super::{Triage, TriageError, disk};
use crate::pipeline::archive::extension_for;

/// A module that does not suit the test gets none, and its reduction says why.
pub fn write(
    triage: &Triage,
    digest: Digest,
    words: &[u32],
    failure: &StoredFailure,
) -> Result<(), TriageError> {
    let path = store::reduction_folder(&triage.store.folder, digest).join(SCRIPT);
    let script = || {
        let case = triage.case(words, failure.signature.is_some(), None).ok()?;
        let here = std::env::current_dir().ok()?;
        (case
            .reproducer(Some(INPUTS.as_ref()), extension_for(words) == "foz")
            .script(REDUCED, &here))
        .ok()
    };
    match script() {
        Some(script) if disk::read_if_there(&path)?.as_deref() != Some(script.as_bytes()) => {
            disk::write(&path, script.as_bytes())
        }
        _ => Ok(()),
    }
}

/// Scripts name the test's folder, which may have moved. A run that has strayed from it knows no better.
pub fn renew(triage: &Triage) -> Result<(), TriageError> {
    let record = triage.store.record();
    if !std::env::current_dir().is_ok_and(|here| here == Path::new(&record.test.folder)) {
        return Ok(());
    }
    for (&digest, reduction) in &record.reductions {
        let module = store::reduction_folder(&triage.store.folder, digest).join(REDUCED);
        if let Some(words) = disk::read_words(&module)? {
            write(triage, digest, &words, &reduction.failure)?;
        }
    }
    Ok(())
}
