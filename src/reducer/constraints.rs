//! What a user holds fixed, as instructions that no edit may change.

mod interface;
mod target;

use rustc_hash::FxHashSet;
use spirv::Op;

pub use target::{TargetError, find_function};

use crate::analysis::Analysis;
use crate::edit::Policy;
use crate::ir::{Id, Instruction, Key, OpExt};
use interface::interface;

#[derive(Clone, Default)]
pub struct Constraints {
    pub keep_interface: bool,
    pub keep_names: bool,
    pub no_undef: bool,
    /// Only this function's body may change.
    pub target_function: Option<Id>,
}

impl Constraints {
    pub fn policy(&self, input: &Analysis) -> Policy {
        let mut pinned = FxHashSet::default();
        if self.keep_interface {
            pinned.extend(interface(input));
        }
        if self.keep_names {
            pinned.extend(
                input
                    .globals()
                    .filter(|(_, global)| global.op().is_name())
                    .map(|(_, name)| name.key),
            );
        }
        if let Some(target) = self.target_function.and_then(|id| input.function(id)) {
            let start = target
                .blocks
                .first()
                .map_or(target.range.end, |block| block.range.start);
            let body = start..target.range.end - 1;
            pinned.extend(
                input
                    .iter()
                    .filter(|(at, _)| !body.contains(at))
                    .map(|(_, each)| each.key),
            );
        }
        Policy {
            no_undef: self.no_undef,
            pinned,
            fixed_header: self.target_function.is_some(),
        }
    }

    /// Whether a candidate respects the constraints. Edits avoid pinned instructions themselves,
    /// but their repairs and the optimiser do not.
    pub fn hold(&self, input: &Analysis, policy: &Policy, candidate: &Analysis) -> bool {
        let original = |each: &Instruction| input.position(each.key).map(|at| &input[at]);
        let adds_undef = |(_, undef): (usize, &Instruction)| {
            original(undef).is_none_or(|old| old.op() != Op::Undef)
        };
        let renames = |(_, entry): (usize, &Instruction)| {
            original(entry).is_none_or(|old| old.text() != entry.text())
        };
        let widens_interface = |(_, global): (usize, &Instruction)| {
            interface::is_visible(candidate, global) && original(global).is_none()
        };
        let adds_elsewhere = |target: Id| {
            let others = candidate
                .functions()
                .iter()
                .filter(|function| function.id != target);
            candidate.version != input.version
                || others
                    .flat_map(|function| function.range.clone())
                    .any(|at| original(&candidate[at]).is_none())
        };
        let mut pinned = policy.pinned.iter().filter_map(|&key| input.position(key));
        !(policy.no_undef && candidate.with_op(Op::Undef).any(adds_undef)
            || self.keep_interface && candidate.globals().any(widens_interface)
            || self.keep_names && candidate.entry_points().any(renames)
            || self.target_function.is_some_and(adds_elsewhere))
            && pinned.all(|at| is_intact(input, &input[at], policy, candidate))
    }
}

/// Whether a pinned instruction is as it was, ids aside. What it merely describes may be gone,
/// unless that is pinned too, and then it may go as well.
fn is_intact(input: &Analysis, old: &Instruction, policy: &Policy, candidate: &Analysis) -> bool {
    let survivor = |id: Id| {
        candidate
            .position(input.def(id)?.key)
            .map(|at| &candidate[at])
    };
    let is_described = |&(index, id): &(usize, Id)| input.is_weak(old, Some(index), id);
    let Some(new) = candidate.position(old.key).map(|at| &candidate[at]) else {
        let lost_a_member = |id| {
            input
                .def(id)
                .zip(survivor(id))
                .is_some_and(|(old, new)| new.operands.len() < old.operands.len())
        };
        let is_gone =
            |(_, id)| survivor(id).is_none() || old.op() == Op::MemberName && lost_a_member(id);
        let mut described = old.ids().filter(is_described).peekable();
        return old.op() != Op::EntryPoint && described.peek().is_some() && described.all(is_gone);
    };
    if old.op().is_name() {
        return old.text() == new.text();
    }
    let content = |module: &Analysis, each: &Instruction| -> Vec<u32> {
        let key = |id: Id| module.def(id).map_or(id.0, |def| def.key.0);
        let is_pinned = |id| policy.pinned.contains(&Key(key(id)));
        let mut after_dropped = false;
        let operands =
            each.operands
                .iter()
                .enumerate()
                .filter_map(|(index, operand)| match operand.id() {
                    Some(id) => {
                        after_dropped = module.is_weak(each, Some(index), id) && !is_pinned(id);
                        (!after_dropped).then(|| key(id))
                    }
                    // The member number that goes with a group's target.
                    None => (!(after_dropped && each.op() == Op::GroupMemberDecorate))
                        .then(|| operand.word()),
                });
        [each.opcode.into()]
            .into_iter()
            .chain(each.ty.map(key))
            .chain(operands)
            .collect()
    };
    content(input, old) == content(candidate, new)
}
