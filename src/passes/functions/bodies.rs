//! Empties a function.

use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let functions = module.functions().iter();
    functions.filter_map(|it| empty_body(module, it)).collect()
}

/// `None` if it is empty already.
pub fn empty_body(module: &Analysis, function: &Function) -> Option<Opportunity> {
    let (first, last) = (function.blocks.first()?, function.blocks.last()?);
    let code = first.body().chain(first.range.end..last.range.end);
    let mut changes: Opportunity = code.map(|at| Change::Remove(module[at].key)).collect();
    if changes.0.is_empty() {
        return None;
    }
    let terminator = module[first.terminator()].key;
    changes.0.push(Change::Return(terminator));
    Some(changes)
}
