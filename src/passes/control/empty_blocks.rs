//! Removes a block that does nothing but branch on, by sending its predecessors there.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(function, index, block)| {
            let flow = module.flow(function);
            let &[next] = &flow.successors[index][..] else {
                return None;
            };
            let is_empty = block.range.len() == 2 && module[block.terminator()].op() == Op::Branch;
            let has_a_role = flow.is_merge_or_continue(index) || flow.is_loop_header(next);
            if !is_empty || has_a_role || index == 0 || next == index || !flow.is_reachable(index) {
                return None;
            }
            let target = &function.blocks[next];
            let redirect = |&from: &usize| {
                let mut branch = module[function.blocks[from].terminator()].clone();
                // A case may only be left out towards the switch's own merge, and the two ways
                // of a conditional branch must differ.
                let may = match branch.op() {
                    Op::Switch => flow.unstructured || flow.merge_of[from] == Some(next),
                    _ => !flow.successors[from].contains(&next),
                };
                branch.map_references(|id| if id == block.label { target.label } else { id });
                may.then(|| Change::Rewrite(Box::new(branch)))
            };
            let holds = [block.range.start, target.range.start]
                .map(|at| Some(Change::Hold(module[at].key)));
            flow.predecessors[index]
                .iter()
                .map(redirect)
                .chain(holds)
                .collect()
        })
        .collect()
}
