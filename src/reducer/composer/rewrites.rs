//! Candidates that start with a pass of the optimiser.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::chains;
use super::lineup::Lineup;
use super::trials::Trials;
use crate::analysis::Analysis;
use crate::edit;
use crate::ir::Module;
use crate::passes::{Pass, Step};
use crate::reducer::candidate::{Candidate, Fingerprint, Specimen};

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
                lineup.choose(vec![tip]);
            }
        }
    }
}

/// An optimiser that fails, crashes or hangs just gives no candidate.
fn optimised(lineup: &Lineup, pass: &'static Pass, flags: &[&str]) -> Option<Candidate> {
    let (run, best) = (lineup.run, &lineup.run.best);
    let words = run
        .job
        .tools
        .optimise(&best.module.to_words(), flags)
        .ok()?;
    let module = edit::adopt_keys(&best.module, Module::from_words(&words).ok()?);
    let specimen = Specimen::new(Arc::new(Analysis::new(module)));
    let is_modest = specimen.measure.instructions <= best.measure.instructions * MOST_GROWTH;
    let changed = is_modest && specimen.fingerprint() != best.fingerprint();
    let tip = changed.then(|| lineup.extended(&lineup.start(), pass, &specimen))?;
    (tip.chance() > 0.0 && run.gate.admits(pass, &specimen)).then_some(tip)
}
