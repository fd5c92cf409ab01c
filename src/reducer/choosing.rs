//! Tries the opportunities of a pass that exclude each other, such as the iterations of a loop.
//!
//! Which of them keeps a wrong result depends on the values that it leaves, not on what it takes
//! away. So the composer's beliefs can say nothing about them, and each gets a test of its own.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::ReduceError;
use super::candidate::{Candidate, Specimen};
use super::run::Run;
use crate::oracle::Verdict;
use crate::passes::{self, Pass};
use crate::search::spread;

/// How many instructions may be copied to build one pass's alternatives.
const EFFORT: usize = 300_000;
const FEWEST_ALTERNATIVES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// Bisects by size, and soon gives up.
    Short,
    /// Starts with the smallest.
    Long,
}

impl Patience {
    fn most_failures(self) -> usize {
        match self {
            Self::Short => 6,
            Self::Long => 32,
        }
    }
}

pub fn choose(run: &mut Run, pass: &'static Pass, patience: Patience) -> Result<(), ReduceError> {
    while choose_once(run, pass, patience)? {}
    Ok(())
}

/// Says whether one passed.
fn choose_once(
    run: &mut Run,
    pass: &'static Pass,
    patience: Patience,
) -> Result<bool, ReduceError> {
    let mut open = alternatives(run, pass);
    let mut failures = 0;
    while failures < patience.most_failures() && !run.is_stopped() {
        let mut round = Vec::new();
        while round.len() < run.slots() && !open.is_empty() {
            let specimen = open.remove(match patience {
                Patience::Short => open.len() * (round.len() + 1) / (run.slots() + 1),
                Patience::Long => 0,
            });
            if !run.was_tested(&specimen) && run.gate.admits(pass, &specimen) {
                round.push(Candidate::leap(&run.best, pass, specimen));
            }
        }
        if round.is_empty() {
            break;
        }
        let size = |index: usize| round[index].specimen.measure;
        if run
            .test(&round, |passed, other| size(passed) < size(other))?
            .contains(&Verdict::Interesting)
        {
            return Ok(true);
        }
        failures += round.len();
        if patience == Patience::Short {
            open.retain(|other| {
                !round
                    .iter()
                    .any(|failed| is_part_of(other, &failed.specimen, &run.best))
            });
        }
    }
    Ok(false)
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

/// Whether `part` keeps less of the code of `base` than `whole` does, and nothing else of it.
fn is_part_of(part: &Specimen, whole: &Specimen, base: &Specimen) -> bool {
    let has = |specimen: &Specimen, key| specimen.module.position(key).is_some();
    let kept = || {
        base.module
            .code()
            .map(|(_, each)| (has(part, each.key), has(whole, each.key)))
    };
    kept().all(|kept| kept != (true, false)) && kept().any(|kept| kept == (false, true))
}
