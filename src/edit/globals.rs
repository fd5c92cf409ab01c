//! Repairs among types, constants and global variables.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::patch::Patch;
use crate::analysis::Analysis;
use crate::ir::{Id, OpExt, Section};

/// Only aggregates and pointers may be declared twice.
pub fn merge_duplicate_types(patch: &mut Patch, base: &Analysis) {
    let old = |id: Id| base.def(id).map(|def| (def.opcode, &def.operands));
    let mut first = FxHashMap::default();
    for (_, ty) in patch
        .module
        .globals()
        .filter(|(_, global)| global.op().declares_type())
    {
        let may_repeat = matches!(
            ty.op(),
            Op::TypeStruct
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypeNodePayloadArrayAMDX
                | Op::TypePointer
                | Op::TypeUntypedPointerKHR
        );
        let Some(id) = ty.result.filter(|_| !may_repeat) else {
            continue;
        };
        let mut content = ty.clone();
        content.map_references(|part| patch.resolve(part));
        match first.entry((content.opcode, content.operands)) {
            Entry::Occupied(first) if old(id).is_some() && old(id) == old(*first.get()) => {}
            Entry::Occupied(first) => patch.replace(id, *first.get()),
            Entry::Vacant(slot) => _ = slot.insert(id),
        }
    }
}

/// Moves each global that is used too early to just before that use.
pub fn define_before_use(patch: &mut Patch, base: &Analysis) {
    let module = patch.module;
    let was_too_early = |user: usize, id: Id| {
        let (Some(user), Some(def)) = (base.position(module[user].key), base.def_at(id)) else {
            return false;
        };
        let first_use = base
            .uses(id)
            .iter()
            .find(|usage| base[usage.at()].op().section() == Section::Definitions);
        let was_declared =
            first_use.is_some_and(|usage| base[usage.at()].op() == Op::TypeForwardPointer);
        user < def && !was_declared && base[user].references().any(|used| used == id)
    };
    let (start, end) = (
        module.section_end(Section::Annotations),
        module.globals_end(),
    );
    let mut declared_ahead = FxHashSet::<Id>::default();
    for user in start..end {
        match module[user].op() {
            Op::TypeForwardPointer => declared_ahead.extend(module[user].id(0)),
            _ if patch.is_removed(user) || module[user].op().is_extended() => continue,
            _ => {}
        }
        let later = |at: usize| {
            let ids = module[at]
                .ty
                .into_iter()
                .chain(module[at].ids().map(|(_, id)| id));
            let ids = ids.filter(|id| !declared_ahead.contains(id));
            ids.filter_map(move |id| {
                let def = module.def_at(id)?;
                (user < def && def < end && !was_too_early(at, id)).then_some(def)
            })
        };
        // Depth first, so that what a moved definition needs is moved ahead of it.
        let mut stack: Vec<(usize, bool)> = later(user).map(|def| (def, false)).collect();
        let mut opened = FxHashSet::default();
        while let Some((def, ready)) = stack.pop() {
            if ready {
                patch.relocate(def, user);
            } else if !patch.is_removed(def) && opened.insert(def) {
                stack.push((def, true));
                stack.extend(later(def).map(|def| (def, false)));
            }
        }
    }
}
