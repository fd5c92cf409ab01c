//! What a set of items cannot do without.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Slicer, items};
use crate::analysis::{Analysis, Function, Use};
use crate::ir::{Id, OpExt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Closure {
    /// Only what nothing can stand in for: types, pointers, calls, and the constructs round
    /// branches and phis.
    Hard,
    /// Also value operands, and the constructs round every instruction.
    Soft,
}

/// The position that stands for a construct in a kept set: its merge instruction. Unstructured
/// control flow is all one construct, for which the function's first label stands.
pub fn construct(function: &Function, unstructured: bool, header: Option<usize>) -> Option<usize> {
    if unstructured {
        Some(function.blocks.first()?.range.start)
    } else {
        function.blocks[header?].merge
    }
}

/// For each construct, the conditional branches that stay for as long as it does.
pub fn branches(module: &Analysis) -> FxHashMap<usize, Vec<usize>> {
    let mut branches = FxHashMap::<_, Vec<_>>::default();
    for (function, index, block) in module.blocks() {
        let flow = module.flow(function);
        let header = block.merge.map(|_| index).or(flow.enclosing[index]);
        if let Some(owner) = construct(function, flow.unstructured, header) {
            let is_conditional = matches!(
                module[block.terminator()].op(),
                Op::BranchConditional | Op::Switch
            );
            branches
                .entry(owner)
                .or_default()
                .extend(is_conditional.then(|| block.terminator()));
        }
    }
    branches
}

impl Slicer<'_> {
    /// For each position, whether it is kept.
    pub(super) fn close(&self, items: impl Iterator<Item = usize>, closure: Closure) -> Vec<bool> {
        let module = self.module;
        let mut kept = vec![false; module.len()];
        let keep = |mut wanted: Vec<usize>, kept: &mut [bool]| {
            while let Some(at) = wanted.pop() {
                if !std::mem::replace(&mut kept[at], true) {
                    self.operand_needs(at, closure, &mut wanted);
                    self.place_needs(at, closure, &mut wanted);
                    wanted.extend(self.branches.get(&at).into_iter().flatten());
                }
            }
        };
        keep(items.chain(self.roots.iter().copied()).collect(), &mut kept);
        let entries = || {
            module
                .entry_points()
                .filter_map(|(_, entry)| module.def_at(entry.id(1)?))
        };
        if !entries().any(|function| kept[function]) {
            keep(entries().take(1).collect(), &mut kept);
        }
        kept
    }

    fn operand_needs(&self, at: usize, closure: Closure, wanted: &mut Vec<usize>) {
        let module = self.module;
        for (usage, id) in module.references(at) {
            let is_listed = items::follows_target(&module[at])
                && module.is_weak(&module[at], usage.operand(), id);
            if module.op_of(id) != Some(Op::Label) && !is_listed {
                let soft = self
                    .stand_in_type(usage, id)
                    .filter(|_| closure == Closure::Hard);
                wanted.extend(module.def_at(soft.unwrap_or(id)));
            }
        }
        // Decorations and execution modes can have id operands of their own.
        let uses = module[at].result.map_or(&[][..], |id| module.uses(id));
        let about = uses
            .iter()
            .take_while(|usage| module[usage.at()].result.is_none());
        wanted.extend(about.map(|usage| usage.at()).filter(|&user| {
            items::follows_target(&module[user]) && module[user].op() != Op::EntryPoint
        }));
    }

    /// The type of an operand that something else can stand in for. A small constant stays, as a
    /// stand-in would cost as much.
    fn stand_in_type(&self, usage: Use, id: Id) -> Option<Id> {
        let (module, def) = (self.module, self.module.def(id)?);
        let ty = def.ty?;
        let is_small_constant = def.op().declares_constant() && def.operands.len() <= 4;
        let possible = if self.policy.no_undef {
            module.can_be_null(ty)
        } else {
            module.can_be_undef(ty)
        };
        (possible
            && !is_small_constant
            && module.is_free_operand(&module[usage.at()], usage.operand()?))
        .then_some(ty)
    }

    fn place_needs(&self, at: usize, closure: Closure, wanted: &mut Vec<usize>) {
        let module = self.module;
        let Some(function) = module.function_at(at) else {
            return;
        };
        wanted.push(function.range.start);
        if at == function.range.start {
            wanted.extend(self.callers.get(&at));
            wanted.extend(&function.parameters);
        }
        let Some(index) = function.block_at(at) else {
            return;
        };
        let (flow, block, op) = (
            module.flow(function),
            &function.blocks[index],
            module[at].op(),
        );
        let construct = |header| construct(function, flow.unstructured, header);

        if !flow.is_structurally_reachable(index) {
            wanted.extend([block.range.start, block.terminator()]);
            wanted.extend(
                flow.successors[index]
                    .iter()
                    .map(|&to| function.blocks[to].range.start),
            );
            wanted.extend(block.merge);
        } else if op.is_merge() {
            wanted.extend(construct(flow.enclosing[index]));

            // Were every way to them flattened, these two would be out of reach.
            let exits = flow.merge_of[index]
                .into_iter()
                .chain(flow.continue_of[index]);
            let ways = exits.filter_map(|exit| {
                flow.predecessors[exit]
                    .iter()
                    .find(|&&from| flow.is_reachable(from))
            });
            wanted.extend(ways.map(|&from| function.blocks[from].terminator()));
        } else if op.is_terminator() || op == Op::Label || op == Op::Phi || closure == Closure::Soft
        {
            let owns = op.is_terminator() || flow.is_loop_header(index);
            wanted.extend(block.merge.filter(|_| owns));
            wanted.extend(construct(flow.enclosing[index]));
            if op == Op::Label || op == Op::Phi {
                wanted.extend(construct(flow.header_of_merge[index]));
            }
        }
    }
}
