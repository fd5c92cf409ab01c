//! Repairs a function whose branches have changed.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::draft::Draft;
use super::patch::Patch;
use super::{Sweep, mend};
use crate::analysis::{Analysis, Function};
use crate::ir::{Id, Instruction, Operand};

pub fn repair(draft: &mut Draft, sweep: Sweep) {
    let (base, changed) = (draft.base, draft.touched.flow.clone());
    if changed.is_empty() {
        return;
    }
    let mut each_function = |repair: &dyn Fn(&mut Patch, &Function)| {
        draft.edit(|patch| {
            let functions = patch.module.functions().iter();
            functions
                .filter(|function| changed.contains(&function.id))
                .for_each(|function| {
                    repair(patch, function);
                });
        });
    };
    each_function(&|patch, function| prune_blocks(patch, function, base, sweep));
    each_function(&|patch, function| order_blocks(patch, function, base));
    each_function(&|patch, function| {
        match_phis(patch, function, base);
        cut_off_undominated(patch, function, base);
    });
}

/// Removes the blocks that the edit made unreachable. One that a header still names is emptied
/// instead. A block that was unreachable all along stays, as it may be what shows the bug;
/// unswept, so does one that the edit cut loose from every construct.
fn prune_blocks(patch: &mut Patch, function: &Function, base: &Analysis, sweep: Sweep) {
    let flow = patch.module.flow(function);
    let before = |block: usize| {
        let (function, block) = base.block_at(base.def_at(function.blocks[block].label)?)?;
        Some((base.flow(function), block))
    };
    let mut whole = vec![false; function.blocks.len()];
    let mut stubs = vec![None; function.blocks.len()];
    for &block in flow.structured_order() {
        let live = |header: Option<usize>| header.filter(|&header| whole[header]);
        let stub = match (
            live(flow.header_of_continue[block]),
            live(flow.header_of_merge[block]),
        ) {
            (Some(header), _) => Some(Instruction::statement(
                Op::Branch,
                [Operand::Id(function.blocks[header].label)],
            )),
            (_, Some(_)) => Some(Instruction::statement(Op::Unreachable, [])),
            _ => None,
        };
        let anchored = stub.is_some() || flow.predecessors[block].iter().any(|&from| whole[from]);
        whole[block] = flow.is_reachable(block)
            || anchored && before(block).is_some_and(|(flow, block)| !flow.is_reachable(block));
        stubs[block] = stub;
    }
    let loose = (sweep == Sweep::No).then(|| loose_blocks(patch.module, function, base));
    for (index, block) in function.blocks.iter().enumerate() {
        let detached = || {
            loose.as_ref().is_some_and(|loose| loose[index])
                || before(index).is_some_and(|(flow, at)| !flow.is_structurally_reachable(at))
        };
        if whole[index] || !flow.is_structurally_reachable(index) && detached() {
            continue;
        }
        match stubs[index].take() {
            Some(stub) => {
                (block.range.start + 1..block.terminator()).for_each(|at| patch.kill(at));
                patch.rewrite(block.terminator(), stub);
            }
            None => block.range.clone().for_each(|at| patch.kill(at)),
        }
    }
}

/// The blocks outside every construct that can stay. In a loop that is itself cut loose, those are
/// the ones that its header still leads to: a validator would take any other for a second way in.
fn loose_blocks(module: &Analysis, function: &Function, base: &Analysis) -> Vec<bool> {
    let flow = module.flow(function);
    let old_header = |block: usize| {
        let (old, block) = base.block_at(base.def_at(function.blocks[block].label)?)?;
        let header = old.blocks[base.flow(old).enclosing[block]?].label;
        function.block_at(module.def_at(header)?)
    };
    let is_loose = |block: usize| !flow.is_structurally_reachable(block);
    let mut in_loose_loop = vec![false; function.blocks.len()];
    let mut open = Vec::new();
    for block in (0..function.blocks.len()).filter(|&block| is_loose(block)) {
        in_loose_loop[block] = old_header(block).is_some_and(|header| {
            in_loose_loop[header] || is_loose(header) && flow.is_loop_header(header)
        });
        open.extend((!in_loose_loop[block]).then_some(block));
    }
    let mut stays = vec![false; function.blocks.len()];
    while let Some(block) = open.pop() {
        if is_loose(block) && !std::mem::replace(&mut stays[block], true) {
            let named = [flow.merge_of[block], flow.continue_of[block]];
            open.extend(flow.successors[block].iter().chain(named.iter().flatten()));
        }
    }
    stays
}

/// A block must come after its dominators.
fn order_blocks(patch: &mut Patch, function: &Function, base: &Analysis) {
    let is_disordered = |module: &Analysis, function: &Function| {
        let flow = module.flow(function);
        (0..function.blocks.len()).any(|block| flow.immediate_dominator(block) > Some(block))
    };
    let was_disordered = || {
        base.function(function.id)
            .is_some_and(|old| is_disordered(base, old))
    };
    let flow = patch.module.flow(function);
    if is_disordered(patch.module, function) && !was_disordered() {
        for &block in flow.structured_order() {
            let first = function.blocks[0].range.start;
            function.blocks[block]
                .range
                .clone()
                .for_each(|at| patch.relocate(at, first));
        }
    }
}

/// Gives each phi one available value for each predecessor.
fn match_phis(patch: &mut Patch, function: &Function, base: &Analysis) {
    let (module, flow) = (patch.module, patch.module.flow(function));
    for (block, predecessors) in function.blocks.iter().zip(&flow.predecessors) {
        for at in block.body().filter(|&at| module[at].op() == Op::Phi) {
            let phi = &module[at];
            if was_mismatched(base, phi) {
                continue;
            }
            let pairs = phi.operands.chunks_exact(2);
            let known: FxHashMap<Id, Id> = pairs
                .filter_map(|pair| Some((pair[1].id()?, pair[0].id()?)))
                .collect();
            let mut intact = phi.operands.len() == 2 * predecessors.len();
            let incoming = predecessors.iter().map(|&from| {
                let from = &function.blocks[from];
                let value = known.get(&from.label).copied();
                let value = value.filter(|&value| module.is_available(value, from.terminator()));
                intact &= value.is_some();
                Some([value.or_else(|| patch.stand_in(phi.ty?))?, from.label].map(Operand::Id))
            });
            match incoming
                .collect::<Option<Vec<_>>>()
                .filter(|pairs| !pairs.is_empty())
            {
                Some(_) if intact => {}
                Some(pairs) => patch.edit(at).operands = pairs.into_iter().flatten().collect(),
                None => patch.kill(at),
            }
        }
    }
}

/// Whether a phi did not name each predecessor even before the edit.
fn was_mismatched(base: &Analysis, phi: &Instruction) -> bool {
    let mismatch = || {
        let at = base
            .position(phi.key)
            .filter(|&at| base[at].op() == Op::Phi)?;
        let (function, block) = base.block_at(at)?;
        let named: FxHashSet<Id> = base[at]
            .ids()
            .skip(1)
            .step_by(2)
            .map(|(_, id)| id)
            .collect();
        let predecessors = base.flow(function).predecessors[block].iter();
        Some(
            named
                != predecessors
                    .map(|&from| function.blocks[from].label)
                    .collect(),
        )
    };
    mismatch() == Some(true)
}

fn cut_off_undominated(patch: &mut Patch, function: &Function, base: &Analysis) {
    let module = patch.module;
    let was_undominated = |at: usize, index: usize, id: Id| {
        base.position(module[at].key).is_some_and(|at| {
            base[at].op() != Op::Phi && base[at].id(index) == Some(id) && !base.is_available(id, at)
        })
    };
    for at in function
        .range
        .clone()
        .filter(|&at| module[at].op() != Op::Phi)
    {
        for (index, id) in module[at].ids() {
            if module.type_of(id).is_some()
                && !module.is_available(id, at)
                && !was_undominated(at, index, id)
            {
                mend::cut_off(patch, at, index);
            }
        }
    }
}
