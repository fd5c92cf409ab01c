//! Child processes and signals. All platform code lives here.

mod cancel;
mod capture;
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

pub use cancel::Cancel;
pub use foreign::{exit_at_once, expect_crashes};
pub use janitor::Janitor;
pub use run::{Ending, Finished, Limits, find_program, run};
pub use signals::Interrupts;
pub use stdout::{finish_stdout, take_stdout};
pub use temporary::Temporary;
pub use trace::Fault;
pub use worker::{Death, WorkerProcess, WorkerSide};
