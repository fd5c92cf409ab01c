//! Removes a block by sending its predecessors on past it. Its code moves up to its dominator.

use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};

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
    let redirect = |&from: &usize| {
        let mut branch = module[function.blocks[from].terminator()].clone();
        // A case may only be left out towards the switch's own merge, and the two ways of a
        // conditional branch must differ.
        let may = match branch.op() {
            Op::Switch => flow.unstructured || flow.merge_of[from] == Some(next),
            _ => !flow.successors[from].contains(&next),
        };
        branch.map_references(|id| if id == block.label { target.label } else { id });
        may.then(|| Change::Rewrite(Box::new(branch)))
    };
    let before = module[above.body().end].key;
    let moves = block.body().map(|at| {
        Some(Change::Move {
            what: module[at].key,
            before,
        })
    });
    let holds = [above, block, target].map(|held| Some(Change::Hold(module[held.range.start].key)));
    flow.predecessors[index]
        .iter()
        .map(redirect)
        .chain(moves)
        .chain(holds)
        .collect()
}
