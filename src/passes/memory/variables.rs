//! Turns an interface or buffer variable, or a pointer parameter, into a Function or Private variable.

use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Id, OpExt};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (at, def) in module
        .iter()
        .filter(|(_, def)| matches!(def.op(), Op::Variable | Op::FunctionParameter))
    {
        let (Some(pointer), Some(old)) = (
            def.result,
            def.ty.and_then(|ty| module.def(ty)?.storage_class()),
        ) else {
            continue;
        };
        let mut homes = module
            .strong_uses(pointer)
            .map(|usage| module.function_at(usage.at()).map(|home| home.id));
        let first = homes.next().flatten();
        let is_local = first.is_some() && homes.all(|home| home == first);
        let class = if is_local {
            StorageClass::Function
        } else {
            StorageClass::Private
        };
        let mut changes = Opportunity::from(Change::Localise { pointer, class });
        if def.op() == Op::FunctionParameter {
            let Some(function) = module.function_at(at).filter(|_| is_local) else {
                continue;
            };
            let index = 1 + function.parameters.partition_point(|&other| other < at);
            let calls = module
                .users(function.id)
                .filter(|user| user.op() == Op::FunctionCall);
            changes
                .0
                .extend(calls.map(|call| Change::drop_operands(call, index..index + 1)));
        } else if old == class || old == StorageClass::Function {
            continue;
        } else {
            changes
                .0
                .extend(def.ty.into_iter().flat_map(|ty| layout_of(module, ty)));
        }
        found.push(changes);
    }
    found
}

/// Removes the decorations of a type and its parts, which the new storage class may forbid.
fn layout_of(module: &Analysis, ty: Id) -> Vec<Change> {
    let (mut types, mut seen, mut changes) = (vec![ty], FxHashSet::default(), Vec::new());
    while let Some(def) = types.pop().and_then(|ty| module.def(ty)) {
        let decorations = def.result.into_iter().flat_map(|id| module.decorations(id));
        changes.extend(decorations.map(|applied| Change::Remove(applied.instruction.key)));
        let is_type = |&part: &Id| module.op_of(part).is_some_and(OpExt::declares_type);
        types.extend(
            def.ids()
                .map(|(_, part)| part)
                .filter(|part| is_type(part) && seen.insert(*part)),
        );
    }
    changes
}
