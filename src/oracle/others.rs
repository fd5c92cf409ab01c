//! The failures that a reduction meets beside its own.

use std::sync::Mutex;

use super::signature::{Signature, Symptom};
use crate::process::locked;

/// More than this are one message with a part that no mask covers.
const MOST: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OtherFailure {
    pub symptom: Symptom,
    pub is_signal: bool,
    pub words: Vec<u32>,
}

/// Each signature, with its smallest module until that is taken.
#[derive(Default)]
pub struct Others(Mutex<Vec<(Signature, Option<Vec<u32>>)>>);

impl Others {
    pub fn add(&self, signature: Signature, words: &[u32]) {
        let mut entries = locked(&self.0);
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
                symptom: signature.symptom(),
                is_signal: signature.is_signal(),
            })
        };
        locked(&self.0).iter_mut().filter_map(taken).collect()
    }

    pub fn note(&self) -> Option<String> {
        (locked(&self.0).len() == MOST)
            .then(|| format!("only the first {MOST} other failures were kept"))
    }
}
