//! Keeps the window full with what searches propose, and hands them the answers in order.
//!
//! Searches are asked at fixed points, and never hear whether a test has started or ended early. So
//! the same verdicts lead to the same candidates, however long each test takes.

use std::collections::VecDeque;

use super::candidate::Candidate;
use super::job::ReduceError;
use super::run::Run;
use super::window::Window;
use crate::oracle::Verdict;

/// A candidate is built ahead of a full window if the chance that it will be wanted is at least
/// this. Building is then hidden behind a test, and otherwise lost.
const WORTH_BUILDING_AHEAD: f64 = 0.3;
/// Searches that leave slots spare have little left. If that fails with this chance, it is likely all.
const LIKELY_THE_END: f64 = 0.7;

pub trait Search {
    /// At most `room` admitted candidates, to be tested after those in [`Run::pending`]. None means
    /// that it waits for an answer or, if no test is pending, that it is done.
    fn propose(&mut self, run: &mut Run, room: usize) -> Vec<Candidate>;

    /// Hears once of each of its candidates, after `run` has. One that was withdrawn is `Cancelled`.
    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict);

    /// Whether `other` has nothing left to tell, now that `passed` has.
    fn supersedes(&self, passed: &Candidate, other: &Candidate) -> bool {
        passed.specimen.measure < other.specimen.measure
    }
}

pub struct Scheduler<'scope, 'env> {
    pub run: Run<'env>,
    window: Window<'scope, 'env>,
    /// For each pending candidate, the index of its search.
    proposers: VecDeque<usize>,
}

impl<'scope, 'env> Scheduler<'scope, 'env> {
    pub fn new(run: Run<'env>, window: Window<'scope, 'env>) -> Self {
        Self {
            run,
            window,
            proposers: VecDeque::new(),
        }
    }

    /// Runs searches until none has more to propose. An earlier one has the first choice of slots.
    pub fn drive(&mut self, searches: &mut [&mut dyn Search]) -> Result<(), ReduceError> {
        self.drive_until(searches, |_| false)
    }

    /// Also ends, with no test pending, once `is_over` holds.
    pub fn drive_until(
        &mut self,
        searches: &mut [&mut dyn Search],
        is_over: impl Fn(&Run) -> bool,
    ) -> Result<(), ReduceError> {
        loop {
            self.window.release();
            let mut has_added = false;
            while !is_over(&self.run) && self.add(searches)? {
                has_added = true;
            }
            let spare = (self.run.job.width()).saturating_sub(self.run.pending().count());
            if has_added && spare > 0 && self.run.chance_that_all_fail() >= LIKELY_THE_END {
                self.run.may_end(spare)?;
            }
            let Some(verdict) = self.window.take_oldest() else {
                return Ok(());
            };
            self.answer(searches, verdict?)?;
        }
    }

    /// How many candidates may be added.
    fn room(&self) -> usize {
        let (width, pending) = (self.run.job.width(), self.run.pending().count());
        let builds_ahead = || {
            pending <= width + width / 2 && self.run.chance_that_all_fail() >= WORTH_BUILDING_AHEAD
        };
        let room = if pending < width {
            width - pending
        } else {
            builds_ahead().into()
        };
        room.min(self.run.steps_left().saturating_sub(pending))
    }

    /// Says whether any search had a proposal.
    fn add(&mut self, searches: &mut [&mut dyn Search]) -> Result<bool, ReduceError> {
        let room = self.room();
        if room == 0 || self.run.is_stopped() {
            return Ok(false);
        }
        for (index, search) in searches.iter_mut().enumerate() {
            let candidates = search.propose(&mut self.run, room);
            if candidates.is_empty() {
                continue;
            }
            for candidate in candidates {
                self.window.push(&candidate.specimen.module);
                self.proposers.push_back(index);
                self.run.proposed(candidate)?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn answer(
        &mut self,
        searches: &mut [&mut dyn Search],
        verdict: Verdict,
    ) -> Result<(), ReduceError> {
        let Some((proposer, oldest)) = self.proposers.pop_front().zip(self.run.take_pending(0))
        else {
            return Ok(());
        };
        let first_ahead = self.run.job.width() - 1;
        let mut withdrawn = Vec::new();
        for place in (0..self.proposers.len())
            .rev()
            .filter(|_| verdict != Verdict::Boring)
        {
            let is_superseded = |other| searches[proposer].supersedes(&oldest.candidate, other);
            let is_pointless = verdict == Verdict::Interesting
                && self.proposers[place] == proposer
                && self.run.pending().nth(place).is_some_and(is_superseded);
            if (place >= first_ahead || is_pointless)
                && let Some((index, other)) = self
                    .proposers
                    .remove(place)
                    .zip(self.run.take_pending(place))
            {
                let had_started = self.window.withdraw(place);
                self.run
                    .withdrawn(&other.candidate, place < first_ahead, had_started);
                withdrawn.push((index, other.candidate));
            }
        }
        let candidate = self.run.answered(oldest, verdict)?;
        searches[proposer].observe(&self.run, &candidate, verdict);
        for (index, other) in withdrawn {
            searches[index].observe(&self.run, &other, Verdict::Cancelled);
        }
        Ok(())
    }
}
