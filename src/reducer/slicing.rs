//! The first phase: a search for the few instructions to keep.

use std::sync::Arc;

use rayon::prelude::*;

use super::ReduceError;
use super::candidate::{Candidate, Specimen};
use super::gate::Gate;
use super::run::Run;
use crate::edit::{self, Sweep};
use crate::oracle::Verdict;
use crate::passes::Pass;
use crate::passes::slice::{Closure, Ranking, Slicer};
use crate::search::Boundary;

/// Above this many instructions, a failed slice has lost too much to say what was needed.
const LARGEST_TO_LEARN_FROM: usize = 20_000;
/// A bug that needs more separate places than this is better served by taking things away.
const MOST_SEARCHES: usize = 8;

/// The passes that follow settle a few suspects in the tests that they need anyway. So a search
/// ends once no more than these are left, or once its favourites hold enough of the weight.
const FEW_ITEMS: usize = 6;
const MOST_FAVOURITES: usize = 2;
const FAVOURITES_SHARE: f64 = 0.6;
/// A single item can bring any number of instructions along. Above this many, no search is cut short.
const MODEST: usize = 500;

/// Finds the last needed item by bisecting the prefixes of a ranking, and then searches again in
/// what comes before it, until the needed items pass alone or little else is left.
pub fn slice(run: &mut Run, pass: &'static Pass) -> Result<(), ReduceError> {
    let base = Arc::clone(&run.best.module);
    let policy = run.gate.policy.clone();
    let slicer = Slicer::new(&base, &policy);
    let mut ranking = slicer.first_ranking();
    let mut needed = Vec::new();
    for _ in 0..MOST_SEARCHES {
        let Some(next) = bisect(run, pass, &slicer, &ranking, &mut needed)? else {
            break;
        };
        ranking = next;
    }
    Ok(())
}

/// Narrows down the shortest prefix that passes together with `needed`, and adds its last item to
/// those. Gives the ranking for the next search, unless too little that is unrelated is left.
fn bisect(
    run: &mut Run,
    pass: &'static Pass,
    slicer: &Slicer,
    ranking: &Ranking,
    needed: &mut Vec<usize>,
) -> Result<Option<Ranking>, ReduceError> {
    let mut boundary = Boundary::new(ranking.weights.iter().copied());
    let mut may_leap = true;

    loop {
        let (low, high) = boundary.open().into_inner();
        let is_modest = run.best.measure.instructions <= MODEST;
        if high == 0 || is_modest && high <= FEW_ITEMS || run.is_stopped() {
            return Ok(None);
        }

        let favourites = boundary
            .favourites(MOST_FAVOURITES, FAVOURITES_SHARE)
            .filter(|lengths| {
                // A wrong guess deep inside constructs or calls would keep them all.
                low > 0
                    && slicer.size(lengths.iter().map(|length| ranking.items[length - 1])) <= MODEST
            });
        if let Some(favourites) = favourites.or((low == high).then(|| vec![high])) {
            let item = |length: usize| ranking.items[length - 1];
            let doubtful: Vec<usize> = (low..=high)
                .filter(|length| !favourites.contains(length))
                .map(item)
                .collect();
            needed.extend(favourites.into_iter().map(item));
            let goes_on = !is_modest || low > ranking.related + 1;
            return Ok(goes_on
                .then(|| slicer.ranking_around(needed, &doubtful, &ranking.items[..low - 1])));
        }
        let is_huge = run.best.measure.instructions > LARGEST_TO_LEARN_FROM;
        if is_huge && high - low < low / 8 && std::mem::take(&mut may_leap) {
            // Every further probe would be as huge, so see whether the open items pass alone.
            let open = &ranking.items[low - 1..high];
            if let Slice::Admitted(specimen) =
                build(&run.gate, pass, &run.best, slicer, needed, open)
                && !run.was_tested(&specimen)
                && run.test(&[candidate(&run.best, pass, specimen)], |_, _| false)?
                    == [Verdict::Interesting]
            {
                return bisect(run, pass, slicer, &ranking.narrowed(low..=high), needed);
            }
        }
        let lengths = boundary.probes(run.slots());
        let (gate, best, needed) = (&run.gate, &run.best, &*needed);
        let build =
            |&length: &usize| build(gate, pass, best, slicer, needed, &ranking.items[..length]);
        let built: Vec<Slice> = lengths.par_iter().map(build).collect();

        let (mut probes, mut candidates) = (Vec::new(), Vec::<Candidate>::new());
        for (length, slice) in lengths.into_iter().zip(built) {
            match slice {
                Slice::NoGain => boundary.record(length, true),
                Slice::Admitted(specimen) if !run.was_tested(&specimen) => {
                    if candidates
                        .iter()
                        .all(|other| other.specimen.fingerprint() != specimen.fingerprint())
                    {
                        probes.push(length);
                        candidates.push(candidate(&run.best, pass, specimen));
                    }
                }
                _ => boundary.record(length, false),
            }
        }
        let verdicts = run.test(&candidates, |passed, other| {
            passed < other
                && candidates[passed].specimen.measure < candidates[other].specimen.measure
        })?;
        for (length, verdict) in probes.into_iter().zip(verdicts) {
            if verdict != Verdict::Cancelled {
                boundary.record(length, verdict == Verdict::Interesting);
            }
        }
    }
}

enum Slice {
    /// It is no smaller than the best, so it counts as passing.
    NoGain,
    Refused,
    Admitted(Arc<Specimen>),
}

fn build(
    gate: &Gate,
    pass: &Pass,
    best: &Specimen,
    slicer: &Slicer,
    needed: &[usize],
    prefix: &[usize],
) -> Slice {
    for closure in [Closure::Hard, Closure::Soft] {
        let cut = slicer.cut(needed.iter().chain(prefix).copied(), closure);
        let specimen = Specimen::new(edit::apply(slicer.module, [&cut], &gate.policy, Sweep::No));
        if specimen.measure >= best.measure {
            return if closure == Closure::Hard {
                Slice::NoGain
            } else {
                Slice::Refused
            };
        }
        if gate.admits(pass, &specimen) {
            return Slice::Admitted(specimen);
        }
    }
    Slice::Refused
}

fn candidate(best: &Specimen, pass: &'static Pass, specimen: Arc<Specimen>) -> Candidate {
    let learns = best.measure.instructions <= LARGEST_TO_LEARN_FROM;
    Candidate {
        difference: learns.then(|| Arc::new(best.profile().difference(specimen.profile()))),
        ..Candidate::leap(best, pass, specimen)
    }
}
