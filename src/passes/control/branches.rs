//! Makes a conditional branch or a switch go one way. Of a selection, that arm alone remains.

use crate::analysis::Analysis;
use crate::edit::{self, Change, Opportunity};

/// Each way out of a switch repeats the changes to its exits, so a huge one offers only some.
const MOST_WAYS: usize = 16;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (function, index, block) in module.blocks() {
        let (flow, terminator) = (module.flow(function), &module[block.terminator()]);
        if terminator.op() == spirv::Op::Branch {
            continue;
        }
        // A structured loop must keep its back edge.
        let back_edge = flow.successors[index]
            .iter()
            .find(|&&to| flow.back_edge_block(to) == Some(index));
        let ways = flow.successors[index]
            .iter()
            .filter(|to| back_edge.is_none_or(|back| back == *to));
        for &way in ways.take(MOST_WAYS) {
            let mut changes =
                Opportunity::from(Change::jump(terminator, function.blocks[way].label));
            if !flow.is_loop_header(index) {
                changes
                    .0
                    .extend(edit::without_early_exits(module, function, index));
            }
            found.push(changes);
        }
    }
    found
}
