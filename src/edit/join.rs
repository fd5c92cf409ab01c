//! Appends blocks to their only predecessors.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::draft::Draft;
use super::patch::Patch;
use super::{Change, Sweep};
use crate::analysis::Function;
use crate::ir::Id;

/// Joins the blocks that were asked for and, when sweeping, those that the edit made joinable.
pub fn join_blocks(draft: &mut Draft, changes: &[&Change], sweep: Sweep) {
    let label = |change: &&Change| {
        if let Change::Join(label) = **change {
            Some(label)
        } else {
            None
        }
    };
    let asked: FxHashSet<Id> = changes.iter().filter_map(label).collect();
    let swept = if sweep != Sweep::No {
        draft.touched.flow.clone()
    } else {
        FxHashSet::default()
    };
    if asked.is_empty() && swept.is_empty() {
        return;
    }
    let base = draft.base;
    let was_joinable = |label| {
        let block = base.def_at(label).and_then(|at| base.block_at(at));
        block.is_some_and(|(function, block)| base.join_target(function, block).is_some())
    };
    draft.edit(|patch| {
        for function in patch.module.functions() {
            let sweeps = swept.contains(&function.id);
            let wanted = |label| asked.contains(&label) || sweeps && !was_joinable(label);
            if function
                .blocks
                .iter()
                .skip(1)
                .any(|block| wanted(block.label))
            {
                join_in(patch, function, wanted);
            }
        }
    });
}

fn join_in(patch: &mut Patch, function: &Function, wanted: impl Fn(Id) -> bool) {
    let (module, flow) = (patch.module, patch.module.flow(function));
    let mut next = vec![None; function.blocks.len()];
    let mut roots: Vec<usize> = (0..function.blocks.len()).collect();
    // A run of joined blocks can play only one part in the structure.
    let mut named: Vec<bool> = roots
        .iter()
        .map(|&block| flow.is_merge_or_continue(block))
        .collect();
    for &block in flow.structured_order() {
        let Some(from) = module.join_target(function, block) else {
            continue;
        };
        let root = roots[from];
        let fits = module.can_absorb(function, root, block) && !(named[root] && named[block]);
        if fits && wanted(function.blocks[block].label) {
            next[from] = Some(block);
            roots[block] = root;
            named[root] |= named[block];
        }
    }

    for (index, root) in function.blocks.iter().enumerate() {
        if roots[index] != index || next[index].is_none() {
            continue;
        }
        let mut last = root;
        for block in std::iter::successors(next[index], |&block| next[block]) {
            patch.kill(last.terminator());
            last = &function.blocks[block];
            patch.replace(last.label, root.label);
            for at in last.body() {
                match (module[at].op(), module[at].result, module[at].id(0)) {
                    (Op::Phi, Some(phi), Some(value)) => patch.replace(phi, value),
                    _ => patch.relocate(at, root.body().end),
                }
            }
        }
        (last.body().end..last.range.end).for_each(|at| patch.relocate(at, root.terminator()));
    }
}
