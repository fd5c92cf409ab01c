//! Ends a block with a return, and drops what only it led to.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let may_return = |&(function, index, _): &(_, _, _)| {
        // A continue construct has to reach its back edge.
        module.flow(function).is_reachable(index) && !module.flow(function).is_in_continue(index)
    };
    let terminators = module
        .blocks()
        .filter(may_return)
        .map(|(_, _, block)| &module[block.terminator()]);
    (terminators.filter(|terminator| !matches!(terminator.op(), Op::Return | Op::ReturnValue)))
        .map(|terminator| Change::Return(terminator.key).into())
        .collect()
}
