//! The needs of blocks and branches.
//!
//! A construct is known by its merge instruction. While that is live, so are the blocks directly
//! in it; once it is dead, its header can jump straight to its merge block.

use spirv::Op;

use super::graph::Needs;
use crate::analysis::{Flow, Function};

pub fn add(needs: &mut Needs, function: &Function) {
    let module = needs.module;
    let flow = module.flow(function);
    // A kernel's merge instructions are hints, which its branches need not respect.
    let structured = !flow.unstructured;
    let construct = |header: Option<usize>| {
        let merge = header.and_then(|header| function.blocks[header].merge);
        merge.filter(|_| structured).unwrap_or(function.range.start)
    };
    for (index, block) in function.blocks.iter().enumerate() {
        let (label, terminator) = (block.range.start, block.terminator());
        (label + 1..block.range.end).for_each(|at| needs.add(at, label));
        if !flow.is_structurally_reachable(index) {
            // Such a block goes whole, and with any dead block that it names.
            needs.add(label, function.range.start);
            (label + 1..block.range.end).for_each(|at| needs.add(label, at));
            let named = (block.body().end..block.range.end).flat_map(|at| module[at].ids());
            named.for_each(|(_, id)| needs.add_id(label, id));
            continue;
        }

        needs.tie(label, construct(flow.enclosing[index]));
        if let Some(merge) = block.merge {
            needs.tie(merge, terminator);
        }
        let can_skip = flow.merge_of[index].is_some_and(|merge| flow.is_reachable(merge));
        if !(structured && can_skip) {
            needs.add(label, terminator);
        }
        if let Some(merge) = block.merge.filter(|&at| module[at].op() == Op::LoopMerge) {
            let repeated = block.body().filter(|&at| !module.is_debug(&module[at]));
            repeated.for_each(|at| needs.add(at, merge));
        }

        // A break or continue matters to the construct that it is aimed at.
        let inner = block.merge.map(|_| index).or(flow.enclosing[index]);
        for &target in &flow.successors[index] {
            let stays = flow.enclosing[target] == inner
                || inner
                    .is_some_and(|inner| inner == target || flow.merge_of[inner] == Some(target));
            if !stays {
                let left = flow.header_of_merge[target];
                let left = left.filter(|&header| flow.is_structurally_reachable(header));
                needs.add(construct(left.or(flow.enclosing[target])), terminator);
            }
        }
    }
}

/// Whether a block heads a loop that is entered and never reaches its merge block.
pub fn is_endless(flow: &Flow, block: usize) -> bool {
    let has_exit = flow.merge_of[block].is_some_and(|merge| flow.is_reachable(merge));
    flow.is_loop_header(block) && flow.is_reachable(block) && !has_exit
}
