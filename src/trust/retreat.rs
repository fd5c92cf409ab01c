//! Runs the search until it ends on a module that is confirmed, and takes it back where it went astray.

use std::io;

use super::confidence::Confidence;
use super::odds::{Claim, Tally};
use super::wary::Wary;
use crate::ir::Module;
use crate::oracle::{OracleError, Pool, Screening};
use crate::process::Cancel;
use crate::reducer::{self, Job, ReduceError, Reduced, Settings, Size, Update};

/// Passes of the input that give a first measure of a flaky bug. Later runs refine it.
const MEASURED: usize = 6;
/// Misses in a row after which the input has stopped showing the bug, unless that is known to be rare.
const DROUGHT: usize = 20;
/// A test that has misled the search so often will go on doing so.
const MOST_RETREATS: i32 = 20;

pub enum Change<'a> {
    Search(Update<'a>),
    /// The test has contradicted itself for the first time. The input's runs so far.
    Flaky(Tally),
    /// The later best modules lack the bug, so this one is the best again.
    Back(&'a [u32]),
}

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
        abort,
    };
    let best = || {
        let state = wary.state();
        let words = state.history.get(state.history.last_index()).words;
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
        let mut state = wary.state();
        if is_confirmed || abort.is_cancelled() {
            (reduced.tests, reduced.timeouts) = (state.tests, state.timeouts);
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

/// Repeats tests of earlier best modules, while no search runs.
struct Inquiry<'a> {
    wary: &'a Wary<'a>,
    pool: &'a Pool,
    abort: &'a Cancel,
}

impl Inquiry<'_> {
    /// Goes back to the last module that has the bug. Says whether that is another than the best.
    fn retreat(
        &self,
        observe: &mut dyn FnMut(Change) -> io::Result<()>,
    ) -> Result<bool, ReduceError> {
        let was_flaky = self.wary.state().odds.is_flaky;
        let measured = self.measure_input(if was_flaky { 1 } else { MEASURED })?;
        if self.abort.is_cancelled() {
            return Ok(false);
        }
        if !std::mem::replace(&mut self.wary.state().odds.is_flaky, true) {
            observe(Change::Flaky(measured))?;
        }
        // Once the bug is lost it does not come back, and mostly it was not lost at all.
        let last = self.wary.state().history.last_index();
        let (mut good, mut bad, mut next) = (0, last + 1, last);
        while next > good {
            match self.has_bug(next, Claim::Result)? {
                true => good = next,
                false => bad = next,
            }
            next = good.midpoint(bad);
        }
        if good == last || self.abort.is_cancelled() {
            return Ok(false);
        }
        let mut state = self.wary.state();
        state.history.go_back_to(good);
        state.odds.retreats += 1;
        let best = state.history.get(good).words;
        drop(state);
        observe(Change::Back(&best))?;
        Ok(true)
    }

    /// Runs the input until it has passed so often. Fails if it has stopped doing that.
    fn measure_input(&self, passes: usize) -> Result<Tally, OracleError> {
        let state = self.wary.state();
        let (input, odds) = (state.history.get(0).words, state.odds);
        drop(state);
        let expected = if odds.with_bug.missed() > 0 {
            odds.longest_drought()
        } else {
            0
        };
        let longest = expected.max(DROUGHT).max(5 * (self.wary.retries + 1));
        let (mut runs, mut drought) = (Tally::default(), 0);
        while runs.shown < passes && !self.abort.is_cancelled() {
            for answer in self.repeat(&input, passes - runs.shown)? {
                let shows = matches!(answer, Screening::Fails(_));
                runs += Tally::of(shows);
                drought = if shows { 0 } else { drought + 1 };
                if drought == longest {
                    let cause = format!("even the input has not, in {drought} runs: {answer}");
                    return Err(OracleError::BugGone(cause));
                }
            }
        }
        let mut state = self.wary.state();
        state.odds.learn(true, runs);
        Ok(state.odds.with_bug)
    }

    /// The test must still work now, whatever the module's earlier runs have proved.
    fn confirm(&self, index: usize) -> Result<bool, OracleError> {
        let state = self.wary.state();
        let is_proved =
            (state.odds).weigh(Claim::Result, state.history.get(index).tally) == Ok(true);
        drop(state);
        let claim = if is_proved || index == 0 {
            Claim::Reminder
        } else {
            Claim::Result
        };
        self.has_bug(index, claim)
    }

    fn has_bug(&self, index: usize, claim: Claim) -> Result<bool, OracleError> {
        let state = self.wary.state();
        let (best, odds, mut runs) = (state.history.get(index), state.odds, Tally::default());
        drop(state);
        let has_bug = loop {
            let mut all = runs;
            if claim == Claim::Result {
                all += best.tally;
            }
            match odds.weigh(claim, all) {
                _ if self.abort.is_cancelled() => return Ok(false),
                Ok(has_bug) => break has_bug,
                Err(needed) => (self.repeat(&best.words, needed)?.iter())
                    .for_each(|answer| runs += Tally::of(matches!(answer, Screening::Fails(_)))),
            }
        };
        let mut state = self.wary.state();
        state.history.count(&best.words, runs);
        // A first miss may be either kind of lie.
        if has_bug || odds.is_flaky {
            state.odds.learn(has_bug, runs);
        }
        Ok(has_bug)
    }

    /// The answers of up to `count` simultaneous runs.
    fn repeat(&self, words: &[u32], count: usize) -> Result<Vec<Screening>, OracleError> {
        let run = || (self.wary).rerun(words, self.pool.acquire().slot(), self.abort);
        let answers: Result<Vec<_>, _> = std::thread::scope(|scope| {
            let others = Vec::from_iter((1..count.min(self.wary.width)).map(|_| scope.spawn(run)));
            let joined = others.into_iter().map(|thread| {
                (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [run()].into_iter().chain(joined).collect()
        });
        let is_answer = |answer: &Screening| !matches!(answer, Screening::Cancelled);
        Ok(answers?.into_iter().filter(is_answer).collect())
    }
}
