//! What each opportunity did when it was last applied alone, so that it need not be built again.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::edit::{Opportunity, Sweep};
use crate::reducer::candidate::Specimen;
use crate::reducer::gate::Gate;
use crate::search::{Beliefs, Difference};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    SameBase,
    /// In a large module, most edits do what they did before some distant change.
    AnyBase,
}

pub struct Effect {
    difference: Difference,
    removes_instructions: bool,
}

impl Effect {
    pub fn of(gate: &Gate, before: &Specimen, after: &Specimen) -> Self {
        Self {
            difference: gate.difference(before, after),
            removes_instructions: after.measure.instructions < before.measure.instructions,
        }
    }
}

#[derive(Default)]
pub struct Trials(FxHashMap<u64, (u64, Option<Effect>)>);

fn key(opportunity: &Opportunity, sweep: Sweep) -> u64 {
    FxBuildHasher.hash_one((opportunity, sweep))
}

impl Trials {
    /// `effect` is `None` if the result was of no use: no smaller, or not admitted.
    pub fn record(
        &mut self,
        base: &Specimen,
        opportunity: &Opportunity,
        sweep: Sweep,
        effect: Option<Effect>,
    ) {
        self.0
            .insert(key(opportunity, sweep), (base.serial, effect));
    }

    pub fn removes_instructions(&self, opportunity: &Opportunity, sweep: Sweep) -> bool {
        matches!(self.0.get(&key(opportunity, sweep)), Some((_, Some(effect))) if effect.removes_instructions)
    }

    pub fn chance(
        &self,
        base: &Specimen,
        opportunity: &Opportunity,
        sweep: Sweep,
        beliefs: &Beliefs,
        trust: Trust,
    ) -> Option<f64> {
        let (serial, effect) = self.0.get(&key(opportunity, sweep))?;
        (trust == Trust::AnyBase || *serial == base.serial).then(|| {
            effect
                .as_ref()
                .map_or(0.0, |effect| beliefs.chance(&effect.difference))
        })
    }
}
