//! What a bug might depend on, in the terms of [`crate::search`].
//!
//! Traits of a kind ("has an `OpPhi`") carry what one test showed over to edits elsewhere. Traits of
//! one instruction tell two edits of the same kind apart, so that neither is ruled out by the other.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Instruction, OpExt, Operand};
use crate::passes::suspicion;
use crate::search::{Profile, Trait, knob};

#[derive(Hash)]
enum Aspect {
    Kind,
    Reference,
    Instruction,
    Operand,
    Version,
    UnusedIds,
}

fn named(aspect: Aspect, what: impl Hash, weight: f32) -> Trait {
    Trait {
        id: FxBuildHasher.hash_one((aspect, what)),
        weight,
    }
}

pub fn profile(module: &Analysis) -> Profile {
    let mut traits = Vec::with_capacity(module.len() * 8);
    let weights = ["wkind", "wref", "winst", "wop"]
        .into_iter()
        .zip([0.2, 0.03, 0.01, 0.003])
        .map(|(n, d)| knob(n, d) as f32)
        .collect::<Vec<_>>();
    for instruction in &module.instructions {
        let (key, kind) = (instruction.key, suspicion::kind(instruction));
        let weight = suspicion::weight(module, instruction);
        traits.push(named(Aspect::Kind, kind, weight * weights[0]));
        traits.push(named(
            Aspect::Instruction,
            (key, instruction.opcode),
            weight * weights[2],
        ));
        let is_list = matches!(instruction.op(), Op::EntryPoint | Op::TypeStruct)
            || instruction.op().is_debug();
        for (index, operand) in instruction
            .ty
            .map(Operand::Id)
            .iter()
            .chain(&instruction.operands)
            .enumerate()
        {
            // Keys rather than ids, and no index in a list, so that a trait outlives other edits.
            let place = if is_list { 0 } else { index };
            let def = operand.id().and_then(|id| module.def(id));
            let content = def.map_or(operand.word(), |def| def.key.0);
            traits.push(named(
                Aspect::Operand,
                (key, place, content),
                weight * weights[3],
            ));
            if let Some(def) = def.filter(|def| is_telling(instruction, def)) {
                traits.push(named(
                    Aspect::Reference,
                    (kind, suspicion::kind(def)),
                    weight * weights[1],
                ));
            }
        }
    }
    traits.push(named(
        Aspect::Version,
        module.version,
        knob("wver", 0.03) as f32,
    ));
    traits.extend(
        module
            .has_unused_ids()
            .then(|| named(Aspect::UnusedIds, (), 0.01)),
    );
    Profile::new(traits, knob("repeat", 0.1) as f32)
}

fn is_telling(user: &Instruction, def: &Instruction) -> bool {
    def.op() != Op::Label && user.op() != Op::EntryPoint
}
