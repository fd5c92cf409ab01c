//! The needs of the instructions in functions, and which of them have effects.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::graph::Needs;
use super::memory::Memory;
use super::{control, globals};
use crate::analysis::Function;
use crate::ir::{Id, OpExt};

/// A call stays for its own sake only if the callee does something that outlasts it.
#[derive(Default)]
struct Calls<'a> {
    by_callee: FxHashMap<Id, Vec<(&'a Function, usize)>>,
    with_effects: FxHashSet<Id>,
}

pub fn add(needs: &mut Needs, memory: &Memory) {
    let mut calls = Calls::default();
    for function in needs.module.functions() {
        control::add(needs, function);
        add_operands(needs, memory, function);
        if add_effects(needs, memory, function, &mut calls) {
            calls.with_effects.insert(function.id);
        }
    }
    let mut callees: Vec<Id> = calls.with_effects.iter().copied().collect();
    while let Some(callee) = callees.pop() {
        for (caller, call) in calls.by_callee.remove(&callee).unwrap_or_default() {
            needs.add(caller.range.start, call);
            callees.extend(calls.with_effects.insert(caller.id).then_some(caller.id));
        }
    }
}

fn add_operands(needs: &mut Needs, memory: &Memory, function: &Function) {
    let module = needs.module;
    for at in function.range.clone() {
        let user = &module[at];
        if function.block_at(at).is_none() {
            needs.tie(function.range.start, at);
        }
        if module.is_debug_info(user) {
            globals::add_debug_info(needs, at);
            continue;
        }
        let branches = user.op().is_terminator() || user.op().is_merge();
        for (usage, id) in module.references(at) {
            let Some(def) = module.def_at(id) else {
                continue;
            };
            let mut needer = at;
            if let Some(index) = usage.operand().filter(|_| user.op() == Op::Phi) {
                let label = user.id(index | 1).and_then(|label| module.def_at(label));
                if let Some(from) = label.and_then(|label| function.block_at(label)) {
                    if module.flow(function).is_structurally_reachable(from) {
                        // The branches choose between a phi's values.
                        needs.add(at, function.blocks[from].terminator());
                    } else {
                        needer = function.blocks[from].range.start;
                    }
                }
            }
            if !(branches && module[def].op() == Op::Label) {
                needs.add(needer, def);
            }
            if let Some(variable) = usage
                .operand()
                .and_then(|index| memory.read(user, index, id))
            {
                needs.add(needer, needs.contents(variable));
            }
        }
    }
}

/// Makes a function need its effects, and says whether one of them outlasts a call.
fn add_effects<'a>(
    needs: &mut Needs<'a>,
    memory: &Memory,
    function: &'a Function,
    calls: &mut Calls<'a>,
) -> bool {
    let module = needs.module;
    let (flow, start) = (module.flow(function), function.range.start);
    let mut has_effects = function.blocks.is_empty();
    for &index in flow.structured_order() {
        let block = &function.blocks[index];
        if control::is_endless(flow, index) {
            needs.add(start, block.terminator());
            has_effects = true;
        }
        for at in block.range.start + 1..block.range.end {
            let instruction = &module[at];
            match instruction.op() {
                Op::Branch | Op::BranchConditional | Op::Switch | Op::Unreachable => {}
                Op::SelectionMerge | Op::LoopMerge => {}
                Op::Nop if !instruction.is_opaque() => {}
                Op::Return | Op::ReturnValue => needs.add(start, at),
                _ if module.is_debug(instruction) => needs.add(block.range.start, at),
                _ if module.is_pure(instruction) => {}
                _ => match (module.callee(at), memory.written(instruction)) {
                    (Some(callee), _) => {
                        calls
                            .by_callee
                            .entry(callee.id)
                            .or_default()
                            .push((function, at));
                    }
                    (_, Some(variable)) => {
                        needs.add(needs.contents(variable), at);
                        has_effects |= !function.range.contains(&variable);
                    }
                    _ => {
                        needs.add(start, at);
                        has_effects = true;
                    }
                },
            }
        }
    }
    has_effects
}
