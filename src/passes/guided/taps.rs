//! Stores an intermediate value straight to the output, and drops what it does not depend on.

use spirv::Op;

use super::dependence::Dependence;
use super::outputs::Outputs;
use super::values::{bits, is_exact};
use crate::analysis::Analysis;
use crate::edit::{Change, Emission, Opportunity, Outlet};
use crate::interpreter::Trace;
use crate::ir::Key;
use crate::search::spread;

/// Each tap costs a walk over the module. This bounds their instructions in all.
const EFFORT: usize = 300_000;
const FEWEST_TAPS: usize = 16;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let Some(outputs) = Outputs::of(module, trace) else {
        return Vec::new();
    };
    let dependence = Dependence::new(module, trace);
    // A fixed place in a buffer would be a race between invocations.
    let is_shared = trace.invocations > 1 && !outputs.is_colour;
    let tap = |&at: &usize| {
        let value = module[at].result?;
        let mut spared: Vec<Key> = dependence.spared_by(at).map(|each| each.key).collect();
        let (before, outlets) = match is_shared {
            true => (outputs
                .writes
                .iter()
                .filter(|&&write| module.is_available(value, write)))
            .find_map(|&write| {
                let outlets = outlets_of(module, write)?;
                let address = module.def_at(outlets.first()?.pointer)?;
                let also: Vec<Key> = dependence.spared_by(address).map(|each| each.key).collect();
                spared.retain(|key| also.contains(key));
                Some((module[write].key, outlets))
            })?,
            false => {
                let (function, block) = module.block_at(at)?;
                (
                    module[function.blocks[block].body().end].key,
                    outputs.outlets.clone(),
                )
            }
        };
        let emission = Emission {
            before,
            value,
            operands: Vec::new(),
            is_exact: is_exact(trace.first_value(at)),
            accumulates: trace.repeats(at),
            outlets,
        };
        let changes = outputs
            .preparations
            .iter()
            .cloned()
            .chain([Change::Emit(Box::new(emission))]);
        Some(
            changes
                .chain(spared.into_iter().map(Change::Remove))
                .collect(),
        )
    };
    // A load only repeats a value that has a tap of its own.
    let is_value = |&at: &usize| {
        module.is_pure(&module[at])
            && module[at].op() != Op::Load
            && bits(trace.first_value(at)).is_some()
    };
    let values: Vec<usize> = module.code().map(|(at, _)| at).filter(is_value).collect();
    spread(&values, (EFFORT / module.len()).max(FEWEST_TAPS))
        .filter_map(tap)
        .collect()
}

/// The first scalars that a store writes.
fn outlets_of(module: &Analysis, store: usize) -> Option<Vec<Outlet>> {
    let pointer = module[store]
        .id(0)
        .filter(|_| module[store].op() == Op::Store)?;
    let leaves = module
        .leaves(module.pointee(module.type_of(pointer)?)?, 4)
        .into_iter();
    Some(
        leaves
            .filter(|leaf| module.is_numeric(leaf.ty))
            .map(|leaf| Outlet { pointer, leaf })
            .collect(),
    )
}
