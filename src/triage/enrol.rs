//! Puts a module on record as the start of a reduction.

use std::fs;

use super::error::{TriageError, at};
use super::record::{Digest, Failure, File, Reduction, State};
use super::store::{self, Entry, REDUCED};
use super::{Event, Session, assess, groups};
use crate::oracle::{OtherFailure, Slot, Symptom};
use crate::process::Cancel;

pub fn enrol(
    session: &Session,
    words: &[u32],
    file: Option<String>,
    failure: Failure,
) -> Result<(), TriageError> {
    let digest = Digest::of_words(words);
    let folder = store::reduction_folder(&session.store.folder, digest);
    fs::create_dir_all(&folder).map_err(at(&folder))?;
    store::write(&folder.join(REDUCED), bytemuck::cast_slice(words))?;
    let reduction = Reduction {
        file,
        size: failure.size,
        failure,
        state: State::Waiting,
        shape: None,
        tests: 0,
        seconds: 0.0,
    };
    session.store.note(Entry::Reduction(digest, reduction))
}

/// Enrols a failure that a candidate showed, if no bug has its signature.
pub fn meet(
    session: &Session,
    other: OtherFailure,
    parent: &Reduction,
    slot: Slot,
    abort: &Cancel,
) -> Result<(), TriageError> {
    // Without validation a tool can complain in endless ways, and each would meet more.
    if parent.failure.invalid.is_some() && !(other.is_signal && parent.file.is_some()) {
        return Ok(());
    }
    let symptom = Symptom {
        text: other.signature,
        names: other.names,
    };
    let failure = assess::failure(&other.words, Some(symptom));
    let Some(failure) = assess::validate(session, &other.words, failure, Some(slot), abort)? else {
        return Ok(());
    };
    let is_known = {
        let record = session.store.record();
        let of_files = record.files.values().filter_map(File::failure);
        let mut known = of_files.chain(record.reductions.values().map(|each| &each.failure));
        record
            .reductions
            .contains_key(&Digest::of_words(&other.words))
            || known.any(|known| groups::resemble(known, &failure))
    };
    if !is_known {
        (session.observe)(Event::Met {
            signature: failure.signature.as_deref().unwrap_or_default(),
        });
        enrol(session, &other.words, None, failure)?;
    }
    Ok(())
}
