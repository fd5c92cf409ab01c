//! The loop: searches propose candidates, a scheduler has them tested, and the smallest that passes
//! is kept. This file says which search runs when.

mod candidate;
mod choosing;
mod cleaning;
mod composer;
mod constraints;
mod defined;
mod evidence;
mod gate;
mod job;
mod ledger;
mod measure;
mod nearest;
mod replaying;
mod run;
mod scheduler;
#[cfg(test)]
mod simulation;
mod slicing;
mod thinning;
mod traits;
mod validator;
mod window;

pub use constraints::{Constraints, TargetError, find_function};
pub use job::{Job, ReduceError, Settings, Update};
pub use ledger::{PassGain, Progress, Reduced, Size};

use std::sync::Arc;

use crate::ir::Module;
use crate::passes::slice::Slicer;
use crate::passes::{Pass, Step};

use choosing::Choosing;
use cleaning::Cleaning;
use composer::Composer;
use job::Observer;
use replaying::Replaying;
use run::Run;
use scheduler::{Scheduler, Search};
use slicing::Slicing;
use thinning::Thinning;
use window::Window;

/// How many tests in a row a pass that uses the run may lose: while others have much to try, and
/// at the end. Fitted on the faults in `corpus/defined`.
const SHORT_PATIENCE: usize = 6;
const LONG_PATIENCE: usize = 32;

/// Reduces a module that the caller has already found valid and interesting.
///
/// It ends because every accepted candidate is smaller in one strict order, and no candidate is
/// tested twice.
pub fn reduce(input: Module, job: &Job, observe: Observer) -> Result<Reduced, ReduceError> {
    std::thread::scope(|scope| {
        let mut scheduler = Scheduler::new(Run::new(input, job, observe), Window::new(scope, job));
        search(&mut scheduler)?;
        scheduler.run.finish()
    })
}

fn search(scheduler: &mut Scheduler) -> Result<(), ReduceError> {
    let passes = Vec::from_iter(scheduler.run.job.settings.passes.passes());
    while follow_the_run(scheduler, SHORT_PATIENCE)? {}
    if let Some(pass) = passes.iter().find(|pass| matches!(pass.step, Step::Slice)) {
        slice(scheduler, pass)?;
    }
    // A clean-up keeps every value, which few of the composer's edits do.
    if scheduler.run.job.settings.defined.is_some() {
        let mut cleaning = Cleaning::at_once(&passes, cleaning::is_clean_up);
        take_away(scheduler, &mut [&mut cleaning], |_| false)?;
    }

    if compose(scheduler, &passes)? {
        return Ok(());
    }
    scheduler.run.explain(format_args!(
        "too many tests gain nothing for a bug that needs a few things, so it is searched as a quantity"
    ))?;
    let mut thinning = Thinning::new(&passes, &scheduler.run);
    let mut cleaning = Cleaning::new(&passes, &scheduler.run);
    let suits_composer = |run: &Run| composer::suits(&run.best);
    loop {
        take_away(
            scheduler,
            &mut [&mut cleaning, &mut thinning],
            suits_composer,
        )?;
        let is_rewrite = |pass: &Pass| pass.optimiser_flags().is_some();
        scheduler.drive(&mut [&mut Cleaning::at_once(&passes, is_rewrite)])?;
        if suits_composer(&scheduler.run) {
            return compose(scheduler, &passes).map(drop);
        }
        follow_the_run(scheduler, LONG_PATIENCE)?;
        if !thinning.go_on(&scheduler.run) {
            return scheduler.drive(&mut [&mut Composer::for_looks(&passes)]);
        }
    }
}

fn slice(scheduler: &mut Scheduler, pass: &'static Pass) -> Result<(), ReduceError> {
    let policy = scheduler.run.gate.policy.clone();
    loop {
        let base = Arc::clone(&scheduler.run.best.module);
        let slicer = Slicer::new(&base, &policy);
        let mut slicing = Slicing::new(pass, &slicer);
        scheduler.drive(&mut [&mut slicing])?;
        if !slicing.has_leapt() || scheduler.run.best.is_small() {
            return Ok(());
        }
    }
}

/// Gives the composer a turn. Says whether that ends the reduction, as it does unless the composer gives up.
fn compose(scheduler: &mut Scheduler, passes: &[&'static Pass]) -> Result<bool, ReduceError> {
    let mut composer = Composer::new(passes);
    while !scheduler.run.is_stopped() {
        take_away(scheduler, &mut [&mut composer], |_| false)?;
        if composer.is_outmatched(&scheduler.run) && !scheduler.run.is_stopped() {
            return Ok(false);
        }
        if !follow_the_run(scheduler, LONG_PATIENCE)? && !scheduler.run.evidence.reconsider() {
            break;
        }
    }
    Ok(true)
}

/// Drives searches to their end, or until `is_over`. With `--defined`, they pause each time the
/// module has lost a third.
fn take_away(
    scheduler: &mut Scheduler,
    searches: &mut [&mut dyn Search],
    is_over: impl Fn(&Run) -> bool,
) -> Result<(), ReduceError> {
    loop {
        let start = scheduler.run.best.measure.instructions;
        let pauses = |run: &Run| {
            run.job.settings.defined.is_some() && run.best.measure.instructions * 3 < start * 2
        };
        scheduler.drive_until(searches, |run| pauses(run) || is_over(run))?;
        if !pauses(&scheduler.run) {
            return Ok(());
        }
        while follow_the_run(scheduler, SHORT_PATIENCE)? {}
    }
}

/// Gives a turn to the passes that search a defined run in their own way. Says whether any gained.
fn follow_the_run(scheduler: &mut Scheduler, patience: usize) -> Result<bool, ReduceError> {
    let (job, before) = (scheduler.run.job, scheduler.run.best.measure);
    for pass in job.settings.passes.passes() {
        if scheduler.run.is_stopped() {
            break;
        }
        let base = Arc::clone(&scheduler.run.best);
        match pass.step {
            Step::Replay => {
                if let Some(replayer) = replaying::replayer(&scheduler.run, &base) {
                    let mut replaying = Replaying::new(&scheduler.run, pass, &base, &replayer);
                    scheduler.drive(&mut [&mut replaying])?;
                }
            }
            Step::Choice(_) => scheduler.drive(&mut [&mut Choosing::new(pass, patience)])?,
            _ => {}
        }
    }
    Ok(scheduler.run.best.measure < before)
}
