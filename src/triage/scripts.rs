//! Each reduction's `reproduce.sh`.

use std::path::Path;

use super::record::{Digest, Failure};
use super::store::{self, REDUCED, SCRIPT};
use super::{Session, TriageError, disk};

/// A module that does not suit the test gets none, and its reduction says why.
pub fn write(
    session: &Session,
    digest: Digest,
    words: &[u32],
    failure: &Failure,
) -> Result<(), TriageError> {
    let path = store::reduction_folder(&session.store.folder, digest).join(SCRIPT);
    match session.tester.script(words, failure.signature.is_some()) {
        Ok(script) if disk::read_if_there(&path)?.as_deref() != Some(script.as_bytes()) => {
            disk::write(&path, script.as_bytes())
        }
        _ => Ok(()),
    }
}

/// Scripts name the test's folder, which may have moved. A run that has strayed from it knows no better.
pub fn renew(session: &Session) -> Result<(), TriageError> {
    let record = session.store.record();
    if !std::env::current_dir().is_ok_and(|here| here == Path::new(&record.test.folder)) {
        return Ok(());
    }
    for (&digest, reduction) in &record.reductions {
        let module = store::reduction_folder(&session.store.folder, digest).join(REDUCED);
        if let Some(words) = disk::read_words(&module)? {
            write(session, digest, &words, &reduction.failure)?;
        }
    }
    Ok(())
}
