//! Replaces a value by the constant that it held; by the first, if it held several.

use super::values::freeze;
use crate::analysis::Analysis;
use crate::edit::Opportunity;
use crate::interpreter::Trace;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let is_used = |at: usize| module[at].result.is_some_and(|id| module.is_used(id));
    let mut values: Vec<usize> = module
        .code()
        .map(|(at, _)| at)
        .filter(|&at| is_used(at))
        .collect();
    // One that never changed leaves the run as it was.
    values.sort_by_key(|&at| trace.varies(at));
    let frozen = values
        .into_iter()
        .filter_map(|at| freeze(module, at, trace.first_value(at)));
    frozen.map(Opportunity::from).collect()
}
