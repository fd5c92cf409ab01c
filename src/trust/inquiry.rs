//! Repeats tests of the modules that have been the best.

use std::io;
use std::sync::Arc;

use super::history::Best;
use super::odds::{Claim, Tally};
use super::wary::Wary;
use crate::oracle::{OracleError, Pool, Screening};
use crate::process::Cancel;
use crate::reducer::{ReduceError, Update};

/// Passes of the input that measure a flaky bug. Each surprise adds as many, as the measure may be its cause.
const MEASURED: usize = 6;
/// Misses in a row after which the input has stopped showing the bug, unless that is known to be rare.
const DROUGHT: usize = 20;
/// Passes in a row, of a module that was rejected, which show that the test has come to pass anything.
const TOO_EAGER: usize = 8;

pub enum Change<'a> {
    Search(Update<'a>),
    /// The test has contradicted itself for the first time. The input's runs so far.
    Flaky(Tally),
    /// The later best modules lack the bug, so this one is the best again.
    Back(&'a [u32]),
}

#[derive(Clone, Copy)]
pub(super) struct Inquiry<'a> {
    pub wary: &'a Wary<'a>,
    pub pool: &'a Pool,
    /// No search will follow.
    pub stop: &'a Cancel,
    pub abort: &'a Cancel,
}

impl Inquiry<'_> {
    /// Goes back to the last module that has the bug. Says whether that is another than the best.
    pub fn retreat(
        &self,
        observe: &mut dyn FnMut(Change) -> io::Result<()>,
    ) -> Result<bool, ReduceError> {
        let measured = self.measure_input(MEASURED)?;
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
            let earlier = self.wary.state().history.get(next);
            match self.has_bug(&earlier, Claim::Result)? {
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

    /// A test such as `! tool` passes anything once its tool is gone. The last good module is then the one
    /// that was the best when the test last rejected another.
    pub fn refuse_eager_test(
        &self,
        observe: &mut dyn FnMut(Change) -> io::Result<()>,
    ) -> Result<(), ReduceError> {
        let Some((rejected, best)) = self.wary.state().last_rejected.take() else {
            return Ok(());
        };
        for _ in 0..TOO_EAGER {
            let answer = self
                .wary
                .run(&rejected, self.pool.acquire().slot(), self.abort)?;
            if !matches!(answer, Screening::Fails(_)) {
                return Ok(());
            }
        }
        observe(Change::Back(&best))?;
        Err(OracleError::PassesAnything.into())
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
        // An input that will stay the best has nothing to lose.
        let end = if self.wary.state().history.last_index() == 0 {
            self.stop
        } else {
            self.abort
        };
        while runs.shown < passes && !end.is_cancelled() {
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
    pub fn confirm(&self, best: &Best) -> Result<bool, OracleError> {
        let state = self.wary.state();
        let is_proved = state.odds.weigh(Claim::Result, best.tally) == Ok(true);
        let is_input = Arc::ptr_eq(&best.words, &state.history.get(0).words);
        drop(state);
        let claim = if is_proved || is_input {
            Claim::Reminder
        } else {
            Claim::Result
        };
        self.has_bug(best, claim)
    }

    fn has_bug(&self, best: &Best, claim: Claim) -> Result<bool, OracleError> {
        let (odds, mut runs) = (self.wary.state().odds, Tally::default());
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
