//! Makes a conditional branch or a switch go one way. Of a selection, that arm alone remains.

use crate::analysis::{Analysis, Function};
use crate::edit::{self, Change, Opportunity};

/// Each way out of a switch repeats the changes to its exits, so a huge one offers only some.
const MOST_WAYS: usize = 16;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let ways = |(function, index, _): (_, usize, _)| {
        let ways = module.flow(function).successors[index].iter();
        ways.filter_map(move |&way| go(module, function, index, way))
            .take(MOST_WAYS)
    };
    module.blocks().flat_map(ways).collect()
}

/// Makes the block at `index` always go to its successor `way`.
pub fn go(module: &Analysis, function: &Function, index: usize, way: usize) -> Option<Opportunity> {
    let (flow, terminator) = (
        module.flow(function),
        &module[function.blocks[index].terminator()],
    );
    // A structured loop must keep its back edge.
    let back_edge = || {
        flow.successors[index]
            .iter()
            .find(|&&to| flow.back_edge_block(to) == Some(index))
    };
    if terminator.op() == spirv::Op::Branch || back_edge().is_some_and(|&back| back != way) {
        return None;
    }
    let mut changes = Opportunity::from(Change::jump(terminator, function.blocks[way].label));
    if !flow.is_loop_header(index) {
        changes
            .0
            .extend(edit::without_early_exits(module, function, index));
    }
    Some(changes)
}
