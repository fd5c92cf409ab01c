//! Removes a block by sending its predecessors on past it. Its code moves up to its dominator.

use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(function, index, _)| bypass(module, function, index))
        .collect()
}

fn bypass(module: &Analysis, function: &Function, index: usize) -> Option<Opportunity> {
    let (flow, block) = (module.flow(function), &function.blocks[index]);
    let above = flow.immediate_dominator(index)?;
    let next = match module[block.terminator()].op() {
        Op::Branch => *flow.successors[index].first()?,
        // A block that leaves the function gives way to the end of its construct, or to a sibling.
        Op::Return | Op::ReturnValue | Op::Unreachable if flow.unstructured => *flow.successors
            [above]
            .iter()
            .find(|&&other| other != index)?,
        Op::Return | Op::ReturnValue | Op::Unreachable => flow.merge_of[flow.enclosing[index]?]?,
        _ => return None,
    };
    let has_a_role =
        flow.is_merge_or_continue(index) || block.merge.is_some() || flow.is_loop_header(next);
    if has_a_role || next == index || block.body().any(|at| module[at].op() == Op::Phi) {
        return None;
    }

    let (above, target) = (&function.blocks[above], &function.blocks[next]);
    // A case may only be left out towards the switch's own merge, and the two ways of a
    // conditional branch must differ.
    let may_redirect = |&from: &usize| match module[function.blocks[from].terminator()].op() {
        Op::Switch => flow.unstructured || flow.merge_of[from] == Some(next),
        _ => !flow.successors[from].contains(&next),
    };
    if !flow.predecessors[index].iter().all(may_redirect) {
        return None;
    }
    // Operand by operand, as a copy of a switch for each of its cases would be quadratic.
    let redirects = module.uses(block.label).iter().filter_map(|usage| {
        let (user, operand) = (&module[usage.at()], usage.operand()?);
        (user.op().is_terminator()).then(|| Change::set_operand(user, operand, target.label))
    });
    let before = module[above.body().end].key;
    let moves = block.body().map(|at| Change::Move {
        what: module[at].key,
        before,
    });
    let holds = [above, block, target].map(|held| Change::Hold(module[held.range.start].key));
    Some(redirects.chain(moves).chain(holds).collect())
}
