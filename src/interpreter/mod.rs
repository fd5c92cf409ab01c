//! Runs a compute or fragment shader by the specification, and finds undefined behaviour.

mod arithmetic;
mod compute;
mod decode;
mod execution;
mod fault;
mod fragment;
mod images;
mod lockstep;
mod machine;
mod memory;
mod place;
mod pointer;
mod presumption;
mod program;
mod pure;
mod quad;
mod relaxed;
mod scalar;
mod subgroup;
#[cfg(test)]
mod tests;
mod trace;
mod undefined;

pub use arithmetic::from_f64;
pub use execution::{Allowed, Execution, Mismatch};
pub use place::Place;
pub use scalar::Scalar;
pub use trace::{Executed, Trace};
pub use undefined::Undefined;

use std::collections::BTreeSet;

use crate::analysis::Analysis;
use crate::pipeline::Inputs;
use crate::process::Cancel;
use fault::{Halt, MayHalt};
use machine::Machine;
use memory::Memory;
use program::{Program, Stage};
use quad::Derivatives;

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
    /// If not, a rehearsal may stand for the run.
    const LISTENS: bool = true;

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
    const LISTENS: bool = false;

    fn executed(&mut self, _: u32, _: usize, _: &[Scalar]) {}
}

impl Watcher for &Cancel {
    const LISTENS: bool = false;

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

/// The instructions whose results are spoilt by invocations that run later.
#[derive(Clone, Default, PartialEq)]
struct Hindsight {
    /// The marks of atomics.
    contended: u64,
    /// The positions of derivatives.
    divergent: BTreeSet<u32>,
}

/// `None` unless it is a compute shader that can be interpreted.
pub fn workgroup_size(module: &Analysis, inputs: &Inputs) -> Option<[u32; 3]> {
    match decode::decode(module, &*inputs.completed(module).ok()?)
        .ok()?
        .stage
    {
        Stage::Compute(size) => Some(size),
        Stage::Fragment => None,
    }
}

/// Never panics, whatever the module.
pub fn run<W: Watcher>(
    module: &Analysis,
    inputs: &Inputs,
    step_limit: u64,
    watcher: &mut W,
) -> Result<Execution, Stop> {
    let inputs = &*(inputs.completed(module)).map_err(|why| Stop::Unfit(why.to_string()))?;
    let program = decode::decode(module, inputs)?;
    let explain = |halt: Box<Halt>| match *halt {
        Halt::Fault(fault) => fault.explain(module, program.stage, inputs),
        Halt::Stop(stop) => stop,
    };
    let mut hindsight = Hindsight::default();
    if program.uses_atomic_results || program.has_derivatives {
        let deaf = &mut Deaf(watcher);
        let rehearsal =
            execute(&program, inputs, step_limit, deaf, &mut hindsight).map_err(explain)?;
        if !W::LISTENS && hindsight == Hindsight::default() {
            return Ok(rehearsal);
        }
    }
    execute(&program, inputs, step_limit, watcher, &mut hindsight).map_err(explain)
}

fn execute(
    program: &Program,
    inputs: &Inputs,
    step_limit: u64,
    watcher: &mut impl Watcher,
    hindsight: &mut Hindsight,
) -> MayHalt<Execution> {
    let memory = Memory::new(program, inputs, hindsight.contended);
    let mut machine = Machine::new(program, memory, watcher, step_limit);
    let mut derivatives = Derivatives::knowing(hindsight.divergent.clone());
    let mut written = Vec::new();
    match program.stage {
        Stage::Compute(size) => compute::dispatch(&mut machine, size, inputs)?,
        Stage::Fragment => written = fragment::draw(&mut machine, inputs.size, &mut derivatives)?,
    }
    (hindsight.contended, hindsight.divergent) = (machine.memory.contended, derivatives.divergent);
    let reaches = machine.memory.reaches();
    let buffers = machine.memory.finish(&mut written)?;
    let mut execution = Execution::new(
        program,
        buffers,
        written,
        inputs,
        machine.steps,
        machine.is_presumed,
    );
    execution.reaches = reaches;
    Ok(execution)
}
