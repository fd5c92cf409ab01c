//! Modules that are refused outright, since the validator needs minutes or its whole stack for them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::ir::{Id, Instruction, Module, OpExt};

/// The specification's universal limits on the bound and on control flow. Types get the latter too.
const MAX_BOUND: u32 = 4_194_303;
const MAX_DEPTH: u32 = 1023;

#[derive(Debug, thiserror::Error)]
pub enum LimitError {
    #[error("its id bound is {0}, and the limit is {MAX_BOUND}")]
    Bound(u32),
    #[error("its control flow nests {0} deep, and the limit is {MAX_DEPTH}")]
    ControlFlow(u32),
    #[error("its types nest {0} deep, and the limit is {MAX_DEPTH}")]
    Types(u32),
}

pub fn check(module: &Module) -> Result<(), LimitError> {
    if module.bound > MAX_BOUND {
        return Err(LimitError::Bound(module.bound));
    }
    match (type_depth(module), control_flow_depth(module)) {
        (types, _) if types > MAX_DEPTH => Err(LimitError::Types(types)),
        (_, flow) if flow > MAX_DEPTH => Err(LimitError::ControlFlow(flow)),
        _ => Ok(()),
    }
}

/// A scalar has depth 0.
fn type_depth(module: &Module) -> u32 {
    let mut depths = FxHashMap::<Id, u32>::default();
    for instruction in &module.instructions {
        if let Some(id) = instruction.result
            && instruction.op().declares_type()
        {
            let parts = instruction.ids().filter_map(|(_, id)| depths.get(&id));
            let depth = parts.max().map_or(0, |deepest| deepest + 1);
            depths.insert(id, depth);
        }
    }
    depths.into_values().max().unwrap_or(0)
}

/// Follows the branches, as the order of blocks says little about their nesting.
fn control_flow_depth(module: &Module) -> u32 {
    let blocks = module
        .instructions
        .chunk_by(|_, next| next.op() != Op::Label);
    let labelled = blocks.filter_map(|block| Some((block[0].result?, block)));
    let by_label: FxHashMap<Id, &[Instruction]> = labelled.clone().collect();
    let mut seen = FxHashSet::default();
    let mut pending = Vec::new();
    let mut deepest = 0;
    for (root, _) in labelled {
        if seen.insert(root) {
            pending.push((root, 0));
        }
        while let Some((label, mut depth)) = pending.pop() {
            for instruction in by_label.get(&label).copied().unwrap_or_default() {
                let mut reach = |block, depth| {
                    if seen.insert(block) {
                        pending.push((block, depth));
                    }
                };
                if matches!(instruction.op(), Op::SelectionMerge | Op::LoopMerge) {
                    // The merge block lies outside the construct, and a continue target inside.
                    for (index, block) in instruction.ids() {
                        reach(block, depth + u32::from(index > 0));
                    }
                    depth += 1;
                    deepest = deepest.max(depth);
                } else {
                    instruction.targets().for_each(|block| reach(block, depth));
                }
            }
        }
    }
    deepest
}
