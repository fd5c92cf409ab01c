//! Removes an instruction from a block. Its users get a stand-in, or go with it.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let code = module
        .code()
        .filter(|(_, each)| !each.op().is_terminator() && !module.is_debug(each));
    let mut found: Vec<Opportunity> = code
        .map(|(_, each)| Change::Remove(each.key).into())
        .collect();
    // Users first: what only they needed is then swept, and needs no stand-in.
    found.reverse();
    found
}
