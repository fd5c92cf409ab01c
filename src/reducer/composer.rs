//! The second phase: packs the edits of many passes into candidates that are worth a test.
//!
//! Building and validating are cheap beside a test. So a candidate takes edit after edit, each found
//! in the result of the last, until its chance of passing is down to about a half. When no edit is
//! that likely any more, the rest are tried one by one.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::candidate::{Candidate, Contribution, Fingerprint, Specimen};
use super::run::Run;
use crate::analysis::Analysis;
use crate::edit::{self, Opportunity, Sweep};
use crate::ir::Module;
use crate::passes::{Pass, Step};
use crate::search::{Beliefs, Difference, Fit, knob, take_by_halving};

/// Up to this many instructions, looking at every opportunity again costs less than a test.
const SMALL: usize = 150;
/// How many instructions may be copied for one candidate that already has a gain.
const EFFORT: usize = 100_000;

/// By what factor the optimiser may grow a module before the edits that follow.
const MOST_GROWTH: usize = 4;

/// What one opportunity did when it was last applied alone.
struct Trial {
    base: Fingerprint,
    /// `None` if the result was no smaller, or not admitted.
    difference: Option<Difference>,
}

pub struct Composer {
    passes: Vec<&'static Pass>,
    trials: FxHashMap<u64, Trial>,
    /// The modules that each optimiser pass has had.
    rewritten: FxHashSet<(Fingerprint, &'static str)>,
}

fn trial_key(opportunity: &Opportunity, sweep: Sweep) -> u64 {
    FxBuildHasher.hash_one((opportunity, sweep))
}

fn apply<'a>(
    run: &Run,
    base: &Specimen,
    opportunities: impl IntoIterator<Item = &'a Opportunity>,
    sweep: Sweep,
) -> Arc<Specimen> {
    Specimen::new(edit::apply(
        &base.module,
        opportunities,
        &run.gate.policy,
        sweep,
    ))
}

/// The candidate that `base` becomes with one more step.
fn extended(
    run: &Run,
    beliefs: &Beliefs,
    base: &Candidate,
    pass: &'static Pass,
    specimen: Arc<Specimen>,
) -> Candidate {
    let difference = run.best.profile().difference(specimen.profile());
    let step = Contribution {
        pass,
        from: base.specimen.measure,
        to: specimen.measure,
    };
    Candidate {
        steps: base.steps.iter().copied().chain([step]).collect(),
        chance: Some(beliefs.chance(&difference)),
        difference: Some(Arc::new(difference)),
        specimen,
    }
}

fn unchanged(run: &Run) -> Candidate {
    Candidate {
        specimen: Arc::clone(&run.best),
        steps: Vec::new(),
        difference: None,
        chance: Some(1.0),
    }
}

fn chance(candidate: &Candidate) -> f64 {
    candidate.chance.unwrap_or(1.0)
}

/// The candidates chosen so far for one round.
struct Round<'r, 'a> {
    run: &'r Run<'a>,
    /// As they would be if all of `chosen` failed, so that each new candidate asks something new.
    beliefs: Beliefs,
    chosen: Vec<Candidate>,
}

impl Round<'_, '_> {
    fn is_full(&self) -> bool {
        self.chosen.len() >= self.run.job.pool.jobs() || self.run.is_stopped()
    }

    fn is_new(&self, specimen: &Specimen) -> bool {
        let same = |chosen: &Candidate| chosen.specimen.fingerprint() == specimen.fingerprint();
        !self.run.was_tested(specimen) && !self.chosen.iter().any(same)
    }

    fn assume_failed(&mut self, from: usize) {
        if !self.is_full() {
            for difference in self.chosen[from..]
                .iter()
                .filter_map(|chosen| chosen.difference.as_ref())
            {
                self.beliefs.failed(Arc::clone(difference));
            }
        }
    }
}

impl Composer {
    pub fn new(passes: impl Iterator<Item = &'static Pass>) -> Self {
        Self {
            passes: passes.collect(),
            trials: FxHashMap::default(),
            rewritten: FxHashSet::default(),
        }
    }

    /// At most one candidate for each slot. None means that nothing is left to try.
    pub fn next_round(&mut self, run: &Run, beliefs: Beliefs) -> Vec<Candidate> {
        let mut round = Round {
            run,
            beliefs,
            chosen: Vec::new(),
        };
        while !round.is_full() && self.add_chain(&mut round) {}
        let is_large = run.best.measure.instructions > SMALL;
        if is_large && !round.is_full() {
            self.add_singles(&mut round, true, false);
        }
        if round.chosen.is_empty() || !is_large && !round.is_full() {
            self.add_singles(&mut round, false, false);
        }
        if round.chosen.is_empty() {
            self.add_rewrites(&mut round);
        }
        if round.chosen.is_empty() {
            self.add_singles(&mut round, false, true);
        }
        round.chosen
    }

    /// Adds candidates of which each goes further than the last, and says whether there was any.
    fn add_chain(&mut self, round: &mut Round) -> bool {
        let before = round.chosen.len();
        let links = (round.run.job.pool.jobs() - before).min(knob("links", 3.0) as usize);
        let mut tip = unchanged(round.run);
        for link in (1..=links).rev() {
            let floor = knob("floor", 0.8) * link as f64 / (links + 1) as f64;
            let steps = tip.steps.len();
            tip = self.extend(round, tip, floor);
            if tip.steps.len() > steps {
                round.chosen.push(tip.clone());
            }
        }
        round.assume_failed(before);
        round.chosen.len() > before
    }

    /// Takes steps while the chance of passing stays at or above `floor`.
    fn extend(&mut self, round: &Round, mut tip: Candidate, floor: f64) -> Candidate {
        let mut effort = 0;
        let mut idle = 0;
        for pass in self.passes.clone().into_iter().cycle() {
            let steps = tip.steps.len();
            if steps > 0 || !matches!(pass.step, Step::Cosmetic(_)) {
                tip = self.step(round, tip, pass, floor, &mut effort);
            }
            idle = if tip.steps.len() > steps { 0 } else { idle + 1 };
            if idle >= self.passes.len()
                || effort > EFFORT && !tip.steps.is_empty()
                || round.run.is_stopped()
            {
                break;
            }
        }
        tip
    }

    /// Takes as many of one pass's opportunities as fit.
    fn step(
        &mut self,
        round: &Round,
        base: Candidate,
        pass: &'static Pass,
        floor: f64,
        effort: &mut usize,
    ) -> Candidate {
        let (run, origin) = (round.run, &base.specimen);
        let mut found = pass.find(&origin.module);
        let trusts_old = origin.measure.instructions > SMALL;
        found.retain(|opportunity| {
            let known = self.known_chance(
                round,
                origin,
                trial_key(opportunity, pass.sweep()),
                trusts_old,
            );
            known.is_none_or(|alone| alone * chance(&base) >= floor)
        });
        let mut taken: Vec<&Opportunity> = Vec::new();
        let mut tip = base.clone();
        take_by_halving(found.len(), |range| {
            if *effort > EFFORT && !tip.steps.is_empty() || run.is_stopped() {
                return Fit::Stop;
            }
            *effort += origin.measure.instructions;
            let offered = &found[range];
            let specimen = apply(
                run,
                origin,
                taken.iter().copied().chain(offered),
                pass.sweep(),
            );
            let is_gain = specimen.measure < tip.specimen.measure;
            let next =
                is_gain.then(|| extended(run, &round.beliefs, &base, pass, Arc::clone(&specimen)));
            let worth_it = next.filter(|next| chance(next) >= floor && round.is_new(&specimen));
            let is_refused = worth_it.is_some() && !run.admits(pass, &specimen);
            if let Some(next) = worth_it.filter(|_| !is_refused) {
                taken.extend(offered);
                tip = next;
                return Fit::Done;
            }
            if let [single] = offered {
                let difference = (is_gain && !is_refused)
                    .then(|| tip.specimen.profile().difference(specimen.profile()));
                let trial = Trial {
                    base: tip.specimen.fingerprint(),
                    difference,
                };
                if taken.is_empty() || trusts_old {
                    self.trials.insert(trial_key(single, pass.sweep()), trial);
                }
            }
            let changed_nothing =
                !is_gain && specimen.module.instructions == tip.specimen.module.instructions;
            if changed_nothing && taken.is_empty() {
                Fit::Done
            } else {
                Fit::TooMuch
            }
        });
        tip
    }

    /// Adds what the optimiser makes of the best module. That may well be larger, so it counts
    /// together with the edits that it opens the way for.
    fn add_rewrites(&mut self, round: &mut Round) {
        let (run, best) = (round.run, &round.run.best);
        for pass in self.passes.clone() {
            let Step::Optimiser(flags) = pass.step else {
                continue;
            };
            if round.is_full() || !self.rewritten.insert((best.fingerprint(), pass.name)) {
                continue;
            }
            let words = run.job.tools.optimise(&best.module.to_words(), flags).ok();
            let Some(module) = words.and_then(|words| Module::from_words(&words).ok()) else {
                continue;
            };
            let specimen = Specimen::new(Arc::new(Analysis::new(edit::adopt_keys(
                &best.module,
                module,
            ))));
            let tip = extended(
                run,
                &round.beliefs,
                &unchanged(run),
                pass,
                Arc::clone(&specimen),
            );
            let is_modest =
                specimen.measure.instructions <= best.measure.instructions * MOST_GROWTH;
            if is_modest
                && specimen.fingerprint() != best.fingerprint()
                && chance(&tip) > 0.0
                && run.admits(pass, &specimen)
            {
                let floor = chance(&tip) / 2.0;
                let tip = self.extend(round, tip, floor);
                if tip.specimen.measure < best.measure && round.is_new(&tip.specimen) {
                    round.chosen.push(tip);
                }
            }
        }
    }

    /// The chance of an opportunity alone, if it has been applied before: to `base`, or with
    /// `trusts_old` to any module.
    fn known_chance(
        &self,
        round: &Round,
        base: &Specimen,
        key: u64,
        trusts_old: bool,
    ) -> Option<f64> {
        let trial = self
            .trials
            .get(&key)
            .filter(|trial| trusts_old || trial.base == base.fingerprint())?;
        Some(
            trial
                .difference
                .as_ref()
                .map_or(0.0, |difference| round.beliefs.chance(difference)),
        )
    }

    /// Fills the round with single edits of the best module, the likeliest first. Each is also
    /// tried unswept, since a bug may need what the edit leaves unused.
    fn add_singles(&mut self, round: &mut Round, trusts_old: bool, cosmetic: bool) {
        let (run, best) = (round.run, &round.run.best);
        let hopeless = 0.0;
        let mut singles = Vec::new();
        for &pass in self
            .passes
            .iter()
            .filter(|pass| matches!(pass.step, Step::Cosmetic(_)) == cosmetic)
        {
            for opportunity in pass
                .find(&best.module)
                .into_iter()
                .take_while(|_| !run.is_stopped())
            {
                for sweep in [pass.sweep(), Sweep::No] {
                    let key = trial_key(&opportunity, sweep);
                    let chance = self
                        .known_chance(round, best, key, trusts_old)
                        .unwrap_or_else(|| {
                            let specimen = apply(run, best, [&opportunity], sweep);
                            let is_gain = specimen.measure < best.measure;
                            let difference =
                                is_gain.then(|| best.profile().difference(specimen.profile()));
                            let chance = difference
                                .as_ref()
                                .map_or(0.0, |difference| round.beliefs.chance(difference));
                            self.trials.insert(
                                key,
                                Trial {
                                    base: best.fingerprint(),
                                    difference,
                                },
                            );
                            chance
                        });
                    singles.extend(
                        (chance > hopeless).then(|| (chance, pass, opportunity.clone(), sweep)),
                    );
                }
            }
        }
        singles.sort_by(|a, b| b.0.total_cmp(&a.0));

        for (_, pass, opportunity, sweep) in singles {
            if round.is_full() {
                break;
            }
            let specimen = apply(run, best, [&opportunity], sweep);
            let candidate = extended(
                run,
                &round.beliefs,
                &unchanged(run),
                pass,
                Arc::clone(&specimen),
            );
            if chance(&candidate) <= hopeless {
                continue;
            }
            if specimen.measure < best.measure
                && round.is_new(&specimen)
                && run.admits(pass, &specimen)
            {
                round.chosen.push(candidate);
                round.assume_failed(round.chosen.len() - 1);
            } else {
                let trial = Trial {
                    base: best.fingerprint(),
                    difference: None,
                };
                self.trials.insert(trial_key(&opportunity, sweep), trial);
            }
        }
    }
}
