//! Removes global variables with what accesses them, and unused types, constants and imports.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, OpExt};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_removable = |global: &Instruction| match global.result {
        Some(id) => {
            global.op().is_variable() || !module.is_used(id) || is_in_a_cycle(module, global)
        }
        None => global.op() == Op::Nop,
    };
    let globals = module
        .globals()
        .rev()
        .filter(|(_, global)| !module.is_debug(global) && is_removable(global));
    globals
        .map(|(_, global)| Change::Remove(global.key).into())
        .collect()
}

/// A pointer that is declared ahead can keep itself in use through a struct.
fn is_in_a_cycle(module: &Analysis, global: &Instruction) -> bool {
    let first_use = global.result.and_then(|id| {
        module.uses(id).iter().find(|usage| {
            !module[usage.at()].op().is_annotation() && !module[usage.at()].op().is_debug()
        })
    });
    first_use.is_some_and(|usage| module[usage.at()].op() == Op::TypeForwardPointer)
}
