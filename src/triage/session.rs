//! What every step of a triage works with.

use std::sync::Mutex;
use std::time::Duration;

use super::TriageError;
use super::record::{Record, Reduction};
use super::store::Store;
use crate::khronos::Tools;
use crate::oracle::{Insistent, Oracle, Pool};
use crate::pipeline::Inputs;
use crate::process::Cancel;
use crate::reducer::Settings;
use crate::start::Validation;

/// Turns the user's flags into what one module needs. An error says why the module does not suit them.
pub trait Tester: Sync {
    /// With `seeks_crash`, a test that gives no signature makes way for one that does. `limit` is for a
    /// test that has no time limit of its own.
    fn judge(
        &self,
        words: &[u32],
        seeks_crash: bool,
        limit: Option<Duration>,
    ) -> Result<Judge, String>;

    fn plan(&self, words: &[u32], seeks_crash: bool) -> Result<Plan, String>;

    /// A script that shows the bug in the `reduced.spv` beside it, from any folder.
    fn script(&self, words: &[u32], seeks_crash: bool) -> Result<String, String>;

    fn validation(&self, words: &[u32]) -> Validation;

    /// Validates in place of the built-in validator.
    fn validator(&self) -> Option<&dyn Oracle>;
}

pub struct Judge {
    pub oracle: Insistent<'static>,
    /// What the module must be defined on.
    pub defined: Option<Inputs>,
}

/// How to reduce a module, and what to say about it.
pub struct Plan {
    pub settings: Settings,
    pub command: String,
    /// Shell lines that show the bug in `reduced.spv`, from its folder.
    pub reproduce: String,
    /// A line for each tool or device under test.
    pub versions: Vec<String>,
}

pub struct Limits {
    /// How many files of each bug are reduced.
    pub per_bug: usize,
    /// How many more chances a file has to fail.
    pub retries: usize,
    /// For one reduction in one run.
    pub time: Duration,
}

pub enum Event<'a> {
    Screened {
        done: usize,
        total: usize,
    },
    Grouped(&'a Record),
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

pub struct Session<'a> {
    pub store: &'a Store,
    pub tester: &'a dyn Tester,
    pub pool: &'a Pool,
    pub tools: &'a Tools,
    /// These go on working after `abort`.
    pub saving_tools: &'a Tools,
    pub abort: &'a Cancel,
    pub limits: Limits,
    pub observe: &'a (dyn Fn(Event) + Sync),
}

impl Session<'_> {
    /// Runs `work` on so many threads for each slot. The first error cancels the others.
    pub(super) fn on_threads(
        &self,
        per_slot: usize,
        work: impl Fn(&Cancel) -> Result<(), TriageError> + Sync,
    ) -> Result<(), TriageError> {
        let (stop, failure) = (self.abort.child(), Mutex::new(None));
        std::thread::scope(|scope| {
            for _ in 0..self.pool.jobs() * per_slot {
                scope.spawn(|| {
                    if let Err(error) = work(&stop) {
                        super::store::locked(&failure).get_or_insert(error);
                        stop.cancel();
                    }
                });
            }
        });
        super::store::locked(&failure).take().map_or(Ok(()), Err)
    }
}
