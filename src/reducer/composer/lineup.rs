//! The candidates chosen so far for one round.

use std::sync::Arc;

use crate::edit::{self, Opportunity, Sweep};
use crate::passes::Pass;
use crate::reducer::candidate::{Candidate, Contribution, Specimen};
use crate::reducer::run::Run;
use crate::search::Beliefs;

/// Each candidate is chosen for the case that all before it fail. Once that is this unlikely, another
/// would only take processor time from the tests that matter.
const NEGLIGIBLE: f64 = 0.02;

pub struct Lineup<'r, 'a> {
    pub run: &'r Run<'a>,
    /// As they would be if all that is chosen failed, so that each new candidate asks something new.
    pub beliefs: Beliefs,
    chosen: Vec<Candidate>,
}

impl<'r, 'a> Lineup<'r, 'a> {
    pub fn new(run: &'r Run<'a>, beliefs: Beliefs) -> Self {
        Self {
            run,
            beliefs,
            chosen: Vec::new(),
        }
    }

    pub fn free_slots(&self) -> usize {
        let all_fail: f64 = self
            .chosen
            .iter()
            .map(|chosen| 1.0 - chosen.chance())
            .product();
        if self.run.is_stopped() || all_fail < NEGLIGIBLE {
            0
        } else {
            self.run.slots().saturating_sub(self.chosen.len())
        }
    }

    pub fn is_full(&self) -> bool {
        self.free_slots() == 0
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    /// Whether the best module will probably still be the best after this round.
    pub fn expects_no_gain(&self) -> bool {
        self.chosen.iter().all(|chosen| chosen.chance() < 0.5)
    }

    pub fn is_new(&self, specimen: &Specimen) -> bool {
        let same = |chosen: &Candidate| chosen.specimen.fingerprint() == specimen.fingerprint();
        !self.run.was_tested(specimen) && !self.chosen.iter().any(same)
    }

    pub fn choose(&mut self, candidates: Vec<Candidate>) {
        let differences: Vec<_> = candidates
            .iter()
            .filter_map(|chosen| chosen.difference.clone())
            .collect();
        self.chosen.extend(candidates);
        if !self.is_full() {
            self.beliefs.failed(differences);
        }
    }

    pub fn into_candidates(self) -> Vec<Candidate> {
        self.chosen
    }

    /// The best module, as the start of a candidate.
    pub fn start(&self) -> Candidate {
        Candidate::unchanged(&self.run.best)
    }

    /// The candidate that `base` becomes with one more step.
    pub fn extended(
        &self,
        base: &Candidate,
        pass: &'static Pass,
        specimen: &Arc<Specimen>,
    ) -> Candidate {
        let difference = self.run.best.profile().difference(specimen.profile());
        let step = Contribution {
            pass,
            from: base.specimen.measure,
            to: specimen.measure,
        };
        Candidate {
            specimen: Arc::clone(specimen),
            steps: base.steps.iter().copied().chain([step]).collect(),
            chance: Some(self.beliefs.chance(&difference)),
            difference: Some(Arc::new(difference)),
        }
    }

    pub fn apply<'o>(
        &self,
        base: &Specimen,
        edits: impl IntoIterator<Item = &'o Opportunity>,
        sweep: Sweep,
    ) -> Arc<Specimen> {
        Specimen::new(edit::apply(
            &base.module,
            edits,
            &self.run.gate.policy,
            sweep,
        ))
    }
}
