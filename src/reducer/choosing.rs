//! Tries the opportunities of a pass that exclude each other, such as the iterations of a loop.
//!
//! Which of them keeps a wrong result depends on the values that it leaves, not only on what it
//! takes away. So no failure rules another out, but it makes the code that it kept less suspect.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Specimen};
use super::run::Run;
use super::scheduler::Search;
use crate::ir::Key;
use crate::oracle::Verdict;
use crate::passes::{self, Pass};
use crate::search::spread;

/// How many instructions may be copied to build one pass's alternatives.
const EFFORT: usize = 300_000;
const FEWEST_ALTERNATIVES: usize = 16;

pub struct Choosing {
    pass: &'static Pass,
    /// It goes on until this many tests in a row have failed.
    patience: usize,
    failures: usize,
    /// The code that a failed candidate kept.
    cleared: FxHashSet<Key>,
    /// The alternatives that are left, once they have been built for the best module.
    open: Option<Vec<Arc<Specimen>>>,
}

impl Choosing {
    pub fn new(pass: &'static Pass, patience: usize) -> Self {
        Self {
            pass,
            patience,
            failures: 0,
            cleared: FxHashSet::default(),
            open: None,
        }
    }
}

impl Search for Choosing {
    fn propose(&mut self, run: &mut Run, _: usize) -> Vec<Candidate> {
        let is_stale = |pending: &Candidate| pending.base != run.best.serial;
        if self.failures + run.pending().count() >= self.patience || run.pending().any(is_stale) {
            return Vec::new();
        }
        let open = self
            .open
            .get_or_insert_with(|| alternatives(run, self.pass));
        let mut cleared_if_all_fail = self.cleared.clone();
        cleared_if_all_fail.extend(run.pending().flat_map(|pending| code(&pending.specimen)));
        while let Some(index) = most_telling(&run.best, open, &cleared_if_all_fail) {
            let specimen = open.remove(index);
            if run.is_new(&specimen) && run.gate.admits(self.pass, &specimen) {
                let candidate = Candidate::leap(&run.best, self.pass, specimen);
                return vec![candidate.because("it keeps about half of the suspect code")];
            }
        }
        Vec::new()
    }

    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict) {
        match verdict {
            Verdict::Interesting => (self.failures, self.open) = (0, None),
            Verdict::Boring => {
                self.failures += usize::from(candidate.base == run.best.serial);
                self.cleared.extend(code(&candidate.specimen));
            }
            Verdict::TimedOut => self.failures += 1,
            Verdict::Cancelled => {}
        }
    }
}

/// The distinct results that are smaller than the best module, smallest first.
fn alternatives(run: &Run, pass: &Pass) -> Vec<Arc<Specimen>> {
    let (best, policy) = (&run.best, &run.gate.policy);
    let found = run.gate.opportunities(pass, best);
    let most = (EFFORT / best.measure.instructions.max(1)).max(FEWEST_ALTERNATIVES);
    let mut built: Vec<_> = Vec::from_iter(spread(&found, most))
        .into_par_iter()
        .map(|found| Specimen::new(passes::apply_and_prune(&best.module, found, policy)))
        .filter(|specimen| specimen.measure < best.measure)
        .collect();
    let mut seen = FxHashSet::default();
    built.retain(|specimen| seen.insert(specimen.fingerprint()));
    built.sort_by_key(|specimen| specimen.measure);
    built
}

/// The first that keeps closest to half of the suspect code.
fn most_telling(
    best: &Specimen,
    open: &[Arc<Specimen>],
    cleared: &FxHashSet<Key>,
) -> Option<usize> {
    open.first()?;
    let suspects: FxHashSet<Key> = code(best).filter(|key| !cleared.contains(key)).collect();
    let kept = |index: usize| {
        code(&open[index])
            .filter(|key| suspects.contains(key))
            .count()
    };
    (0..open.len()).min_by_key(|&index| (2 * kept(index)).abs_diff(suspects.len()))
}

fn code(specimen: &Specimen) -> impl Iterator<Item = Key> {
    specimen.module.code().map(|(_, each)| each.key)
}
