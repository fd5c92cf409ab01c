//! Turns the values of a run into constants.

use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::edit::Change;
use crate::interpreter::{Executed, Scalar, Trace};

/// The likeliest bits of a value, unless any of it is undefined.
pub fn bits(value: &[Scalar]) -> Option<Vec<u64>> {
    let bits = value.iter().map(|scalar| match *scalar {
        Scalar::Address(_) | Scalar::Undefined(_) => None,
        _ => Some(scalar.likeliest()),
    });
    bits.collect::<Option<Vec<_>>>()
        .filter(|bits| !bits.is_empty())
}

pub fn is_exact(value: &[Scalar]) -> bool {
    value
        .iter()
        .all(|scalar| matches!(scalar, Scalar::Exact(_)))
}

/// Replaces the result of the instruction at `at` by a constant.
pub fn freeze(module: &Analysis, at: usize, value: &[Scalar]) -> Option<Change> {
    module[at].ty.filter(|&ty| module.is_numeric(ty))?;
    Some(Change::Freeze {
        value: module[at].result?,
        scalars: bits(value)?,
    })
}

/// Freezes each instruction that has the same value in all of its executions.
pub fn freeze_all<'t>(
    module: &Analysis,
    trace: &Trace,
    executions: impl Iterator<Item = &'t Executed>,
) -> Vec<Change> {
    let mut held = BTreeMap::new();
    for executed in executions {
        let value = trace.value(executed);
        let known = held.entry(executed.at).or_insert(Some(value));
        *known = known.filter(|&known| known == value);
    }
    held.into_iter()
        .filter_map(|(at, value)| freeze(module, at, value?))
        .collect()
}
