//! Runs the search until it ends on a module that is confirmed, and takes it back where it went astray.

use std::io;

use super::confidence::Confidence;
use super::early::EarlyConfirmation;
use super::inquiry::{Change, Inquiry};
use super::wary::Wary;
use crate::process::Cancel;
use crate::reducer::{Job, ReduceError, Reduced, Settings, Update};
use crate::subject;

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
    let best = || wary.state().history.best().words;
    loop {
        let is_surprised = std::mem::take(&mut wary.state().is_surprised);
        let has_moved = is_surprised && inquiry.retreat(observe)?;
        let start = best();
        let mut state = wary.state();
        if has_moved || state.sizes.is_empty() {
            let tests = state.tests;
            state.sizes.push((tests, subject::size(&start)));
        }
        drop(state);
        let (mut reduced, is_confirmed) = search(&start, inquiry, job, observe)?;
        if let Some(earlier) = earlier {
            reduced.before = earlier.before;
            subject::add_figures(&mut reduced, earlier);
        }
        let last = wary.state().history.last_index();
        let is_surprised = wary.state().is_surprised;
        let result = wary.state().history.best();
        // The input has nothing to lose, and no time is left for it.
        let is_confirmed = last == 0 && job.stop.is_cancelled()
            || !is_surprised && (is_confirmed || inquiry.confirm(&result)?);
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

/// One search, with what is left of the limits. Also says whether its result is confirmed already.
fn search(
    start: &[u32],
    inquiry: Inquiry,
    job: &Job,
    observe: &mut dyn FnMut(Change) -> io::Result<()>,
) -> Result<(Reduced, bool), ReduceError> {
    let wary = inquiry.wary;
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
    std::thread::scope(|scope| {
        let mut early = EarlyConfirmation::new(scope, inquiry);
        let reduced = subject::reduce(start, &job, &mut |update| {
            if let Update::Best { words, progress } = &update {
                let mut state = wary.state();
                state.history.push(words);
                let tests = state.tests;
                state.sizes.push((tests, progress.size));
            }
            early.follow(&update);
            observe(Change::Search(update))
        })?;
        Ok((reduced, early.finish()?))
    })
}
