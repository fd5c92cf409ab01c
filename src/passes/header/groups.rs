//! Gives the decorations of a group that has one target to that target.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Instruction;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let groups = module.with_op(Op::DecorationGroup);
    groups
        .filter_map(|(_, group)| dissolve(module, group))
        .collect()
}

fn dissolve(module: &Analysis, group: &Instruction) -> Option<Opportunity> {
    let id = group.result?;
    let &[only] = &module.users(id).collect::<Vec<_>>()[..] else {
        return None;
    };
    let has_one_target = only.op() == Op::GroupDecorate && only.operands.len() == 2;
    let target = only.id(1).filter(|_| has_one_target)?;
    let decorations = module.decorations(id);
    let moved = decorations.map(|applied| Change::set_operand(applied.instruction, 0, target));
    Some(moved.chain([Change::Remove(group.key)]).collect())
}
