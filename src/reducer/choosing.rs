//! Tries the opportunities of a pass that exclude each other, such as the iterations of a loop.
//!
//! Which of them keeps a wrong result depends on the values that it leaves, not only on what it
//! takes away. So no failure rules another out, but it makes the code that it kept less suspect.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::ReduceError;
use super::candidate::{Candidate, Specimen};
use super::run::Run;
use crate::ir::Key;
use crate::oracle::Verdict;
use crate::passes::{self, Pass};
use crate::search::spread;

/// How many instructions may be copied to build one pass's alternatives.
const EFFORT: usize = 300_000;
const FEWEST_ALTERNATIVES: usize = 16;

/// Goes on until `patience` tests in a row have failed.
pub fn choose(run: &mut Run, pass: &'static Pass, patience: usize) -> Result<(), ReduceError> {
    let mut cleared = FxHashSet::default();
    while choose_once(run, pass, patience, &mut cleared)? {}
    Ok(())
}

/// Says whether one passed.
fn choose_once(
    run: &mut Run,
    pass: &'static Pass,
    patience: usize,
    cleared: &mut FxHashSet<Key>,
) -> Result<bool, ReduceError> {
    let mut open = alternatives(run, pass);
    let mut failures = 0;
    while failures < patience && !run.is_stopped() {
        let (mut round, mut cleared_if_all_fail) = (Vec::new(), cleared.clone());
        while round.len() < run.slots().min(patience)
            && let Some(index) = most_telling(&run.best, &open, &cleared_if_all_fail)
        {
            let specimen = open.remove(index);
            if !run.was_tested(&specimen) && run.gate.admits(pass, &specimen) {
                cleared_if_all_fail.extend(code(&specimen));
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
        *cleared = cleared_if_all_fail;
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

/// The first that keeps closest to half of the suspect code.
fn most_telling(
    best: &Specimen,
    open: &[Arc<Specimen>],
    cleared: &FxHashSet<Key>,
) -> Option<usize> {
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
