//! The candidates that one proposal adds to the window.

use std::sync::Arc;

use crate::edit::{self, Change, Opportunity, Sweep};
use crate::passes::{Pass, Step};
use crate::reducer::candidate::{Candidate, Specimen};
use crate::reducer::run::Run;
use crate::search::Beliefs;

/// Each candidate is chosen for the case that all before it fail. Once that is this unlikely, another
/// would only take processor time from the tests that matter.
const NEGLIGIBLE: f64 = 0.02;

pub struct Lineup<'r, 'a> {
    pub run: &'r Run<'a>,
    /// As they would be if all that is pending or chosen failed, so that each new candidate asks something new.
    pub beliefs: Beliefs,
    room: usize,
    chosen: Vec<Candidate>,
}

impl<'r, 'a> Lineup<'r, 'a> {
    pub fn new(run: &'r Run<'a>, mut beliefs: Beliefs, room: usize) -> Self {
        for chance in run.pending().filter_map(|pending| pending.chance) {
            beliefs.calibrate(chance, false);
        }
        beliefs.failed(
            run.pending()
                .filter_map(|pending| pending.difference.clone()),
        );
        Self {
            run,
            beliefs,
            room,
            chosen: Vec::new(),
        }
    }

    fn undecided(&self) -> impl Iterator<Item = &Candidate> {
        self.run.pending().chain(&self.chosen)
    }

    pub fn free_slots(&self) -> usize {
        let all_fail: f64 = self
            .undecided()
            .map(|chosen| 1.0 - chosen.chance())
            .product();
        if self.run.is_stopped() || all_fail < NEGLIGIBLE {
            0
        } else {
            self.room.saturating_sub(self.chosen.len())
        }
    }

    pub fn is_full(&self) -> bool {
        self.free_slots() == 0
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_empty()
    }

    /// Whether the best module will probably still be the best once all have their answer.
    pub fn expects_no_gain(&self) -> bool {
        self.undecided().all(|chosen| chosen.chance() < 0.5)
    }

    pub fn is_new(&self, specimen: &Specimen) -> bool {
        let same = |chosen: &Candidate| chosen.specimen.fingerprint() == specimen.fingerprint();
        self.run.is_new(specimen) && !self.chosen.iter().any(same)
    }

    pub fn choose(&mut self, candidates: Vec<Candidate>, reason: &'static str) {
        let differences: Vec<_> = candidates
            .iter()
            .filter_map(|chosen| chosen.difference.clone())
            .collect();
        self.chosen
            .extend(candidates.into_iter().map(|chosen| chosen.because(reason)));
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
        let difference = self.run.gate.difference(&self.run.best, specimen);
        Candidate {
            chance: Some(self.beliefs.chance(&difference)),
            difference: Some(Arc::new(difference)),
            ..base.then(pass, Arc::clone(specimen))
        }
    }

    /// Where the best module has no gaps between its ids, a candidate closes its own at once. Else
    /// the last edit of a reduction would need a second test for that.
    pub fn kept_compact(&self, candidate: Candidate) -> Candidate {
        let (run, edited) = (self.run, &candidate.specimen);
        if run.best.module.has_unused_ids() || !edited.module.has_unused_ids() {
            return candidate;
        }
        let passes = run.job.settings.passes.passes();
        let compacted = passes
            .filter(|pass| matches!(pass.step, Step::Cosmetic(_)))
            .find_map(|pass| {
                let mut found = run.gate.opportunities(pass, edited);
                found.retain(|found| found.0.contains(&Change::Renumber));
                let specimen = self.apply(edited, [found.first()?], Sweep::No);
                let fits = specimen.measure < edited.measure && run.gate.admits(pass, &specimen);
                fits.then(|| self.extended(&candidate, pass, &specimen))
            });
        compacted.unwrap_or(candidate)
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
