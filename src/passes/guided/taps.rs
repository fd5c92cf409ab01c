//! Stores an intermediate value straight to the output, and drops what it does not depend on.

use spirv::{Op, StorageClass};

use super::dependence::Dependence;
use super::outputs::Outputs;
use super::values::{bits, is_exact};
use crate::analysis::Analysis;
use crate::edit::{Change, Emission, Opportunity, Outlet};
use crate::interpreter::Trace;
use crate::ir::{Instruction, Key};
use crate::search::spread;

/// Each tap costs a walk over the module. This bounds their instructions in all.
const EFFORT: usize = 300_000;
const FEWEST_TAPS: usize = 16;
const SMALL: usize = 100;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let Some(outputs) = Outputs::of(module, trace) else {
        return Vec::new();
    };
    let dependence = Dependence::new(module, trace);
    // A fixed place in a buffer would be a race between invocations.
    let is_shared = trace.invocations > 1 && !outputs.is_colour;
    let tap = |&(at, accumulates): &(usize, bool)| {
        let (value, is_exact) = (module[at].result?, is_exact(trace.first_value(at)));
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
                    outputs.outlets(is_exact).to_vec(),
                )
            }
        };
        let emission = Emission {
            before,
            value,
            operands: None,
            is_exact,
            accumulates,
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
    let mut values = Vec::new();
    for (at, each) in module.code() {
        if module.is_pure(each)
            && !is_own_load(module, each)
            && bits(trace.first_value(at)).is_some()
        {
            values.push((at, trace.repeats(at)));
            // The last execution alone takes less code, which counts in a small module.
            values.extend((trace.repeats(at) && module.len() <= SMALL).then_some((at, false)));
        }
    }
    spread(&values, (EFFORT / module.len()).max(FEWEST_TAPS))
        .filter_map(tap)
        .collect()
}

/// Such a load only repeats a value that has a tap of its own.
fn is_own_load(module: &Analysis, load: &Instruction) -> bool {
    let pointer = load.id(0).filter(|_| load.op() == Op::Load);
    let class = pointer.and_then(|pointer| module.pointer_class(pointer));
    matches!(class, Some(StorageClass::Function | StorageClass::Private))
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
