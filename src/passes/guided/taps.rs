//! Stores an intermediate value straight to the output, in place of all that was stored there.

use spirv::{Op, StorageClass};

use super::outputs::Outputs;
use super::values::{bits, is_exact};
use crate::analysis::Analysis;
use crate::edit::{Change, Emission, Opportunity, Outlet};
use crate::interpreter::Trace;
use crate::ir::Key;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let Some(outputs) = Outputs::of(module, trace) else {
        return Vec::new();
    };
    // A fixed place in a buffer would be a race between invocations.
    let is_shared = trace.invocations > 1 && outputs.clears.is_empty();
    let removals = outputs
        .writes
        .iter()
        .map(|&at| Change::Remove(module[at].key));
    let silenced: Vec<Change> = outputs.clears.iter().cloned().chain(removals).collect();

    let mut found = Vec::new();
    for (function, index, block) in module.blocks() {
        for at in block.body().filter(|&at| module.is_pure(&module[at])) {
            let held = trace.first_value(at);
            let (Some(value), Some(_)) = (module[at].result, bits(held)) else {
                continue;
            };
            let places = match is_shared {
                true => (outputs
                    .writes
                    .iter()
                    .filter(|&&write| module.is_available(value, write)))
                .find_map(|&write| in_place_of(module, write)),
                false => Some((module[block.body().end].key, outputs.outlets.clone())),
            };
            let Some((before, outlets)) = places else {
                continue;
            };
            let emission = Emission {
                before,
                value,
                operands: Vec::new(),
                is_exact: is_exact(held),
                outlets,
            };
            let tap = || {
                silenced
                    .iter()
                    .cloned()
                    .chain([Change::Emit(Box::new(emission.clone()))])
            };
            found.push(tap().collect());
            // Left to run on, a loop stores its last value. A return stores its first.
            if trace.varies(at)
                && !is_shared
                && module.is_entry_point(function.id)
                && !module.flow(function).is_in_continue(index)
            {
                found.push(
                    tap()
                        .chain([Change::Return(module[block.terminator()].key)])
                        .collect(),
                );
            }
        }
    }
    found
}

/// Where a write to a buffer is, and what it writes to.
fn in_place_of(module: &Analysis, write: usize) -> Option<(Key, Vec<Outlet>)> {
    let pointer = module[write]
        .id(0)
        .filter(|_| module[write].op() == Op::Store)?;
    let ty = module
        .def(module.type_of(pointer)?)
        .filter(|ty| ty.storage_class() != Some(StorageClass::Output))?;
    let leaves = module
        .leaves(ty.id(1)?, 4)
        .into_iter()
        .filter(|leaf| module.is_numeric(leaf.ty));
    Some((
        module[write].key,
        leaves.map(|leaf| Outlet { pointer, leaf }).collect(),
    ))
}
