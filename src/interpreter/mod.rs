//! Runs a compute or fragment shader by the specification, and finds undefined behaviour.

mod arithmetic;
mod compute;
mod decode;
mod execution;
mod fault;
mod fragment;
mod machine;
mod memory;
mod pointer;
mod program;
mod pure;
mod quad;
mod relaxed;
mod scalar;
#[cfg(test)]
mod tests;
mod trace;
mod undefined;

pub use execution::{Execution, Mismatch, Place};
pub use scalar::Scalar;
pub use trace::{Executed, Trace};
pub use undefined::Undefined;

use crate::analysis::Analysis;
use crate::pipeline::Inputs;
use crate::process::Cancel;
use fault::{Halt, MayHalt};
use machine::Machine;
use memory::Memory;
use program::{Program, Stage};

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
    /// The watcher gave up. This says nothing about the module.
    #[error("interrupted")]
    Interrupted,
}

/// Follows a run.
pub trait Watcher {
    /// Hears of each instruction in a block, its label and terminator included, once it has run; of a
    /// call, once it has returned; of a parameter that is no pointer, after the first label.
    /// `at` is its position, and invocations count from 0. `value` is
    /// empty if the result is a pointer, or if there is none.
    fn executed(&mut self, invocation: u32, at: usize, value: &[Scalar]);

    /// Is asked now and then whether the run should end with [`Stop::Interrupted`].
    fn gives_up(&self) -> bool {
        false
    }
}

impl Watcher for () {
    fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}
}

impl Watcher for &Cancel {
    fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}

    fn gives_up(&self) -> bool {
        self.is_cancelled()
    }
}

/// Hears nothing of a run, but may still end it.
struct Deaf<'a, W>(&'a W);

impl<W: Watcher> Watcher for Deaf<'_, W> {
    fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}

    fn gives_up(&self) -> bool {
        self.0.gives_up()
    }
}

/// Never panics, whatever the module.
pub fn run(
    module: &Analysis,
    inputs: &Inputs,
    step_limit: u64,
    watcher: &mut impl Watcher,
) -> Result<Execution, Stop> {
    let program = decode::decode(module, inputs)?;
    let explain = |halt: Box<Halt>| match *halt {
        Halt::Fault(fault) => fault.explain(module, program.stage, inputs),
        Halt::Stop(stop) => stop,
    };
    // What an atomic returns also depends on invocations that run later, so a rehearsal finds them.
    let mut contended = 0;
    if program.uses_atomic_results {
        let deaf = &mut Deaf(watcher);
        (_, contended) = execute(&program, inputs, step_limit, deaf, 0).map_err(explain)?;
    }
    let (execution, _) =
        execute(&program, inputs, step_limit, watcher, contended).map_err(explain)?;
    Ok(execution)
}

/// Takes and returns the marks of the atomics whose results depend on the order of invocations.
fn execute(
    program: &Program,
    inputs: &Inputs,
    step_limit: u64,
    watcher: &mut impl Watcher,
    contended: u64,
) -> MayHalt<(Execution, u64)> {
    let mut machine = Machine {
        program,
        memory: Memory::new(program, inputs, contended),
        watcher,
        steps: 0,
        checkpoint: 0,
        step_limit,
    };
    let mut written = Vec::new();
    match program.stage {
        Stage::Compute(size) => compute::dispatch(&mut machine, size, inputs.groups)?,
        Stage::Fragment => written = fragment::draw(&mut machine, inputs.size)?,
    }
    let contended = machine.memory.contended;
    let buffers = machine.memory.finish(&mut written)?;
    let execution = Execution::new(buffers, written, inputs.size, machine.steps);
    Ok((execution, contended))
}
