//! The part of a module that an application's pipeline depends on.

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op, StorageClass};

use crate::analysis::Analysis;
use crate::ir::{Instruction, Key, OpExt, Section};

/// What a pipeline sees: entry points, their modes and parameters, the variables and
/// specialisation constants that it supplies, and their types and decorations.
pub fn interface(module: &Analysis) -> FxHashSet<Key> {
    let mut wanted: Vec<usize> = module
        .globals()
        .filter(|(_, global)| is_visible(module, global))
        .map(|(at, _)| at)
        .collect();
    let mut pinned = FxHashSet::default();
    while let Some(at) = wanted.pop() {
        let each = &module[at];
        if !pinned.insert(each.key) {
            continue;
        }
        let strong = module
            .references(at)
            .filter(|&(usage, id)| !module.is_weak(each, usage.operand(), id));
        wanted.extend(strong.filter_map(|(_, id)| module.def_at(id)));
        let about = each
            .result
            .map_or(&[][..], |id| module.uses(id))
            .iter()
            .map(|usage| usage.at());
        wanted.extend(about.filter(|&user| module[user].op().is_annotation()));
        wanted.extend(
            module
                .function_at(at)
                .filter(|_| each.op() == Op::Function)
                .iter()
                .flat_map(|entry| &entry.parameters),
        );
    }
    pinned
}

pub fn is_visible(module: &Analysis, global: &Instruction) -> bool {
    match global.op() {
        op if op.is_variable() => !matches!(
            global.storage_class(),
            Some(StorageClass::Private | StorageClass::Workgroup)
        ),
        op if op.declares_constant() => global.result.is_some_and(|id| {
            module.has_decoration(id, Decoration::SpecId)
                || module.has_decoration(id, Decoration::BuiltIn)
        }),
        op => matches!(op.section(), Section::EntryPoints | Section::ExecutionModes),
    }
}
