//! The failures that a reduction meets beside its own.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::OracleError;
use super::signature::Signature;
use super::tool::{Run, Tool, Trial};

/// More than this are one message with a part that no mask covers.
const MOST: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherFailure {
    pub signature: String,
    /// As in a [`Symptom`](super::Symptom).
    pub names: Vec<String>,
    pub is_signal: bool,
    pub words: Vec<u32>,
}

/// Each signature, with its smallest module until that is taken.
#[derive(Default)]
pub struct Others(Mutex<Vec<(Signature, Option<Vec<u32>>)>>);

impl Others {
    /// Keeps the run's failure, if it has one that could be reduced.
    pub fn meet(&self, tool: &Tool, trial: &Trial, run: &Run) -> Result<(), OracleError> {
        if tool.unstarted(run).is_none()
            && let Some(signature) = tool.identify(trial, run)?
        {
            self.add(signature, trial.words);
        }
        Ok(())
    }

    pub fn add(&self, signature: Signature, words: &[u32]) {
        let mut entries = self.entries();
        let has_room = entries.len() < MOST;
        match entries
            .iter_mut()
            .find(|(known, _)| known.covers(&signature))
        {
            Some((_, Some(kept))) if words.len() < kept.len() => *kept = words.to_vec(),
            None if has_room => entries.push((signature, Some(words.to_vec()))),
            _ => {}
        }
    }

    pub fn take(&self) -> Vec<OtherFailure> {
        let taken = |(signature, words): &mut (Signature, Option<Vec<u32>>)| {
            Some(OtherFailure {
                words: words.take()?,
                signature: signature.to_string(),
                names: signature.symptom().names,
                is_signal: signature.is_signal(),
            })
        };
        self.entries().iter_mut().filter_map(taken).collect()
    }

    pub fn note(&self) -> Option<String> {
        (self.entries().len() == MOST)
            .then(|| format!("only the first {MOST} other failures were kept"))
    }

    fn entries(&self) -> MutexGuard<'_, Vec<(Signature, Option<Vec<u32>>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
