//! Removes a block that neither a branch nor a merge instruction leads to.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter(|&(function, index, _)| !module.flow(function).is_structurally_reachable(index))
        .map(|(_, _, block)| {
            block
                .range
                .clone()
                .map(|at| Change::Remove(module[at].key))
                .collect()
        })
        .collect()
}
