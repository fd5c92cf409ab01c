//! Candidates that carry one edit, for when none is likely to pass.

use rayon::prelude::*;

use super::lineup::Lineup;
use super::trials::{Effect, Trials, Trust};
use crate::edit::{self, Opportunity, Sweep};
use crate::passes::Pass;
use crate::reducer::candidate::Specimen;

/// Up to this much work, in instructions copied, waking other threads costs more than it saves.
const WORK_PER_THREAD: usize = 4000;

/// An edit that only simplifies tends to fail again after each gain, so removals go first.
const SIMPLIFICATION_FACTOR: f64 = 0.05;

type Single<'o> = (&'static Pass, &'o Opportunity, Sweep);

/// Fills the round with single edits of the best module, the likeliest first. Each is also tried
/// unswept, since a bug may need what the edit leaves unused.
pub fn add(lineup: &mut Lineup, passes: &[&'static Pass], trials: &mut Trials, trust: Trust) {
    if lineup.is_full() {
        return;
    }
    let (run, best) = (lineup.run, &lineup.run.best);
    let found: Vec<_> = passes
        .iter()
        .map(|&pass| (pass, lineup.find(pass, best)))
        .collect();
    let singles: Vec<Single> = (found.iter())
        .flat_map(|(pass, found)| found.iter().map(move |opportunity| (*pass, opportunity)))
        .flat_map(|(pass, opportunity)| {
            [pass.sweep(), Sweep::No].map(|sweep| (pass, opportunity, sweep))
        })
        .collect();

    let chance = |trials: &Trials, &(_, opportunity, sweep): &Single| {
        trials.chance(best, opportunity, sweep, &lineup.beliefs, trust)
    };
    let unknown: Vec<&Single> = singles
        .iter()
        .filter(|single| chance(trials, single).is_none())
        .collect();
    let (policy, stop) = (&run.gate.policy, &run.job.stop);
    let effects: Vec<_> = (unknown
        .par_iter()
        .with_min_len(WORK_PER_THREAD / best.measure.instructions.max(1) + 1))
    .map(|&&(_, opportunity, sweep)| {
        let edited = (!stop.is_cancelled())
            .then(|| edit::apply(&best.module, [opportunity], policy, sweep))?;
        let specimen = Specimen::new(edited);
        (specimen.measure < best.measure).then(|| Effect::of(best, &specimen))
    })
    .collect();
    for (&(_, opportunity, sweep), effect) in unknown.into_iter().zip(effects) {
        trials.record(best, opportunity, sweep, effect);
    }

    let mut ranked: Vec<(f64, Single)> = singles
        .iter()
        .filter_map(|single| Some((chance(trials, single)?, *single)))
        .collect();
    ranked.retain(|&(chance, _)| chance > 0.0);

    for (chance, (_, opportunity, sweep)) in &mut ranked {
        *chance *= if trials.removes_instructions(opportunity, *sweep) {
            1.0
        } else {
            SIMPLIFICATION_FACTOR
        };
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, (pass, opportunity, sweep)) in ranked {
        if lineup.is_full() {
            break;
        }
        let specimen = lineup.apply(best, [opportunity], sweep);
        let candidate = lineup.extended(&lineup.start(), pass, &specimen);
        if candidate.chance() == 0.0 {
            continue;
        }
        if specimen.measure < best.measure
            && !run.was_tested(&specimen)
            && run.gate.admits(pass, &specimen)
        {
            lineup.choose(Vec::from_iter(
                lineup.is_new(&specimen).then_some(candidate),
            ));
        } else {
            trials.record(best, opportunity, sweep, None);
        }
    }
}
