//! The tested modules that are most like the result and yet do not show the bug.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::candidate::Specimen;
use super::gate::Gate;
use crate::ir::{Id, Instruction, Module, Operand};

/// Candidates come ever closer to the result, so only the last few matter.
const KEPT: usize = 16;
const LARGEST: usize = 20_000;

/// Each with the module that it was made from.
#[derive(Default)]
pub struct Misses(VecDeque<(Arc<Specimen>, Arc<Specimen>)>);

/// Whether two modules have the same instructions, ids aside.
fn has_same_content(a: &Module, b: &Module) -> bool {
    let is_same = |(a, b): (&Instruction, &Instruction)| {
        let literal = |operand: &Operand| operand.id().is_none().then_some(*operand);
        (a.key, a.opcode) == (b.key, b.opcode)
            && a.operands
                .iter()
                .map(literal)
                .eq(b.operands.iter().map(literal))
    };
    a.instructions.len() == b.instructions.len()
        && a.instructions.iter().zip(&b.instructions).all(is_same)
}

impl Misses {
    pub fn note(&mut self, base: &Arc<Specimen>, specimen: &Arc<Specimen>) {
        if base.measure.instructions <= LARGEST {
            self.0.push_front((Arc::clone(base), Arc::clone(specimen)));
            self.0.truncate(KEPT);
        }
    }

    /// From the nearest. Users pass one on with the result, so they hold no text and no code that
    /// the result has lost.
    pub fn nearest(&self, gate: &Gate, result: &Specimen) -> Vec<Vec<u32>> {
        let distance = |miss: &&Arc<Specimen>| {
            let difference = gate.difference(result, miss);
            difference.lost.len() + difference.gained.len()
        };
        let current = self
            .0
            .iter()
            .filter(|(base, _)| has_same_content(&base.module, &result.module));
        let mut misses = Vec::from_iter(current.map(|(_, miss)| miss));
        misses.sort_by_cached_key(distance);
        Vec::from_iter(
            misses
                .iter()
                .map(|miss| under_ids_of(result, &miss.module).to_words()),
        )
    }
}

/// With the ids of `result` where it has the same instructions, so that a diff is short.
fn under_ids_of(result: &Specimen, miss: &Module) -> Module {
    let mut nearest = Module::clone(miss);
    nearest.bound = result.module.bound;
    let mut ids = FxHashMap::default();
    for (id, key) in miss
        .instructions
        .iter()
        .filter_map(|def| Some((def.result?, def.key)))
    {
        let same = result
            .module
            .position(key)
            .and_then(|at| result.module[at].result);
        ids.insert(
            id,
            same.unwrap_or_else(|| {
                nearest.bound = nearest.bound.saturating_add(1);
                Id(nearest.bound - 1)
            }),
        );
    }
    let renumbered = |id| ids.get(&id).copied().unwrap_or(id);
    for instruction in &mut nearest.instructions {
        instruction.map_references(renumbered);
        instruction.result = instruction.result.map(renumbered);
    }
    nearest
}
