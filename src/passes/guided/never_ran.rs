//! Removes the code of an arm that never ran. The branch to it stays.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::interpreter::Trace;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let idle = module
        .blocks()
        .filter(|(_, _, block)| !trace.ran(block.range.start));
    idle.filter_map(|(function, index, block)| {
        let (flow, terminator) = (module.flow(function), &module[block.terminator()]);
        // What lies deeper goes with the block that leads to it.
        flow.predecessors[index]
            .iter()
            .find(|&&from| trace.ran(function.blocks[from].terminator()))?;
        let mut changes: Vec<_> = block
            .body()
            .map(|at| Change::Remove(module[at].key))
            .collect();
        let way_out = flow.enclosing[index].and_then(|header| flow.merge_of[header]);
        match way_out.filter(|_| !flow.is_in_continue(index)) {
            Some(merge)
                if terminator.op() != Op::Branch || flow.successors[index][..] != [merge] =>
            {
                changes.extend(block.merge.map(|at| Change::Remove(module[at].key)));
                changes.push(Change::jump(terminator, function.blocks[merge].label));
            }
            _ => {}
        }
        (!changes.is_empty()).then(|| changes.into_iter().collect())
    })
    .collect()
}
