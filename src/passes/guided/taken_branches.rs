//! Makes a conditional branch or a switch go the one way that it went.

use crate::analysis::Analysis;
use crate::edit::Opportunity;
use crate::interpreter::Trace;
use crate::passes::control::branches;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(function, index, block)| {
            let went =
                |to: &usize| trace.went(block.terminator(), function.blocks[*to].range.start);
            let mut taken = module.flow(function).successors[index]
                .iter()
                .copied()
                .filter(went);
            let way = taken.next().filter(|_| taken.next().is_none())?;
            branches::go(module, function, index, way)
        })
        .collect()
}
