//! Brings together batches that passed side by side, each without the others.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::survey::{Group, hash};
use crate::edit;
use crate::reducer::candidate::{Candidate, Specimen};
use crate::reducer::run::Run;
use crate::search::Edit;

/// Edits of one group that are tested together.
pub struct Batch {
    pub group: usize,
    pub edits: Vec<Edit>,
    /// The hashes of its opportunities, by which they are found again in another module.
    pub opportunities: Vec<u64>,
}

#[derive(Default)]
pub struct Folding {
    /// What has passed, and is not in the best module.
    unfolded: Vec<Batch>,
    /// What is in the best module, and may not be in a pending candidate. Each with the serial of the
    /// first module that had it.
    recent: Vec<(u64, Batch)>,
}

impl Folding {
    pub fn passed(&mut self, run: &Run, candidate: &Candidate, batches: Vec<Batch>) {
        if candidate.specimen.serial != run.best.serial {
            return self.unfolded.extend(batches);
        }
        let displaced = self
            .recent
            .extract_if(.., |(serial, _)| *serial > candidate.base);
        self.unfolded.extend(displaced.map(|(_, batch)| batch));
        self.recent
            .extend(batches.into_iter().map(|batch| (run.best.serial, batch)));
        let oldest = run.pending().map(|pending| pending.base).min();
        self.recent
            .retain(|(serial, _)| oldest.is_some_and(|oldest| *serial > oldest));
    }

    /// After a failed fold, the half that gains most has another try.
    pub fn failed(&mut self, mut batches: Vec<Batch>) {
        let gain = |batch: &Batch| batch.edits.iter().map(|edit| edit.gain).sum::<f64>();
        batches.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        batches.truncate(batches.len() / 2);
        self.put_back(batches);
    }

    pub fn put_back(&mut self, batches: Vec<Batch>) {
        self.unfolded.extend(batches);
    }

    /// The best module with all that has passed elsewhere.
    pub fn fold(&mut self, run: &Run, groups: &[Group]) -> Option<(Candidate, Vec<Batch>)> {
        let mut batches = std::mem::take(&mut self.unfolded);
        batches.sort_by_key(|batch| batch.group);
        let mut tip = Candidate::unchanged(&run.best);
        for alike in batches.chunk_by(|a, b| a.group == b.group) {
            let Group { pass, sweep } = groups[alike[0].group];
            let wanted: FxHashSet<u64> = alike
                .iter()
                .flat_map(|batch| batch.opportunities.iter().copied())
                .collect();
            let mut found = run.gate.opportunities(pass, &tip.specimen);
            found.retain(|opportunity| wanted.contains(&hash(opportunity)));
            let specimen = Specimen::new(edit::apply(
                &tip.specimen.module,
                &found,
                &run.gate.policy,
                sweep,
            ));
            if specimen.measure < tip.specimen.measure && run.gate.admits(pass, &specimen) {
                tip = tip.then(pass, Arc::clone(&specimen));
            }
        }
        let reason = format!("a fold of {} batches that passed", batches.len());
        (!tip.steps.is_empty() && run.is_new(&tip.specimen)).then(|| (tip.because(reason), batches))
    }
}
