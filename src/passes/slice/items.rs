//! Which instructions are items, and in what order.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use crate::analysis::{Analysis, Function};
use crate::ir::{Instruction, OpExt, Section};

/// Whether an instruction lives and dies with the id that it is about.
pub fn follows_target(instruction: &Instruction) -> bool {
    let op = instruction.op();
    !op.is_name() && op.describes_target()
        || matches!(
            op,
            Op::EntryPoint | Op::GroupDecorate | Op::GroupMemberDecorate
        )
}

/// Whether every slice keeps an instruction.
pub fn is_fixed(module: &Analysis, at: usize) -> bool {
    let op = module[at].op();
    let sets_workgroup_size = || {
        module[at]
            .result
            .is_some_and(|id| module.has_decoration(id, Decoration::BuiltIn))
    };
    matches!(
        op.section(),
        Section::Capabilities | Section::Extensions | Section::MemoryModel
    ) || op.declares_constant() && sets_workgroup_size()
}

/// Globals, then code in the order in which calls reach it, then debug text and debug info. Also
/// gives, by position, the call that first reaches each function.
pub fn in_dependency_order(module: &Analysis) -> (Vec<usize>, FxHashMap<usize, usize>) {
    let is_global = |&at: &usize| module.function_at(at).is_none() && !follows_target(&module[at]);
    let mut items: Vec<usize> = (0..module.len()).filter(is_global).collect();
    let mut callers = FxHashMap::default();
    let mut seen = FxHashSet::default();
    let entries = module
        .entry_points()
        .filter_map(|(_, entry)| module.function(entry.id(1)?));
    let uncalled = module
        .functions()
        .iter()
        .filter(|function| !module.is_used(function.id));
    for root in entries.chain(uncalled).chain(module.functions()) {
        let mut stack = Vec::from_iter(seen.insert(root.id).then(|| code(module, root)));
        while let Some(rest) = stack.last_mut() {
            let Some(at) = rest.next() else {
                stack.pop();
                continue;
            };
            items.push(at);
            if let Some(callee) = module.callee(at).filter(|callee| seen.insert(callee.id)) {
                callers.insert(callee.range.start, at);
                stack.push(code(module, callee));
            }
        }
    }
    items.sort_by_key(|&at| module.is_debug(&module[at]));
    (items, callers)
}

/// Plain branches and the labels that they reach are no items: they come with their construct.
fn code(module: &Analysis, function: &Function) -> std::vec::IntoIter<usize> {
    let flow = module.flow(function);
    let detached =
        (0..function.blocks.len()).filter(|&block| !flow.is_structurally_reachable(block));
    let mut items = vec![function.range.start];
    for index in flow.structured_order().iter().copied().chain(detached) {
        let block = &function.blocks[index];
        let is_item = |&at: &usize| match module[at].op() {
            Op::Label => !flow.is_structurally_reachable(index),
            Op::Branch | Op::Unreachable => false,
            Op::Return | Op::ReturnValue => flow.enclosing[index].is_some(),
            Op::BranchConditional | Op::Switch => block.merge.is_none(),
            _ => true,
        };
        items.extend(block.range.clone().filter(is_item));
    }
    items.into_iter()
}
