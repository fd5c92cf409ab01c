//! The search for a bug that needs a few things: packs the edits of many passes into candidates that
//! are worth a test.
//!
//! A candidate takes edit after edit, each found in the result of the last, until its chance of
//! passing is down to about a half. When no edit is that likely any more, the rest are tried one by one.

mod chains;
mod lineup;
mod rewrites;
mod singles;
mod trials;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Fingerprint, Specimen};
use super::run::Run;
use super::scheduler::Search;
use crate::oracle::Verdict;
use crate::passes::{Pass, Step};
use lineup::Lineup;
use trials::{Trials, Trust};

/// It gives up once the sizes of the modules that it failed to shrink add up to this: after 40
/// failures at 75 instructions, or 20 at 150. Bugs that need a few things stay well below that.
const MOST_MISFIT: usize = 3000;
/// No failure counts for more than this, so that a large module has several tries too.
const HEAVIEST_FAILURE: usize = 500;
/// A success that removes less than this share of a module that is not small counts as a failure.
const LEAST_PROGRESS: f64 = 0.02;

/// Up to this many instructions a module is the composer's, whatever the bug. Most edits fail there,
/// and it rules many out by one failure, where thinning would test each.
const LARGEST_TO_FINISH: usize = 64;

pub fn suits(module: &Specimen) -> bool {
    module.measure.instructions <= LARGEST_TO_FINISH
}

#[derive(Default)]
pub struct Composer {
    passes: Vec<&'static Pass>,
    trials: Trials,
    /// The modules that each optimiser pass has had.
    rewritten: FxHashSet<(Fingerprint, &'static str)>,
    misfit: usize,
    /// Set when it had nothing to add to the pending candidates, even should they fail.
    waits: bool,
}

impl Composer {
    pub fn new(passes: &[&'static Pass]) -> Self {
        Self::with(passes, |step| !matches!(step, Step::Choice(_)))
    }

    /// Only for the edits that make a finished module easier to read.
    pub fn for_looks(passes: &[&'static Pass]) -> Self {
        Self::with(passes, |step| matches!(step, Step::Cosmetic(_)))
    }

    fn with(passes: &[&'static Pass], takes: impl Fn(&Step) -> bool) -> Self {
        Self {
            passes: passes
                .iter()
                .copied()
                .filter(|pass| takes(&pass.step))
                .collect(),
            ..Self::default()
        }
    }

    /// Whether it has given up, since the bug needs more than its beliefs allow for.
    pub fn is_outmatched(&self, run: &Run) -> bool {
        self.misfit >= MOST_MISFIT && !suits(&run.best)
    }
}

impl Search for Composer {
    fn propose(&mut self, run: &mut Run, room: usize) -> Vec<Candidate> {
        // After a gain, the other answers are about to come, and the next candidate folds them in.
        let is_stale =
            |pending: &Candidate| pending.base != run.best.serial || pending.difference.is_none();
        if self.is_outmatched(run) || run.pending().any(is_stale) || self.waits && run.is_waiting()
        {
            return Vec::new();
        }
        let mut passes = self.passes.clone();
        let is_small = run.best.is_small();
        if !is_small {
            // A candidate for a large module has room for few passes, so those that have paid lead.
            passes.sort_by_key(|pass| Reverse(run.ledger.gain_per_test(pass)));
        }
        let (cosmetic, substantial): (Vec<_>, Vec<_>) = passes
            .iter()
            .partition(|pass| matches!(pass.step, Step::Cosmetic(_)));

        let beliefs = run.evidence.beliefs(run.gate.profile(&run.best)).clone();
        let mut lineup = Lineup::new(run, beliefs, room);
        chains::add(&mut lineup, &passes, &mut self.trials);
        if !lineup.is_empty() {
            self.waits = false;
            return lineup.into_candidates();
        }
        if !is_small {
            singles::add(&mut lineup, &substantial, &mut self.trials, Trust::AnyBase);
        }
        if is_small || lineup.is_empty() {
            singles::add(&mut lineup, &substantial, &mut self.trials, Trust::SameBase);
        }
        if lineup.is_empty() && !run.is_waiting() || lineup.expects_no_gain() {
            rewrites::add(&mut lineup, &passes, &mut self.trials, &mut self.rewritten);
            singles::add(&mut lineup, &cosmetic, &mut self.trials, Trust::SameBase);
        }
        self.waits = lineup.is_empty() && !lineup.is_full();
        lineup.into_candidates()
    }

    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict) {
        let size = run.best.measure.instructions;
        let is_misfit = match (verdict, candidate.steps.first()) {
            (Verdict::Boring, _) => candidate.base == run.best.serial,
            (Verdict::Interesting, Some(first)) => {
                !run.best.is_small()
                    && run.best.measure.words as f64
                        > first.from.words as f64 * (1.0 - LEAST_PROGRESS)
            }
            _ => false,
        };
        // Tests that run side by side tell less each: 16 slots take about three times as many.
        let overlap = 1 + run.job.width().ilog2() as usize / 2;
        self.misfit += usize::from(is_misfit) * size.min(HEAVIEST_FAILURE) / overlap;
    }

    fn supersedes(&self, passed: &Candidate, other: &Candidate) -> bool {
        let differences = passed.difference.as_ref().zip(other.difference.as_ref());
        passed.specimen.measure < other.specimen.measure
            && differences.is_some_and(|(own, other)| own.covers(other))
    }
}
