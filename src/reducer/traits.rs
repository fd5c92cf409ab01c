//! What a bug might depend on, in the terms of [`crate::search`].
//!
//! Traits of a kind ("has an `OpPhi`") carry what one test showed over to edits elsewhere. Traits of
//! one instruction tell two edits of the same kind apart, so that neither is ruled out by the other.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use spirv::Op;

use crate::analysis::{Analysis, Liveness};
use crate::interpreter::Trace;
use crate::ir::{Instruction, Operand};
use crate::passes::suspicion;
use crate::search::{Profile, Trait};

/// Losing one of several instructions of a kind matters this much beside losing the last.
const REPEAT_FACTOR: f32 = 0.1;

#[derive(Clone, Copy, Hash)]
enum Aspect {
    /// There is an instruction of some kind.
    Kind,
    /// One of some kind refers to one of another.
    Reference,
    /// An entry point can reach one of some kind. Most tools look at nothing else.
    Runs,
    InLoop,
    /// One particular instruction exists.
    Instruction,
    Operand,
    /// How many decorations it has. So the failure of a module that lacks one of them says nothing
    /// about a module that lacks their target.
    Decorations,
    /// How much an array holds, however that is divided between its length and its element.
    Capacity,
    /// One particular instruction ran, and an output depends on it. The next four are of such only,
    /// and the weights of all five were fitted on twenty miscompilations, real and emulated.
    Observed,
    ObservedKind,
    /// It ran several times in one invocation.
    Repeats,
    /// It had several values.
    Varies,
    /// Its first value.
    Value,
    Version,
    UnusedIds,
}

impl Aspect {
    fn of(self, what: impl Hash, suspicion: f32) -> Trait {
        let weight = match self {
            Self::Kind | Self::ObservedKind => 0.2,
            Self::Reference | Self::Runs | Self::InLoop => 0.07,
            Self::Observed | Self::Repeats | Self::Varies | Self::Value => 0.05,
            Self::Version => 0.03,
            Self::Instruction | Self::UnusedIds => 0.01,
            Self::Operand | Self::Capacity => 0.008,
            Self::Decorations => 0.002,
        };
        Trait {
            id: FxBuildHasher.hash_one((self, what)),
            weight: weight * suspicion,
        }
    }
}

pub fn profile(module: &Analysis, trace: Option<&Trace>) -> Profile {
    let mut traits = Vec::with_capacity(module.len() * 10);
    for (each, context) in module.instructions.iter().zip(contexts(module)) {
        let (kind, suspicion) = (
            suspicion::kind(module, each),
            suspicion::weight(module, each),
        );
        traits.push(Aspect::Kind.of(kind, suspicion));
        traits.push(Aspect::Instruction.of((each.key, each.opcode), suspicion));
        traits.extend(context.runs.then(|| Aspect::Runs.of(kind, suspicion)));
        traits.extend(context.in_loop.then(|| Aspect::InLoop.of(kind, suspicion)));
        let decorations = each.result.map(|id| module.decorations(id).count());
        traits
            .extend(decorations.map(|count| Aspect::Decorations.of((each.key, count), suspicion)));
        traits.extend(
            each.text_range()
                .map(|text| Aspect::Operand.of((each.key, &each.operands[text]), suspicion)),
        );
        traits.extend(
            capacity(module, each).map(|it| Aspect::Capacity.of((each.key, it), suspicion)),
        );
        for (place, operand) in lasting_operands(each) {
            let def = operand.id().and_then(|id| module.def(id));
            // Keys rather than ids, so that a trait outlives renumbering.
            let content = def.map_or(operand.word(), |def| def.key.0);
            traits.push(Aspect::Operand.of((each.key, place, content), suspicion));
            let telling = def.filter(|def| def.op() != Op::Label && each.op() != Op::EntryPoint);
            traits.extend(
                telling.map(|def| {
                    Aspect::Reference.of((kind, suspicion::kind(module, def)), suspicion)
                }),
            );
        }
    }
    if let Some(trace) = trace {
        add_run(module, trace, &mut traits);
    }
    traits.push(Aspect::Version.of(module.version, 1.0));
    traits.extend(
        module
            .has_unused_ids()
            .then(|| Aspect::UnusedIds.of((), 1.0)),
    );
    Profile::new(traits, REPEAT_FACTOR)
}

/// A wrong result also needs the values that bring it out, and a way for it to reach an output.
fn add_run(module: &Analysis, trace: &Trace, traits: &mut Vec<Trait>) {
    let liveness = Liveness::new(module);
    let is_observed = |at| trace.ran(at) && liveness.is_live(at);
    for (at, each) in module.code().filter(|&(at, _)| is_observed(at)) {
        let suspicion = suspicion::weight(module, each);
        traits.push(Aspect::Observed.of(each.key, suspicion));
        traits.push(Aspect::ObservedKind.of(suspicion::kind(module, each), suspicion));
        traits.extend(
            trace
                .repeats(at)
                .then(|| Aspect::Repeats.of(each.key, suspicion)),
        );
        traits.extend(
            trace
                .varies(at)
                .then(|| Aspect::Varies.of(each.key, suspicion)),
        );
        let value = trace.first_value(at).iter().map(|it| it.likeliest());
        let value = SmallVec::<[u64; 4]>::from_iter(value);
        traits.extend((!value.is_empty()).then(|| Aspect::Value.of((each.key, value), suspicion)));
    }
}

fn capacity(module: &Analysis, each: &Instruction) -> Option<u32> {
    let array = each
        .result
        .filter(|_| each.opcode == Op::TypeArray as u16)?;
    let parts = module.part_count(each.id(0)?).unwrap_or(1);
    module.part_count(array)?.checked_mul(parts)
}

/// The type and the operands other than text, each with its place. Places in a list and member
/// numbers are left out, as they shift whenever an earlier entry goes.
fn lasting_operands(each: &Instruction) -> impl Iterator<Item = (usize, Operand)> + '_ {
    let is_list = matches!(each.op(), Op::EntryPoint | Op::TypeStruct | Op::Switch);
    let has_member = each.op() == Op::MemberName || each.decoration_index() == Some(2);
    (each
        .ty
        .map(Operand::Id)
        .into_iter()
        .chain(each.operands.iter().copied())
        .enumerate())
    .filter(move |&(place, operand)| {
        !(matches!(operand, Operand::Text(_)) || has_member && place == 1)
    })
    .map(move |(place, operand)| (if is_list { 0 } else { place }, operand))
}

#[derive(Clone, Copy, Default)]
struct Context {
    runs: bool,
    in_loop: bool,
}

fn contexts(module: &Analysis) -> Vec<Context> {
    let mut contexts = vec![Context::default(); module.len()];
    let entries = module.entry_points().filter_map(|(_, entry)| entry.id(1));
    for function in module.call_trees(entries) {
        let flow = module.flow(function);
        let mut in_loop = vec![false; function.blocks.len()];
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
