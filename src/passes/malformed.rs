//! Removes the instructions that break a module's form, which other passes do not see or leave
//! alone. A valid module has none.

use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, OpExt, Section};

/// Extensions have the opcodes from here on, and their own rules on where those may stand.
const FIRST_EXTENSION_OPCODE: u16 = 4096;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let faults = strays(module)
        .chain(
            module
                .functions()
                .iter()
                .flat_map(|function| outside_bodies(module, function)),
        )
        .chain(out_of_order(module))
        .chain(with_bad_ids(module));
    let mut faults: Vec<usize> = faults.collect();
    faults.sort_unstable();
    faults.dedup();
    let removal = |&at: &usize| Change::Remove(module[at].key).into();
    faults.iter().rev().map(removal).collect()
}

/// Lines and instructions with no meaning may stand between blocks and between functions.
fn may_float(module: &Analysis, each: &Instruction) -> bool {
    let is_non_semantic = || {
        let set = each.id(0).and_then(|set| module.def(set)?.text());
        set.is_some_and(|name| name.starts_with("NonSemantic.") || name.contains("DebugInfo"))
    };
    each.op().is_line() || each.op().is_extended() && is_non_semantic()
}

/// What is in no whole function, and is no declaration ahead of the functions either.
fn strays(module: &Analysis) -> impl Iterator<Item = usize> {
    let (mut in_graph, mut past_globals) = (false, false);
    (0..module.len()).filter(move |&at| {
        let (each, op) = (&module[at], module[at].op());
        past_globals |= op == Op::Function;
        in_graph = op == Op::GraphARM || in_graph && op != Op::GraphEndARM;
        let is_of_a_graph = in_graph || matches!(op, Op::GraphEntryPointARM | Op::GraphEndARM);
        let is_declaration = || {
            op.section() < Section::Definitions
                || op.declares_type()
                || op.declares_constant()
                || matches!(op, Op::Variable | Op::Undef | Op::TypeForwardPointer)
                || each.opcode >= FIRST_EXTENSION_OPCODE && !op.is_terminator()
        };
        module.function_at(at).is_none()
            && !is_of_a_graph
            && !may_float(module, each)
            && (past_globals || !is_declaration())
    })
}

/// What is in no whole block, or is part of one but comes after its merge instruction.
fn outside_bodies(module: &Analysis, function: &Function) -> impl Iterator<Item = usize> {
    let first_block = function.blocks.first().map(|block| block.range.start);
    (function.range.start + 1..function.range.end - 1).filter(move |&at| {
        let each = &module[at];
        match function.block_at(at).map(|block| &function.blocks[block]) {
            Some(block) => {
                let tail = block.body().end..block.terminator();
                let is_foreign = each.op().section() < Section::Definitions;
                is_foreign || tail.len() > 1 && tail.contains(&at)
            }
            None if each.op() == Op::FunctionParameter => {
                first_block.is_some_and(|first| first < at)
            }
            None => !may_float(module, each),
        }
    })
}

/// Globals with a later section before them or an earlier one after, and rival memory models.
fn out_of_order(module: &Analysis) -> impl Iterator<Item = usize> {
    // An unknown opcode may belong anywhere, and alias lists stand before the annotations.
    let sections = || {
        let known = module.globals().filter(|(_, each)| {
            each.op().section() < Section::Definitions || each.opcode < FIRST_EXTENSION_OPCODE
        });
        known.map(|(at, each)| (at, each.op().section()))
    };
    let (mut latest, mut earliest) = (Section::Capabilities, Section::Definitions);
    let late = sections().filter(move |&(_, section)| {
        latest = latest.max(section);
        section < latest
    });
    let early = sections().rev().filter(move |&(_, section)| {
        earliest = earliest.min(section);
        section > earliest
    });
    let has_rivals = module.with_op(Op::MemoryModel).nth(1).is_some();
    let rivals = module.with_op(Op::MemoryModel).filter(move |_| has_rivals);
    (late.chain(early).map(|(at, _)| at)).chain(rivals.map(|(at, _)| at))
}

/// Every definition of an id that has several, and every user of an id that has none.
fn with_bad_ids(module: &Analysis) -> impl Iterator<Item = usize> {
    module.iter().flat_map(|(at, each)| {
        let rival = (each.result.and_then(|id| module.def_at(id))).filter(|&def| def != at);
        let mut used = each.ty.into_iter().chain(each.ids().map(|(_, id)| id));
        let is_faulty = rival.is_some() || used.any(|id| module.def_at(id).is_none());
        is_faulty.then_some(at).into_iter().chain(rival)
    })
}

#[cfg(test)]
mod tests;
