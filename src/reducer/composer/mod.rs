//! The second phase: packs the edits of many passes into candidates that are worth a test.
//!
//! Building and validating are cheap beside a test. So a candidate takes edit after edit, each found
//! in the result of the last, until its chance of passing is down to about a half. When no edit is
//! that likely any more, the rest are tried one by one.

mod chains;
mod lineup;
mod rewrites;
mod singles;
mod trials;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Fingerprint};
use super::run::Run;
use crate::passes::{Pass, Step};
use crate::search::Beliefs;
use lineup::Lineup;
use trials::{Trials, Trust};

pub struct Composer {
    passes: Vec<&'static Pass>,
    trials: Trials,
    /// The modules that each optimiser pass has had.
    rewritten: FxHashSet<(Fingerprint, &'static str)>,
}

impl Composer {
    pub fn new(passes: impl Iterator<Item = &'static Pass>) -> Self {
        Self {
            passes: passes
                .filter(|pass| !matches!(pass.step, Step::Choice(_)))
                .collect(),
            trials: Trials::default(),
            rewritten: FxHashSet::default(),
        }
    }

    /// At most one candidate for each slot. None means that nothing is left to try.
    pub fn next_round(&mut self, run: &Run, beliefs: Beliefs) -> Vec<Candidate> {
        let mut passes = self.passes.clone();
        let is_small = run.best.is_small();
        if !is_small {
            // A candidate for a large module has room for few passes, so those that have paid lead.
            passes.sort_by_key(|pass| Reverse(run.ledger.gain_per_test(pass)));
        }
        let (cosmetic, substantial): (Vec<_>, Vec<_>) = passes
            .iter()
            .partition(|pass| matches!(pass.step, Step::Cosmetic(_)));

        let mut lineup = Lineup::new(run, beliefs);
        while !lineup.is_full() && chains::add(&mut lineup, &passes, &mut self.trials) {}
        if !is_small {
            singles::add(&mut lineup, &substantial, &mut self.trials, Trust::AnyBase);
        }
        if is_small || lineup.is_empty() {
            singles::add(&mut lineup, &substantial, &mut self.trials, Trust::SameBase);
        }
        if lineup.is_empty() || lineup.expects_no_gain() {
            rewrites::add(&mut lineup, &passes, &mut self.trials, &mut self.rewritten);
            singles::add(&mut lineup, &cosmetic, &mut self.trials, Trust::SameBase);
        }
        lineup.into_candidates()
    }
}
