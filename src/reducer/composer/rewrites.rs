//! Candidates that start with a pass of the optimiser.

use rustc_hash::FxHashSet;

use super::chains;
use super::lineup::Lineup;
use super::trials::Trials;
use crate::passes::{Pass, Step};
use crate::reducer::candidate::{Candidate, Fingerprint};

/// By what factor the optimiser may grow a module before the edits that follow.
const MOST_GROWTH: usize = 4;

/// What the optimiser makes of the best module may well be larger, so it counts together with the
/// edits that it opens the way for.
pub fn add(
    lineup: &mut Lineup,
    passes: &[&'static Pass],
    trials: &mut Trials,
    done: &mut FxHashSet<(Fingerprint, &'static str)>,
) {
    let best = &lineup.run.best;
    for &pass in passes {
        let Step::Optimiser(flags) = pass.step else {
            continue;
        };
        if lineup.is_full() || !done.insert((best.fingerprint(), pass.name)) {
            continue;
        }
        if let Some(tip) = optimised(lineup, pass, flags) {
            let floor = tip.chance() / 2.0;
            let tip = chains::extend(lineup, passes, trials, tip, floor);
            if tip.specimen.measure < best.measure && lineup.is_new(&tip.specimen) {
                lineup.choose(vec![tip], "a rewrite, as no edit is likely");
            }
        }
    }
}

fn optimised(lineup: &Lineup, pass: &'static Pass, flags: &[&str]) -> Option<Candidate> {
    let (run, best) = (lineup.run, &lineup.run.best);
    let specimen = best.optimised(run.job.tools, flags)?;
    let is_modest = specimen.measure.instructions <= best.measure.instructions * MOST_GROWTH;
    let changed = is_modest && specimen.fingerprint() != best.fingerprint();
    let tip = changed.then(|| lineup.extended(&lineup.start(), pass, &specimen))?;
    (tip.chance() > 0.0 && run.gate.admits(pass, &specimen)).then_some(tip)
}
