//! The loop: propose candidates, test them, keep the best, until nothing helps.

mod candidate;
mod choosing;
mod composer;
mod constraints;
mod defined;
mod gate;
mod ledger;
mod measure;
mod nearest;
mod replaying;
mod round;
mod run;
mod slicing;
mod traits;
mod validator;

pub use constraints::{Constraints, TargetError, find_function};
pub use ledger::{PassGain, Progress, Reduced, Size};

use crate::ir::Module;
use crate::khronos::{ToolError, Tools};
use crate::oracle::{Oracle, OracleError, Pool};
use crate::passes::{Selection, Step};
use crate::pipeline::Inputs;
use crate::process::Cancel;
use crate::rules::Standard;

use composer::Composer;
use run::Run;

/// How many tests in a row a pass that uses the run may lose: while others have much to try, and
/// at the end.
const SHORT_PATIENCE: usize = 6;
const LONG_PATIENCE: usize = 32;

#[derive(Default, Clone)]
pub struct Settings {
    /// What candidates are validated by. Without it, nothing is validated.
    pub standard: Option<Standard>,
    pub passes: Selection,
    pub constraints: Constraints,
    /// How many candidates may be tested.
    pub step_limit: Option<usize>,
    /// How many tests it runs at once, if not as many as the pool has slots.
    pub width: Option<usize>,
    /// Fail if a pass that promises valid modules makes an invalid one.
    pub fail_on_invalid: bool,
    /// Candidates must run defined and to their end on these inputs, as the input does.
    pub defined: Option<Inputs>,
}

pub struct Job<'a> {
    pub tools: &'a Tools,
    pub oracle: &'a dyn Oracle,
    /// Validates in place of the built-in validator.
    pub validator: Option<&'a dyn Oracle>,
    pub pool: &'a Pool,
    /// Ends the reduction early, with the best module so far.
    pub stop: Cancel,
    pub settings: Settings,
}

pub enum Update<'a> {
    /// A smaller module has passed the test.
    Best {
        words: &'a [u32],
        progress: &'a Progress,
    },
    /// A round of tests is about to start.
    Round(&'a Progress),
}

#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error(transparent)]
    Observer(#[from] std::io::Error),
    #[error(transparent)]
    Validator(ToolError),
    #[error("the pass {pass} made an invalid module: {message}")]
    Invalid { pass: &'static str, message: String },
}

type Observer<'a> = &'a mut dyn FnMut(Update) -> std::io::Result<()>;

/// Reduces a module that the caller has already found valid and interesting.
///
/// It ends because every accepted candidate is smaller in one strict order, and between two of
/// them no candidate is tested twice.
pub fn reduce(input: Module, job: &Job, observe: Observer) -> Result<Reduced, ReduceError> {
    let mut run = Run::new(input, job, observe);
    while follow_the_run(&mut run, SHORT_PATIENCE)? {}
    if let Some(pass) = job
        .settings
        .passes
        .passes()
        .find(|pass| matches!(pass.step, Step::Slice))
    {
        slicing::slice(&mut run, pass)?;
    }
    let mut composer = Composer::new(job.settings.passes.passes());
    let mut followed_at = run.best.measure.instructions;
    while !run.is_stopped() {
        if run.best.measure.instructions * 3 < followed_at * 2 {
            while follow_the_run(&mut run, SHORT_PATIENCE)? {}
            followed_at = run.best.measure.instructions;
        }
        let beliefs = run.beliefs().clone();
        let candidates = composer.next_round(&run, beliefs);
        if candidates.is_empty() {
            if follow_the_run(&mut run, LONG_PATIENCE)? || run.reconsider() {
                continue;
            }
            break;
        }
        run.test(&candidates, |passed, other| {
            candidates[passed].supersedes(&candidates[other])
        })?;
    }
    run.finish()
}

/// Gives a turn to the passes that search a defined run in their own way. Says whether any gained.
fn follow_the_run(run: &mut Run, patience: usize) -> Result<bool, ReduceError> {
    let (job, before) = (run.job, run.best.measure);
    for pass in job.settings.passes.passes() {
        match pass.step {
            Step::Replay => replaying::replay(run, pass)?,
            Step::Choice(_) => choosing::choose(run, pass, patience)?,
            _ => {}
        }
    }
    Ok(run.best.measure < before)
}
