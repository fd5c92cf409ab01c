//! Removes a function that is no entry point, with every call to it.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let functions = module
        .functions()
        .iter()
        .filter(|function| !module.is_entry_point(function.id));
    functions
        .map(|function| Change::Remove(module[function.range.start].key).into())
        .collect()
}
