//! What every step of a triage works with.

use std::sync::Mutex;
use std::time::Duration;

use super::TriageError;
use super::record::{Record, Reduction};
use super::store::Store;
use crate::process::{Cancel, locked};
use crate::session::{Case, Context, Session, SessionError};

pub enum News<'a> {
    Screened {
        done: usize,
        total: usize,
    },
    Grouped(&'a Record),
    /// The tools are not those of the last run, or the folder does not say.
    Rebuilt {
        is_certain: bool,
    },
    /// `total` grows when new failures are met.
    Reducing {
        done: usize,
        total: usize,
        tests: usize,
    },
    Met {
        signature: &'a str,
    },
    Reduced(&'a Reduction),
    /// Every file fails in the same way as a trivial module.
    FailsOnAnything,
    /// A failure that a candidate showed is left out.
    MetTooMany,
    /// The test did not start for so many files. The error is the first's.
    Unstarted {
        files: usize,
        error: &'a TriageError,
    },
}

pub struct Triage<'a> {
    pub store: &'a Store,
    pub session: &'a Session<'a>,
    pub context: &'a Context,
    /// How many files of each bug are reduced.
    pub per_bug: usize,
    pub observe: &'a (dyn Fn(News) + Sync),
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
