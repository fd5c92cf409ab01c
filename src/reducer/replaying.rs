//! A search for one operation that gives a wrong result by itself.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Specimen};
use super::run::Run;
use super::scheduler::Search;
use crate::oracle::Verdict;
use crate::passes::replay::{Replayer, Sample};
use crate::passes::{self, Pass};
use crate::search::{Fit, take_by_halving};

/// Many bugs need more than one operation, and then these tests are lost.
const MOST_BATCHES: usize = 16;

pub fn replayer<'r>(run: &Run, base: &'r Specimen) -> Option<Replayer<'r>> {
    Replayer::new(&base.module, &*run.gate.trace(base)?)
}

/// Tests batches of operations until one passes, and then halves that.
pub struct Replaying<'r> {
    pass: &'static Pass,
    base: &'r Specimen,
    replayer: &'r Replayer<'r>,
    untested: VecDeque<Vec<&'r Sample>>,
    /// By the serial of their candidate.
    pending: FxHashMap<u64, Vec<&'r Sample>>,
}

impl<'r> Replaying<'r> {
    pub fn new(
        run: &Run,
        pass: &'static Pass,
        base: &'r Specimen,
        replayer: &'r Replayer<'r>,
    ) -> Self {
        let (untested, pending) = Default::default();
        let mut search = Self {
            pass,
            base,
            replayer,
            untested,
            pending,
        };
        let mut rest = &Vec::from_iter(&replayer.samples)[..];
        while !rest.is_empty() && search.untested.len() < MOST_BATCHES && !run.is_stopped() {
            let count = (1..=rest.len())
                .take_while(|&count| replayer.has_room(&rest[..count]))
                .count();
            let (batch, used) = search.batch(run, &rest[..count]);
            rest = &rest[used..];
            search.untested.push_back(batch);
        }
        search
    }

    /// As many samples as make one candidate, and how many of those offered that deals with.
    fn batch(&self, run: &Run, offered: &[&'r Sample]) -> (Vec<&'r Sample>, usize) {
        let (mut batch, mut used) = (Vec::new(), offered.len());
        take_by_halving(offered.len(), |range| {
            let more = [&batch[..], &offered[range.clone()]].concat();
            if self.build(run, &more).is_some() {
                batch = more;
                return Fit::Done;
            }
            // One that is fine alone only lacks room, and starts the next batch.
            if range.len() == 1
                && !batch.is_empty()
                && self.build(run, &offered[range.clone()]).is_some()
            {
                used = range.start;
                return Fit::Stop;
            }
            Fit::TooMuch
        });
        (batch, used)
    }

    fn build(&self, run: &Run, samples: &[&Sample]) -> Option<Arc<Specimen>> {
        let edit = self.replayer.edit(samples)?;
        let specimen = Specimen::new(passes::apply_and_prune(
            &self.base.module,
            &edit,
            &run.gate.policy,
        ));
        (specimen.measure < run.best.measure && run.gate.admits(self.pass, &specimen))
            .then_some(specimen)
    }
}

impl Search for Replaying<'_> {
    fn propose(&mut self, run: &mut Run, _: usize) -> Vec<Candidate> {
        while let Some(batch) = self.untested.pop_front() {
            if !batch.is_empty()
                && let Some(specimen) = self
                    .build(run, &batch)
                    .filter(|specimen| run.is_new(specimen))
            {
                let reason = format!("{} operations by themselves", batch.len());
                self.pending.insert(specimen.serial, batch);
                return vec![Candidate::leap(&run.best, self.pass, specimen).because(reason)];
            }
        }
        Vec::new()
    }

    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict) {
        if let Some(batch) = self.pending.remove(&candidate.specimen.serial)
            && verdict == Verdict::Interesting
        {
            let parts = batch.chunks(batch.len().div_ceil(run.job.width().max(2)));
            self.untested = parts.map(<[_]>::to_vec).collect();
        }
    }

    fn supersedes(&self, _: &Candidate, _: &Candidate) -> bool {
        true
    }
}
