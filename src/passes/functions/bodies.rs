//! Empties a function.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let functions = module.functions().iter();
    functions
        .filter_map(|function| {
            let (first, last) = (function.blocks.first()?, function.blocks.last()?);
            let code = first.body().chain(first.range.end..last.range.end);
            let mut changes: Opportunity = code.map(|at| Change::Remove(module[at].key)).collect();
            if changes.0.is_empty() {
                return None;
            }
            changes
                .0
                .push(Change::Return(module[first.terminator()].key));
            Some(changes)
        })
        .collect()
}
