//! Runs the search until it ends on a module that is confirmed, and takes it back where it went astray.

use std::io;

use super::confidence::Confidence;
use super::inquiry::{Change, Inquiry};
use super::wary::Wary;
use crate::ir::Module;
use crate::process::Cancel;
use crate::reducer::{self, Job, ReduceError, Reduced, Settings, Size, Update};

/// A test that has misled the search so often will go on doing so.
const MOST_RETREATS: i32 = 20;

/// Reduces the best module of `wary`, which is the job's oracle, and adds the figures of an `earlier` search.
/// Only `abort` does without the confirmation.
pub fn reduce(
    wary: &Wary,
    job: &Job,
    abort: &Cancel,
    mut earlier: Option<Reduced>,
    observe: &mut dyn FnMut(Change) -> io::Result<()>,
) -> Result<(Reduced, Confidence), ReduceError> {
    let inquiry = Inquiry {
        wary,
        pool: job.pool,
        stop: &job.stop,
        abort,
    };
    let best = || {
        let words = wary.state().history.best().words;
        let mut module = Module::from_words(&words).expect("it was a module");
        job.tools.explain(&mut module);
        module
    };
    loop {
        let is_surprised = std::mem::take(&mut wary.state().is_surprised);
        let has_moved = is_surprised && inquiry.retreat(observe)?;
        let start = best();
        let mut state = wary.state();
        if has_moved || state.sizes.is_empty() {
            let tests = state.tests;
            state.sizes.push((tests, Size::of(&start)));
        }
        drop(state);
        let mut reduced = search(start, wary, job, observe)?;
        if let Some(earlier) = earlier {
            follow(&mut reduced, earlier);
        }
        let last = wary.state().history.last_index();
        let is_surprised = wary.state().is_surprised;
        // The input has nothing to lose, and no time is left for it.
        let is_confirmed =
            last == 0 && job.stop.is_cancelled() || !is_surprised && inquiry.confirm(last)?;
        if is_confirmed && reduced.is_trivial {
            inquiry.refuse_eager_test(observe)?;
        }
        let mut state = wary.state();
        if is_confirmed || abort.is_cancelled() {
            (reduced.tests, reduced.timeouts) = (state.tests, state.timeouts);
            reduced.stopped |= !is_confirmed;
            reduced.history.clone_from(&state.sizes);
            let confidence = Confidence {
                is_confirmed: !abort.is_cancelled(),
                is_flaky: state.odds.is_flaky,
                with_bug: state.odds.with_bug,
                without_bug: state.odds.without_bug,
                abandoned: state.abandoned,
            };
            return Ok((reduced, confidence));
        }
        state.is_surprised = true;
        earlier = Some(reduced);
    }
}

fn follow(reduced: &mut Reduced, earlier: Reduced) {
    reduced.before = earlier.before;
    reduced.validator_time += earlier.validator_time;
    for old in earlier.passes {
        let Some(row) = reduced.passes.iter_mut().find(|row| row.name == old.name) else {
            reduced.passes.push(old);
            continue;
        };
        row.tests += old.tests;
        row.steps += old.steps;
        row.instructions += old.instructions;
        row.bytes += old.bytes;
        row.candidates += old.candidates;
        row.invalid += old.invalid;
    }
}

/// One search, with what is left of the limits.
fn search(
    start: Module,
    wary: &Wary,
    job: &Job,
    observe: &mut dyn FnMut(Change) -> io::Result<()>,
) -> Result<Reduced, ReduceError> {
    let mut state = wary.state();
    state.search = job.stop.child();
    let step_limit = match state.odds.retreats {
        MOST_RETREATS.. => Some(0),
        _ => (job.settings.step_limit).map(|limit| limit.saturating_sub(state.candidates)),
    };
    let job = Job {
        stop: state.search.clone(),
        settings: Settings {
            step_limit,
            ..job.settings.clone()
        },
        ..*job
    };
    drop(state);
    reducer::reduce(start, &job, &mut |update| {
        if let Update::Best { words, progress } = &update {
            let mut state = wary.state();
            state.history.push(words);
            let tests = state.tests;
            state.sizes.push((tests, progress.size));
        }
        observe(Change::Search(update))
    })
}
