//! Child processes and signals. All platform code lives here.

mod cancel;
mod capture;
mod excerpt;
mod foreground;
mod foreign;
mod janitor;
mod job;
mod keeper;
mod kill;
mod orphans;
mod resources;
mod run;
mod signals;
mod stdout;
mod supervise;
mod temporary;
mod trace;
mod wait;
mod worker;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cancel::Cancel;
pub use foreground::{Foreground, Survivor};
pub use foreign::{exit_at_once, expect_crashes};
pub use janitor::Janitor;
pub use run::{Ending, Finished, Limits, find_program, is_inherited, run};
pub use signals::Interrupts;
pub use stdout::{finish_stdout, take_stdout};
pub use temporary::Temporary;
pub use trace::{Fault, Frame, Site};
pub use worker::{Death, WorkerProcess, WorkerSide};

/// A thread that panics leaves the others to go on and clean up.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
