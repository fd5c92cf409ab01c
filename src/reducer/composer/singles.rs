//! Candidates that carry one edit, for when none is likely to pass.

use rayon::prelude::*;

use super::lineup::Lineup;
use super::trials::{Effect, Trials, Trust};
use crate::edit::{self, Opportunity, Sweep};
use crate::passes::Pass;
use crate::reducer::candidate::Specimen;

/// How many instructions may be copied to look at edits before the next test.
const BATCH_EFFORT: usize = 100_000;
/// Up to this much work, in instructions copied, waking other threads costs more than it saves.
const WORK_PER_THREAD: usize = 4000;

/// An edit that only simplifies tends to fail again after each gain, so removals go first.
const SIMPLIFICATION_FACTOR: f64 = 0.05;

type Single<'o> = (&'static Pass, &'o Opportunity, Sweep);

/// Fills the line-up with single edits of the best module, the likeliest first. Each is also tried
/// unswept, since a bug may need what the edit leaves unused.
pub fn add(lineup: &mut Lineup, passes: &[&'static Pass], trials: &mut Trials, trust: Trust) {
    if lineup.is_full() {
        return;
    }
    let best = &lineup.run.best;
    let found: Vec<_> = passes
        .iter()
        .map(|&pass| (pass, lineup.run.gate.opportunities(pass, best)))
        .collect();
    let singles: Vec<Single> = (found.iter())
        .flat_map(|(pass, found)| found.iter().map(move |opportunity| (*pass, opportunity)))
        .flat_map(|(pass, opportunity)| {
            [pass.sweep(), Sweep::No].map(|sweep| (pass, opportunity, sweep))
        })
        .collect();

    // In batches, so that a large module is not copied for each of its edits before the next test.
    let batch = (BATCH_EFFORT / best.measure.instructions.max(1)).max(lineup.free_slots());
    let is_known = |&&(_, opportunity, sweep): &&Single| {
        trials
            .chance(best, opportunity, sweep, &lineup.beliefs, trust)
            .is_some()
    };
    let (known, unknown): (Vec<&Single>, Vec<&Single>) = singles.iter().partition(is_known);
    let mut batches = unknown.chunks(batch);
    let first = batches.next().unwrap_or_default();
    try_out(lineup, first, trials);
    choose(
        lineup,
        known.iter().chain(first).map(|&&single| single),
        trials,
        trust,
    );
    for batch in batches {
        if lineup.is_full() {
            break;
        }
        try_out(lineup, batch, trials);
        choose(lineup, batch.iter().map(|&&single| single), trials, trust);
    }
}

fn try_out(lineup: &Lineup, singles: &[&Single], trials: &mut Trials) {
    let (best, gate) = (&lineup.run.best, &lineup.run.gate);
    let effects: Vec<_> = (singles
        .par_iter()
        .with_min_len(WORK_PER_THREAD / best.measure.instructions.max(1) + 1))
    .map(|&&(_, opportunity, sweep)| {
        let specimen = Specimen::new(edit::apply(
            &best.module,
            [opportunity],
            &gate.policy,
            sweep,
        ));
        (specimen.measure < best.measure).then(|| Effect::of(gate, best, &specimen))
    })
    .collect();
    for (&&(_, opportunity, sweep), effect) in singles.iter().zip(effects) {
        trials.record(best, opportunity, sweep, effect);
    }
}

fn choose<'o>(
    lineup: &mut Lineup,
    singles: impl Iterator<Item = Single<'o>>,
    trials: &mut Trials,
    trust: Trust,
) {
    let (run, best) = (lineup.run, &lineup.run.best);
    let promise = |single @ (_, opportunity, sweep): Single<'o>| {
        let chance = trials
            .chance(best, opportunity, sweep, &lineup.beliefs, trust)
            .filter(|&chance| chance > 0.0)?;
        let factor = if trials.removes_instructions(opportunity, sweep) {
            1.0
        } else {
            SIMPLIFICATION_FACTOR
        };
        Some((chance * factor, single))
    };
    let mut ranked: Vec<(f64, Single)> = singles.filter_map(promise).collect();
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
            let candidate = lineup.kept_compact(candidate);
            if run.was_tested(&candidate.specimen) {
                trials.record(best, opportunity, sweep, None);
            }
            let new = lineup.is_new(&candidate.specimen).then_some(candidate);
            lineup.choose(Vec::from_iter(new), "one edit, as none is likely");
        } else {
            trials.record(best, opportunity, sweep, None);
        }
    }
}
