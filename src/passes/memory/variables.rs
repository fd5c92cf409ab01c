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
        // No API allows a local variable without a size, and compilers hang on one.
        let types = Vec::from_iter(def.ty.into_iter().flat_map(|ty| parts_of(module, ty)));
        if (types.iter()).any(|&ty| module.op_of(ty) == Some(Op::TypeRuntimeArray)) {
            continue;
        }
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
            // The new storage class may forbid a layout.
            let decorations = types.iter().flat_map(|&ty| module.decorations(ty));
            (changes.0).extend(decorations.map(|applied| Change::Remove(applied.instruction.key)));
        }
        found.push(changes);
    }
    found
}

/// A type, and all that it is made of or points to.
fn parts_of(module: &Analysis, ty: Id) -> Vec<Id> {
    let (mut types, mut seen, mut done) = (vec![ty], FxHashSet::from_iter([ty]), 0);
    while let Some(def) = types.get(done).and_then(|&ty| module.def(ty)) {
        let is_type = |&part: &Id| module.op_of(part).is_some_and(OpExt::declares_type);
        let parts = def.ids().map(|(_, part)| part);
        types.extend(parts.filter(|part| is_type(part) && seen.insert(*part)));
        done += 1;
    }
    types
}
