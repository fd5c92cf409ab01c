//! Candidates that carry many edits. The constants were chosen as those of [`crate::search::Beliefs`].

use super::lineup::Lineup;
use super::trials::{Effect, Trials, Trust};
use crate::edit::{Opportunity, Sweep};
use crate::passes::{Pass, Step};
use crate::reducer::candidate::Candidate;
use crate::search::{Fit, take_by_halving};

/// How many instructions may be copied for one candidate that already has a gain.
const EFFORT: usize = 100_000;
/// How many copies may go into finding the first gain: enough to halve any list, several times over.
const ATTEMPTS: usize = 100;

/// Further slots are better spent on candidates that take other edits.
const LONGEST_CHAIN: usize = 3;
/// A little below an even chance, since a pass brings a gain as well as an answer.
const BOLDNESS: f64 = 0.8;
/// At 1, the chances in a chain divide evenly. Its far links pass more often than predicted, so they
/// go further. Fitted with 4 to 19 slots, where it saves a few percent of the tests in a row.
const DARING: f64 = 1.5;

/// Adds candidates of which each goes less far than the last, so that one that passes ends the rest.
pub fn add(lineup: &mut Lineup, passes: &[&'static Pass], trials: &mut Trials) {
    let links = lineup.free_slots().min(LONGEST_CHAIN);
    let mut chain = Vec::new();
    let mut tip = lineup.start();
    for link in (1..=links).rev() {
        let share = link as f64 / (links + 1) as f64;
        let floor = BOLDNESS * share.powf(if links > 1 { DARING } else { 1.0 });
        let steps = tip.steps.len();
        tip = extend(lineup, passes, trials, tip, floor);
        chain.extend((tip.steps.len() > steps).then(|| tip.clone()));
    }
    chain.reverse();
    lineup.choose(chain, "as many edits as are likely to pass");
}

/// Takes steps for as long as the chance of passing stays at or above `floor`.
pub fn extend(
    lineup: &Lineup,
    passes: &[&'static Pass],
    trials: &mut Trials,
    tip: Candidate,
    floor: f64,
) -> Candidate {
    let mut packer = Packer {
        lineup,
        trials,
        tip,
        floor,
        effort: 0,
        attempts: 0,
    };
    let mut idle = 0;
    for &pass in passes.iter().cycle() {
        let steps = packer.tip.steps.len();
        if steps > 0 || !matches!(pass.step, Step::Cosmetic(_)) {
            packer.step(pass);
        }
        idle = if packer.tip.steps.len() > steps {
            0
        } else {
            idle + 1
        };
        if idle >= passes.len() || packer.is_done() {
            break;
        }
    }
    packer.tip
}

struct Packer<'p, 'r, 'a> {
    lineup: &'p Lineup<'r, 'a>,
    trials: &'p mut Trials,
    tip: Candidate,
    floor: f64,
    effort: usize,
    attempts: usize,
}

impl Packer<'_, '_, '_> {
    fn is_done(&self) -> bool {
        self.effort > EFFORT && (!self.tip.steps.is_empty() || self.attempts > ATTEMPTS)
            || self.lineup.run.is_stopped()
    }

    fn step(&mut self, pass: &'static Pass) {
        let steps = self.tip.steps.len();
        let found = self.lineup.run.gate.opportunities(pass, &self.tip.specimen);
        let too_risky = self.pack(pass, found, pass.sweep());
        if self.tip.steps.len() == steps {
            // The risk may lie in what the sweep takes along.
            self.pack(pass, too_risky, Sweep::No);
        }
    }

    /// Takes as many opportunities as fit, and gives back those that were too risky alone.
    fn pack(
        &mut self,
        pass: &'static Pass,
        mut found: Vec<Opportunity>,
        sweep: Sweep,
    ) -> Vec<Opportunity> {
        let (lineup, base) = (self.lineup, self.tip.clone());
        let origin = &base.specimen;
        let trust = if origin.is_small() {
            Trust::SameBase
        } else {
            Trust::AnyBase
        };
        let mut too_risky = Vec::new();
        found.retain(|opportunity| {
            let known = self
                .trials
                .chance(origin, opportunity, sweep, &lineup.beliefs, trust);
            let fits = known.is_none_or(|alone| alone * base.chance() >= self.floor);
            too_risky.extend((!fits && known > Some(0.0)).then(|| opportunity.clone()));
            fits
        });

        let mut taken: Vec<&Opportunity> = Vec::new();
        take_by_halving(found.len(), |range| {
            if self.is_done() {
                return Fit::Stop;
            }
            self.attempts += 1;
            self.effort += origin.measure.instructions;
            let offered = &found[range];
            let specimen = lineup.apply(origin, taken.iter().copied().chain(offered), sweep);
            let before = &self.tip.specimen;
            let next = (specimen.measure < before.measure)
                .then(|| lineup.extended(&base, pass, &specimen));
            let is_risky = next
                .as_ref()
                .is_some_and(|next| next.chance() < self.floor || !lineup.is_new(&specimen));
            if let Some(next) =
                next.filter(|_| !is_risky && lineup.run.gate.admits(pass, &specimen))
            {
                taken.extend(offered);
                self.tip = next;
                return Fit::Done;
            }
            if let [single] = offered
                && (taken.is_empty() || trust == Trust::AnyBase)
            {
                let effect = is_risky.then(|| Effect::of(&lineup.run.gate, before, &specimen));
                self.trials.record(before, single, sweep, effect);
                too_risky.extend(is_risky.then(|| single.clone()));
            }
            Fit::TooMuch
        });
        too_risky
    }
}
