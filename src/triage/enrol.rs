//! Puts a module on record as the start of a reduction.

use super::error::TriageError;
use super::record::{Digest, File, Reduction, State, StoredFailure};
use super::store::{self, Entry, REDUCED};
use super::{Triage, assess, disk, groups, short};
use crate::oracle::{OtherFailure, Slot};
use crate::process::Cancel;
use crate::session::Event;

/// If messages have a part that no mask covers, each reduction meets many more, without end.
const MOST_MET: usize = 50;
const MORE_MET_PER_FILE: usize = 2;

pub fn enrol(
    triage: &Triage,
    words: &[u32],
    file: Option<String>,
    failure: StoredFailure,
) -> Result<(), TriageError> {
    let digest = Digest::of_words(words);
    let folder = store::reduction_folder(&triage.store.folder, digest);
    disk::create_folder(&folder)?;
    disk::write(&folder.join(REDUCED), bytemuck::cast_slice(words))?;
    let reduction = Reduction {
        file,
        size: failure.size,
        failure,
        state: State::Waiting,
        doubtful: false,
        shape: None,
        result: None,
        tests: 0,
        seconds: 0.0,
    };
    triage.store.note(Entry::Reduction(digest, reduction))
}

/// Enrols a failure that a candidate showed, if no bug has its signature.
pub fn meet(
    triage: &Triage,
    other: OtherFailure,
    parent: &Reduction,
    slot: Slot,
    abort: &Cancel,
) -> Result<(), TriageError> {
    // Without validation a tool can complain in endless ways, and each would meet more.
    if parent.failure.invalid.is_some() && !(other.is_signal && parent.file.is_some()) {
        return Ok(());
    }
    let failure = assess::failure(&other.words, Some(other.symptom));
    let Some(failure) = assess::validate(triage, &other.words, failure, Some(slot), abort)? else {
        return Ok(());
    };
    let record = triage.store.record();
    let of_files = record.files.values().filter_map(File::failure);
    let mut known = of_files.chain(record.reductions.values().map(|each| &each.failure));
    if record
        .reductions
        .contains_key(&Digest::of_words(&other.words))
        || known.any(|known| groups::resemble(known, &failure))
    {
        return Ok(());
    }
    let met = record
        .reductions
        .values()
        .filter(|each| each.file.is_none())
        .count();
    let has_room = met < MOST_MET + MORE_MET_PER_FILE * (record.reductions.len() - met);
    drop(record);
    if !has_room {
        (triage.observe)(Event::Warning(
            "candidates fail in too many ways to follow; if the messages vary in some part, give --expect",
        ));
        return Ok(());
    }
    let signature = short(failure.signature.as_deref().unwrap_or_default());
    triage.note(&format!("Met a new failure: {signature}"));
    enrol(triage, &other.words, None, failure)
}
