//! What a bug might depend on, in the terms of [`crate::search`].
//!
//! Traits of a kind ("has an `OpPhi`") carry what one test showed over to edits elsewhere. Traits of
//! one instruction tell two edits of the same kind apart, so that neither is ruled out by the other.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Instruction, Operand};
use crate::passes::suspicion;
use crate::search::{Profile, Trait, knob};

#[derive(Hash)]
enum Aspect {
    Kind,
    Reference,
    Context,
    Decorations,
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

#[derive(Clone, Copy, Default)]
struct Context {
    /// Some entry point can reach it. Most tools look at nothing else.
    runs: bool,
    in_loop: bool,
}

fn contexts(module: &Analysis) -> Vec<Context> {
    let mut contexts = vec![Context::default(); module.len()];
    let entries = module.entry_points().filter_map(|(_, entry)| entry.id(1));
    for function in module.call_trees(entries) {
        let mut in_loop = vec![false; function.blocks.len()];
        if let [only] = &function.blocks[..] {
            contexts[only.range.clone()].fill(Context {
                runs: true,
                in_loop: false,
            });
            continue;
        }
        let flow = module.flow(function);
        for &block in flow.structured_order() {
            in_loop[block] = flow.is_loop_header(block)
                || flow.enclosing[block].is_some_and(|header| in_loop[header]);
            let context = Context {
                runs: flow.is_reachable(block),
                in_loop: in_loop[block],
            };
            contexts[function.blocks[block].range.clone()].fill(context);
        }
    }
    contexts
}

pub fn profile(module: &Analysis) -> Profile {
    let mut traits = Vec::with_capacity(module.len() * 8);
    let weights = ["wkind", "wref", "winst", "wop"]
        .into_iter()
        .zip([0.2, 0.07, 0.01, 0.008])
        .map(|(n, d)| knob(n, d) as f32)
        .collect::<Vec<_>>();
    let contexts = contexts(module);
    for (instruction, context) in module.instructions.iter().zip(contexts) {
        let (key, kind) = (instruction.key, suspicion::kind(module, instruction));
        let weight = suspicion::weight(module, instruction);
        traits.push(named(Aspect::Kind, kind, weight * weights[0]));
        traits.push(named(
            Aspect::Instruction,
            (key, instruction.opcode),
            weight * weights[2],
        ));
        for (place, is_there) in [context.runs, context.in_loop].into_iter().enumerate() {
            traits.extend(
                is_there.then(|| named(Aspect::Context, (kind, place), weight * weights[1])),
            );
        }
        // So that the failure of a module with one decoration less says nothing about one without its target.
        let decorations = instruction
            .result
            .map_or(0, |id| module.decorations(id).count());
        traits.push(named(
            Aspect::Decorations,
            (key, decorations),
            weight * weights[3] / 4.0,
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
            if index == 1
                && (instruction.op() == Op::MemberName || instruction.decoration_index() == Some(2))
            {
                // A member's number changes whenever an earlier member goes.
                continue;
            }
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
                    (kind, suspicion::kind(module, def)),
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
