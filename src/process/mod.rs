//! Child processes and signals. All platform code lives here.

mod cancel;
mod capture;
mod kill;
mod run;
mod signals;
mod worker;

pub use cancel::Cancel;
pub use run::{Ending, Finished, find_program, run};
pub use signals::Interrupts;
pub use worker::{Death, WorkerProcess, WorkerSide};
