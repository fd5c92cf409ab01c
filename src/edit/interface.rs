//! Keeps each entry point's list of variables in step with its code.

use rustc_hash::FxHashSet;
use spirv::StorageClass;

use super::patch::Patch;
use crate::ir::{Id, OpExt, Operand, Operands};

pub fn relist(patch: &mut Patch) {
    let module = patch.module;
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
    for (at, entry) in module.entry_points() {
        let (Some(function), Some(name)) = (entry.id(1), entry.text_range()) else {
            continue;
        };
        let code = module
            .call_tree(function)
            .into_iter()
            .flat_map(|callee| callee.range.clone());
        let used = code
            .filter(|&at| !module.is_debug_info(&module[at]))
            .flat_map(|at| module[at].ids());
        let mut seen = FxHashSet::default();
        let listed = entry.ids().skip(1).chain(used).map(|(_, id)| id);
        let listed = listed
            .filter(|&id| belongs(id) && seen.insert(id))
            .map(Operand::Id);
        let operands: Operands = entry.operands[..name.end]
            .iter()
            .copied()
            .chain(listed)
            .collect();
        if operands != entry.operands {
            patch.edit(at).operands = operands;
        }
    }
}
