//! The oracle that asks for a command to be still running after a given time.

use std::slice;
use std::time::Duration;

use spirv::Op;

use super::runner::{Manner, RunOptions};
use super::tool::{Outcome, Tool};
use super::{Oracle, OracleError, Screening, Slot};
use crate::analysis::Analysis;
use crate::interpreter::{self, STEP_LIMIT, Stop};
use crate::ir::{Module, raw_instructions};
use crate::pipeline::Inputs;
use crate::pipeline::archive::modules_in;
use crate::process::Cancel;

/// A candidate must run for half as long as the input did, up to this many times the user's limit.
/// A reduction would otherwise end on the module that only just reaches that limit.
const MOST_MARGIN: u32 = 2;

/// A candidate is endless after this many times the input's steps, and a few more.
const STEP_FACTOR: u64 = 10;
const SPARE_STEPS: u64 = 10_000;
/// Stands for the steps of an input that the interpreter cannot follow to its end.
const ASSUMED_STEPS: u64 = 100_000;

pub struct Hang {
    tool: Tool,
    after: Duration,
    signature: String,
    /// There is none before calibration, nor if the input is endless itself.
    step_limit: Option<u64>,
}

impl Hang {
    /// `tool` is made from the options, once `after` has replaced their time limit.
    pub fn new(
        tool: impl FnOnce(RunOptions) -> Result<Tool, OracleError>,
        after: Duration,
        mut options: RunOptions,
    ) -> Result<Self, OracleError> {
        options.timeout = Some(after);
        Ok(Hang {
            after,
            step_limit: None,
            tool: tool(options)?,
            signature: format!("still running after {} s", after.as_secs_f64()),
        })
    }
}

/// How many steps the module takes in the interpreter, or the stage of a pipeline that takes most.
fn steps(words: &[u32], limit: u64, mut cancel: &Cancel) -> Result<u64, Stop> {
    let run = |words: &[u32]| {
        let module = Module::from_words(words).map_err(|error| Stop::Unfit(error.to_string()))?;
        let run = interpreter::run(
            &Analysis::new(module),
            &Inputs::default(),
            limit,
            &mut cancel,
        );
        run.map(|execution| execution.steps)
    };
    let rank = |steps: &Result<u64, Stop>| {
        (
            matches!(steps, Err(Stop::Endless(_))),
            steps.as_ref().ok().copied(),
        )
    };
    let modules = modules_in(words);
    modules
        .iter()
        .map(|it| &**it)
        .map(run)
        .max_by_key(rank)
        .unwrap_or(Ok(0))
}

fn is_endless(words: &[u32], limit: u64, cancel: &Cancel) -> bool {
    let modules = modules_in(words);
    let has_loop =
        |words| raw_instructions(words).any(|each| each[0] as u16 == Op::LoopMerge as u16);
    modules.iter().map(|it| &**it).any(has_loop)
        && matches!(steps(words, limit, cancel), Err(Stop::Endless(_)))
}

impl Oracle for Hang {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        if (self.step_limit).is_some_and(|limit| is_endless(words, limit, cancel)) {
            return Ok(Screening::FailsOtherwise("it has an endless loop"));
        }
        (self.tool).screen((words, slot, cancel), Manner::Plain, |trial, run| {
            self.tool.meet(trial, &run)?;
            Ok(match run.outcome {
                Outcome::TimedOut => {
                    self.tool.keep(words, || run.output());
                    Screening::Fails(None)
                }
                Outcome::Succeeded => Screening::Passes("the command succeeds"),
                _ => Screening::FailsOtherwise("the command fails, but does not hang"),
            })
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        self.tool.runner.options.timeout = Some(self.after.saturating_mul(2 * MOST_MARGIN));
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        self.tool.runner.options.timeout =
            Some((run.elapsed / 2).clamp(self.after, self.after.saturating_mul(MOST_MARGIN)));
        if run.elapsed < self.after && !cancel.is_cancelled() {
            let wanted = format!("but it must be {}", self.signature);
            return Err(self.tool.refusal("the command", &run, &wanted));
        }
        self.tool.keep(input, || run.output());
        self.step_limit = match steps(input, STEP_LIMIT, cancel) {
            Err(Stop::Endless(_)) => None,
            steps => Some(steps.unwrap_or(ASSUMED_STEPS) * STEP_FACTOR + SPARE_STEPS),
        };
        Ok(())
    }

    fn tool_mut(&mut self) -> Option<&mut Tool> {
        Some(&mut self.tool)
    }

    fn tools(&self) -> &[Tool] {
        slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        Some(self.signature.clone())
    }
}
