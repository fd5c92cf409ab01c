//! What every step of a triage works with.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::TriageError;
use super::store::Store;
use crate::process::{Cancel, locked};
use crate::session::{Case, Context, Event, Session, SessionError};

const LONGEST_SIGNATURE: usize = 160;

pub struct Triage<'a> {
    pub store: &'a Store,
    pub session: &'a Session<'a>,
    pub context: &'a Context,
    /// How many files of each bug are reduced.
    pub per_bug: usize,
    pub observe: &'a (dyn Fn(Event) + Sync),
}

impl<'a> Triage<'a> {
    /// With `seeks_crash`, a test that gives no signature makes way for one that does. An error says why
    /// the module does not suit the test.
    pub(super) fn case(
        &self,
        words: &[u32],
        seeks_crash: bool,
        limit: Option<Duration>,
    ) -> Result<Case<'a>, SessionError> {
        let test = &self.session.request.test;
        let test = if seeks_crash {
            test.for_crashes()
        } else {
            test.clone()
        };
        Case::new(self.session, test, words, limit)
    }

    pub(super) fn note(&self, text: &str) {
        (self.observe)(Event::Note(text));
    }

    /// Shares out the indices below `count`. Each thread has a `work` of its own.
    pub(super) fn test_each<W: FnMut(usize, &Cancel) -> Result<(), TriageError>>(
        &self,
        count: usize,
        per_slot: usize,
        new_work: impl Fn() -> W + Sync,
    ) -> Result<(), TriageError> {
        let next = AtomicUsize::new(0);
        self.on_threads(per_slot, |stop| {
            let mut work = new_work();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count || stop.is_cancelled() {
                    return Ok(());
                }
                (self.observe)(Event::Status(&format!("tested {index} of {count}")));
                work(index, stop)?;
            }
        })
    }

    /// Runs `work` on so many threads for each slot. The first error cancels the others.
    pub(super) fn on_threads(
        &self,
        per_slot: usize,
        work: impl Fn(&Cancel) -> Result<(), TriageError> + Sync,
    ) -> Result<(), TriageError> {
        let (stop, failure) = (self.context.abort.child(), Mutex::new(None));
        std::thread::scope(|scope| {
            for _ in 0..self.session.pool.jobs() * per_slot {
                scope.spawn(|| {
                    if let Err(error) = work(&stop) {
                        locked(&failure).get_or_insert(error);
                        stop.cancel();
                    }
                });
            }
        });
        locked(&failure).take().map_or(Ok(()), Err)
    }
}

/// One line of bounded length.
pub fn short(text: &str) -> String {
    let mut shown: String = text.chars().take(LONGEST_SIGNATURE).collect();
    shown.extend((shown.len() < text.len()).then_some('…'));
    shown.replace('\n', "\\n")
}
