//! Keeps each entry point's list of variables in step with its code.

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use super::patch::Patch;
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt, Operand};

pub fn relist(patch: &mut Patch, base: &Analysis) {
    let module = patch.module;
    for (at, entry) in module.entry_points() {
        let (Some(mut list), Some(name)) = (proper_list(module, entry), entry.text_range()) else {
            continue;
        };
        if list.iter().copied().eq(listed(entry)) {
            continue;
        }
        if let Some(old) = base.position(entry.key).map(|at| &base[at]) {
            let was_listed: FxHashSet<Id> = listed(old).collect();
            let was_proper: FxHashSet<Id> = proper_list(base, old).into_iter().flatten().collect();
            list.retain(|id| was_listed.contains(id) == was_proper.contains(id));
            list.extend(
                listed(entry).filter(|id| was_listed.contains(id) && !was_proper.contains(id)),
            );
        }
        let operands = &mut patch.edit(at).operands;
        operands.truncate(name.end);
        operands.extend(list.into_iter().map(Operand::Id));
    }
}

fn listed(entry: &Instruction) -> impl Iterator<Item = Id> {
    entry.ids().skip(1).map(|(_, id)| id)
}

/// What is listed and may be, and then what is used and must be.
fn proper_list(module: &Analysis, entry: &Instruction) -> Option<Vec<Id>> {
    let belongs = |id: Id| {
        let class = module
            .def(id)
            .filter(|def| def.op().is_variable())
            .and_then(|v| v.storage_class());
        match class {
            Some(StorageClass::Input | StorageClass::Output) => true,
            Some(StorageClass::Function) | None => false,
            Some(_) => module.version.lists_all_globals(),
        }
    };
    let code = module
        .call_tree(entry.id(1)?)
        .into_iter()
        .flat_map(|callee| callee.range.clone());
    let used = code
        .filter(|&at| !module.is_debug_info(&module[at]))
        .flat_map(|at| module[at].ids().map(|(_, id)| id));
    let mut seen = FxHashSet::default();
    let all = listed(entry).chain(used);
    Some(all.filter(|&id| belongs(id) && seen.insert(id)).collect())
}
