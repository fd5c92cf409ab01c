//! Ends a block with a return, and drops what only it led to.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        // A continue construct has to reach its back edge.
        .filter(|&(function, index, _)| !module.flow(function).is_in_continue(index))
        .filter_map(|(_, _, block)| {
            let terminator = &module[block.terminator()];
            match terminator.op() {
                Op::Return | Op::Unreachable => None,
                // The value may be all that keeps a constant and its type in the module.
                Op::ReturnValue => Some(Change::rewrite(terminator, Op::Unreachable, []).into()),
                _ => Some(Change::Return(terminator.key).into()),
            }
        })
        .collect()
}
