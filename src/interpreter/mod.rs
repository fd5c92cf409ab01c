//! Runs a compute or fragment shader by the specification, and finds undefined behaviour.

mod arithmetic;
mod execution;
mod scalar;
mod trace;
mod undefined;

pub use execution::{Execution, Mismatch, Place};
pub use scalar::Scalar;
pub use trace::{Event, Trace};
pub use undefined::Undefined;

use crate::analysis::Analysis;
use crate::pipeline::Inputs;

/// How many instructions a run may execute, over all its invocations, unless the user says otherwise.
pub const STEP_LIMIT: u64 = 100_000_000;

/// Why a run has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Stop {
    /// The message names the instruction, and the origin of an undefined value.
    #[error("{message}")]
    Undefined { cause: Undefined, message: String },
    #[error("it does not end within {0} steps")]
    Endless(u64),
    #[error("the interpreter does not support {0}")]
    Unsupported(String),
    /// The module is malformed, or the inputs do not fit it.
    #[error("{0}")]
    Unfit(String),
}

/// Follows a run.
pub trait Watcher {
    /// Hears of each instruction in a block, its label and terminator included, once it has run; of a
    /// call, once it has returned. `at` is its position, and invocations count from 0. `value` is
    /// empty if the result is a pointer, or if there is none.
    fn executed(&mut self, invocation: u32, at: usize, value: &[Scalar]);
}

impl Watcher for () {
    fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}
}

/// Never panics, whatever the module.
pub fn run(
    _module: &Analysis,
    _inputs: &Inputs,
    _step_limit: u64,
    _watcher: &mut impl Watcher,
) -> Result<Execution, Stop> {
    Err(Stop::Unsupported("any stage".to_owned()))
}
