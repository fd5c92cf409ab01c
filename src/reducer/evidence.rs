//! Passes the answers of tests on to the beliefs, which cost nothing until they are asked.

use std::sync::Arc;

use super::candidate::{Candidate, Specimen};
use crate::oracle::Verdict;
use crate::passes::Step;
use crate::search::{Beliefs, Difference, Doubt, Profile};

pub struct Evidence {
    beliefs: Beliefs,
    /// Set until `beliefs` know of the best module. A profile of a huge one is not worth making unasked.
    rebase: Option<Doubt>,
    /// Failures that `beliefs` will hear of when next asked.
    unlearned: Vec<Arc<Difference>>,
    /// Whether failures from before a real gain still rule edits out.
    has_undoubted_failures: bool,
}

impl Evidence {
    pub fn new() -> Self {
        Self {
            beliefs: Beliefs::new(),
            rebase: Some(Doubt::None),
            unlearned: Vec::new(),
            has_undoubted_failures: false,
        }
    }

    pub fn beliefs(&mut self, best: &Profile) -> &Beliefs {
        self.beliefs.failed(self.unlearned.drain(..));
        if let Some(doubt) = self.rebase.take() {
            self.beliefs.rebase(best, doubt);
        }
        &self.beliefs
    }

    /// Before giving up, lets the failures from before the last gain be asked once more. Says
    /// whether there were any.
    pub fn reconsider(&mut self) -> bool {
        self.rebase = Some(Doubt::EarlierFailures);
        std::mem::take(&mut self.has_undoubted_failures)
    }

    pub fn learn(&mut self, candidate: &Candidate, verdict: Verdict, best: &Specimen) {
        let Some(difference) = &candidate.difference else {
            return;
        };
        if let (Some(chance), Verdict::Interesting | Verdict::Boring) = (candidate.chance, verdict)
        {
            self.beliefs
                .calibrate(chance, verdict == Verdict::Interesting);
        }
        match verdict {
            Verdict::Interesting => self.beliefs.passed(difference),
            Verdict::Boring => self.unlearned.push(Arc::clone(difference)),
            Verdict::TimedOut => self.beliefs.timed_out(Arc::clone(difference)),
            Verdict::Cancelled => {}
        }
        if candidate.base != best.serial {
            self.rebase.get_or_insert(Doubt::None);
        }
    }

    /// Hears of a new best module.
    pub fn accept(&mut self, winner: &Candidate) {
        let only_looks =
            (winner.steps.iter()).all(|step| matches!(step.pass.step, Step::Cosmetic(_)));
        // Asking everything again after each gain is cheap only in a small module.
        let doubt = if winner.specimen.is_small() && !only_looks {
            Doubt::EarlierFailures
        } else {
            Doubt::None
        };
        self.rebase = Some(doubt.max(self.rebase.unwrap_or(Doubt::None)));
        self.has_undoubted_failures =
            doubt == Doubt::None && (self.has_undoubted_failures || !only_looks);
    }
}
