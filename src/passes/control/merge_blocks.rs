//! Appends a block to its only predecessor.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let joinable = module
        .blocks()
        .filter(|&(function, index, _)| module.join_target(function, index).is_some());
    joinable
        .map(|(_, _, block)| Change::Join(block.label).into())
        .collect()
}
