//! Replaces all code by single operations, each on the constants that its operands once held.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::outputs::{MOST_OUTLETS, Outputs};
use super::values::{bits, is_exact};
use crate::analysis::Analysis;
use crate::edit::{Change, Emission, Opportunity, Outlet};
use crate::interpreter::{Executed, Trace};
use crate::passes::guided::one_invocation::workgroup_of_one;
use crate::passes::suspicion;

/// One execution of an operation.
pub struct Sample {
    at: usize,
    operands: Vec<(usize, Vec<u64>)>,
    is_exact: bool,
    lanes: usize,
}

pub struct Replayer<'a> {
    module: &'a Analysis,
    outputs: Outputs,
    /// The first of each kind of operation, then the second of each, and so on.
    pub samples: Vec<Sample>,
}

impl<'a> Replayer<'a> {
    pub fn new(module: &'a Analysis, trace: &Trace) -> Option<Self> {
        let outputs = Outputs::of(module, trace)?;
        let mut latest = FxHashMap::default();
        let (mut seen, mut ranks, mut samples) =
            (FxHashSet::default(), FxHashMap::default(), Vec::new());
        for executed in &trace.log {
            if let Some(sample) = sample(module, trace, executed, &latest) {
                let kind = (
                    suspicion::kind(module, &module[executed.at]),
                    module[executed.at].ty,
                );
                if seen.insert((kind, likeness(module, &sample, bits(trace.value(executed))))) {
                    let rank: &mut usize = ranks.entry(kind).or_default();
                    *rank += 1;
                    samples.push((*rank, sample));
                }
            }
            latest.insert((executed.invocation, executed.at), executed);
        }
        // A test that ignores rounding could take an inexact result for the bug.
        samples.sort_by_key(|(rank, sample)| (!sample.is_exact, *rank));
        let samples = samples.into_iter().map(|(_, sample)| sample).collect();
        Some(Self {
            module,
            outputs,
            samples,
        })
    }

    /// Whether the output has room for all these results. A single one is cut to fit, and integers
    /// can hold several, mixed.
    pub fn has_room(&self, samples: &[&Sample]) -> bool {
        let Some(first) = samples.first() else {
            return true;
        };
        let outlets = self.outputs.outlets(first.is_exact);
        let is_int = |outlet: &Outlet| self.module.op_of(outlet.leaf.ty) == Some(Op::TypeInt);
        let room = if outlets.iter().all(is_int) {
            MOST_OUTLETS
        } else {
            outlets.len()
        };
        let lanes: usize = samples.iter().map(|sample| sample.lanes).sum();
        samples.len() == 1
            || lanes <= room
                && samples
                    .iter()
                    .all(|sample| sample.is_exact == first.is_exact)
    }

    pub fn edit(&self, samples: &[&Sample]) -> Option<Opportunity> {
        let (module, before) = (self.module, self.outputs.start);
        let mut changes = self.outputs.preparations.clone();
        changes.extend(
            module
                .globals()
                .filter_map(|(_, global)| workgroup_of_one(global)),
        );
        let (outlets, mut used) = (self.outputs.outlets(samples.first()?.is_exact), 0);
        for sample in samples {
            let own = outlets
                .iter()
                .cycle()
                .skip(used)
                .take(sample.lanes.min(outlets.len()));
            used += sample.lanes.min(outlets.len());
            changes.push(Change::Emit(Box::new(Emission {
                before,
                value: module[sample.at].result?,
                operands: Some(sample.operands.clone()),
                is_exact: sample.is_exact,
                accumulates: used > outlets.len(),
                outlets: own.cloned().collect(),
            })));
        }
        let start = module.position(before)?;
        let end = module.function_at(start)?.blocks[0].terminator();
        changes.extend((start..end).map(|at| Change::Remove(module[at].key)));
        changes.push(Change::Return(module[end].key));
        Some(changes.into_iter().collect())
    }
}

fn sample(
    module: &Analysis,
    trace: &Trace,
    executed: &Executed,
    latest: &FxHashMap<(u32, usize), &Executed>,
) -> Option<Sample> {
    let (operation, value) = (&module[executed.at], trace.value(executed));
    let computes = module.is_pure(operation) && !matches!(operation.op(), Op::Phi | Op::Load);
    let lanes = bits(value).filter(|_| computes)?.len();
    let mut operands = Vec::new();
    for (index, id) in operation.ids() {
        let at = module.def_at(id)?;
        if at >= module.globals_end() {
            module[at].ty.filter(|&ty| module.is_numeric(ty))?;
            operands.push((
                index,
                bits(trace.value(latest.get(&(executed.invocation, at))?))?,
            ));
        }
    }
    Some(Sample {
        at: executed.at,
        operands,
        is_exact: is_exact(value),
        lanes,
    })
}

/// A wrong operation is often right for most operands. So executions count as different if an
/// operand or the result is of another sign or size, or if the operands compare differently.
fn likeness(
    module: &Analysis,
    sample: &Sample,
    result: Option<Vec<u64>>,
) -> (Vec<u32>, Option<Ordering>) {
    let operands = module[sample.at].ids().filter_map(|(index, id)| {
        let held = sample.operands.iter().find(|(held, _)| *held == index);
        held.map(|(_, scalars)| scalars[0])
            .or_else(|| module.scalar_bits(id))
    });
    let firsts: Vec<u64> = operands.collect();
    let class = |bits: &u64| match u64::BITS - bits.leading_zeros() {
        length @ (0 | 1 | 8 | 16 | 32 | 64) => length,
        _ => 2,
    };
    let order = firsts.first().zip(firsts.get(1)).map(|(a, b)| a.cmp(b));
    (
        firsts
            .iter()
            .chain(result.iter().flatten().take(1))
            .map(class)
            .collect(),
        order,
    )
}
