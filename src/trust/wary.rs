//! The oracle that the search asks. It repeats a test as often as its record calls for, and stops the
//! search when the best module casts doubt on the answers so far.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::history::History;
use super::odds::{Claim, Odds, Tally};
use super::pace::Pace;
use crate::oracle::{Oracle, OracleError, Screening, Slot};
use crate::process::{Cancel, locked};
use crate::reducer::Size;

/// So many rejections in a row are a surprise, as the search aims at one pass in two. Each time that
/// the best module then passes, it takes a few more, up to the most.
const STREAK: usize = 8;
const STREAK_GROWTH: usize = 4;
const LONGEST_STREAK: usize = 48;
/// A module that has passed, and then times out so often in a row, is not going to answer.
const MOST_TIMEOUTS: usize = 3;

pub struct Wary<'a> {
    inner: &'a dyn Oracle,
    pub(super) width: usize,
    pub(super) retries: usize,
    confirm: usize,
    state: Mutex<State>,
}

pub(super) struct State {
    pub odds: Odds,
    pub history: History,
    /// Stops the search that is under way.
    pub search: Cancel,
    pub is_surprised: bool,
    pub tests: usize,
    pub candidates: usize,
    pub timeouts: usize,
    /// Candidates that gave no answer.
    pub abandoned: usize,
    /// The number of tests and the size, whenever another module became the best.
    pub sizes: Vec<(usize, Size)>,
    /// With the module that was the best before its test.
    pub last_rejected: Option<(Vec<u32>, Arc<[u32]>)>,
    /// A search that starts again asks about some of the same.
    tallies: FxHashMap<u128, Tally>,
    pace: Pace,
    streak: usize,
    reminders: usize,
}

impl<'a> Wary<'a> {
    /// `input` has passed once, in the last of `first`. A candidate must pass at least `1 + confirm`
    /// times, and has at least `1 + retries` chances each time.
    pub fn new(
        inner: &'a dyn Oracle,
        (input, first): (&[u32], Tally),
        width: usize,
        (retries, confirm): (usize, usize),
    ) -> Self {
        let state = State {
            odds: Odds {
                with_bug: first,
                ..Odds::default()
            },
            history: History::new(input),
            search: Cancel::default(),
            is_surprised: first.missed() > 0,
            tests: first.runs,
            candidates: 0,
            timeouts: 0,
            abandoned: 0,
            sizes: Vec::new(),
            last_rejected: None,
            tallies: FxHashMap::default(),
            pace: Pace::new(inner),
            streak: 0,
            reminders: 0,
        };
        Wary {
            inner,
            width,
            retries,
            confirm,
            state: Mutex::new(state),
        }
    }

    /// Starts from an earlier run's result, which is no surer than any other best module.
    pub fn resume_from(&self, words: &[u32]) {
        self.state().history.push(words);
    }

    /// Adds runs that it has not seen.
    pub fn count(&self, tests: usize) {
        self.state().tests += tests;
    }

    /// The runs so far, the input's included.
    pub fn tests(&self) -> usize {
        self.state().tests
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub(super) fn run(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Screening, OracleError> {
        if cancel.is_cancelled() {
            return Ok(Screening::Cancelled);
        }
        self.state().tests += 1;
        let started = Instant::now();
        let screening = self.inner.screen(words, slot, cancel)?;
        match screening {
            Screening::Fails(_) => (self.state().pace).passed_after(started.elapsed(), self.inner),
            Screening::TimedOut => self.state().timeouts += 1,
            _ => {}
        }
        Ok(screening)
    }

    /// Runs a module that has passed before. If that times out, the machine is to blame.
    pub(super) fn rerun(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Screening, OracleError> {
        let mut timeouts = 0;
        loop {
            let limit = self.inner.time_limit().unwrap_or_default();
            match self.run(words, slot, cancel)? {
                Screening::TimedOut => timeouts += 1,
                answer => return Ok(answer),
            }
            if timeouts == MOST_TIMEOUTS {
                let seconds = limit.as_secs_f64();
                let cause = format!("it times out after {seconds:.1} s, {timeouts} times in a row");
                return Err(OracleError::BugGone(cause));
            }
            self.state().pace.outrun(limit, self.inner);
        }
    }

    /// Makes sure that the best module still shows the bug, or else stops the search.
    fn remind(&self, slot: Slot) -> Result<(), OracleError> {
        let state = self.state();
        let best = state.history.best().words;
        let (odds, search, mut runs) = (state.odds, state.search.clone(), Tally::default());
        drop(state);
        let shows = loop {
            if let Ok(shows) = odds.weigh(Claim::Reminder, runs) {
                break shows;
            }
            match self.rerun(&best, slot, &search)? {
                Screening::Cancelled => return Ok(()),
                answer => runs += Tally::of(matches!(answer, Screening::Fails(_))),
            }
        };
        let mut state = self.state();
        state.history.count(&best, runs);
        match shows {
            true => state.odds.learn(true, runs),
            false => state.surprise(),
        }
        Ok(())
    }

    /// A timeout may be the machine's doing, which a run of the best module finds out and allows for.
    fn answer(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let mut screening = self.run(words, slot, cancel)?;
        if let Screening::TimedOut = screening {
            self.remind(slot)?;
            screening = self.run(words, slot, cancel)?;
        }
        self.state().abandoned += usize::from(matches!(screening, Screening::TimedOut));
        Ok(screening)
    }

    fn is_settled(&self, has_bug: bool, tally: Tally) -> bool {
        match has_bug {
            true => tally.shown > self.confirm,
            false => tally.missed() > self.retries * (tally.shown.min(self.confirm) + 1),
        }
    }
}

impl State {
    pub fn surprise(&mut self) {
        self.is_surprised = true;
        self.search.cancel();
    }

    /// Whether it is time for a reminder. With many slots, rejections come in bunches.
    fn extend_streak(&mut self, has_bug: bool, width: usize) -> bool {
        self.streak = if has_bug { 0 } else { self.streak + 1 };
        let surprising = (STREAK + STREAK_GROWTH * self.reminders).min(LONGEST_STREAK);
        let is_due = self.streak >= surprising + 2 * (width - 1);
        if is_due {
            (self.streak, self.reminders) = (0, self.reminders + 1);
        }
        is_due
    }
}

impl Oracle for Wary<'_> {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let key = xxh3_128(bytemuck::cast_slice(words));
        let mut state = self.state();
        state.candidates += 1;
        let (odds, mut runs) = (state.odds, Tally::default());
        let mut tally = state.tallies.get(&key).copied().unwrap_or_default();
        let best = state.history.best().words;
        drop(state);
        let has_bug = loop {
            if !odds.is_flaky && tally.shown > 0 && tally.missed() > 0 {
                self.state().surprise();
                return Ok(Screening::Cancelled);
            }
            match odds.weigh(Claim::Candidate, tally) {
                Ok(has_bug) if self.is_settled(has_bug, tally) => break has_bug,
                _ => {}
            }
            let run = match self.answer(words, slot, cancel)? {
                none @ (Screening::TimedOut | Screening::Cancelled) => return Ok(none),
                answer => Tally::of(matches!(answer, Screening::Fails(_))),
            };
            tally += run;
            runs += run;
            self.state().tallies.insert(key, tally);
        };
        let mut state = self.state();
        // A candidate of a steady test is classed by its only run, which says nothing of rates. One that is
        // accepted was picked for passing early, and would make the bug seem commoner than it is.
        if odds.is_flaky && !has_bug {
            state.odds.learn(false, runs);
        }
        if !has_bug && runs.runs > 0 {
            state.last_rejected = Some((words.to_vec(), best));
        }
        if runs.runs > 0 && state.extend_streak(has_bug, self.width) {
            drop(state);
            self.remind(slot)?;
        }
        Ok(match has_bug {
            true => Screening::Fails(None),
            false => Screening::Passes("it does not show the bug"),
        })
    }
}
