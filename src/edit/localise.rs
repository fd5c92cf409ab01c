//! Turns a pointer into a variable, and moves what derives from it to the new storage class.

use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use super::Change;
use super::patch::Patch;
use crate::ir::{Id, Instruction, OpExt, Operand};

pub fn localise(patch: &mut Patch, changes: &[&Change]) {
    let requests = changes.iter().filter_map(|change| match **change {
        Change::Localise { pointer, class } => Some((pointer, class)),
        _ => None,
    });
    let mut settled: FxHashSet<Id> = requests.clone().map(|(pointer, _)| pointer).collect();
    for (pointer, class) in requests {
        if declare(patch, pointer, class).is_some() {
            retype_derived(patch, pointer, class, &mut settled);
        }
    }
}

fn in_class(patch: &mut Patch, pointer: Id, class: StorageClass) -> Option<Id> {
    let ty = patch.module.type_of(pointer)?;
    let pointee = patch.module.pointee(ty)?;
    if patch.module.def(ty)?.storage_class() == Some(class) {
        return Some(ty);
    }
    Some(patch.global(
        Op::TypePointer,
        None,
        [Operand::Literal(class as u32), Operand::Id(pointee)],
    ))
}

fn declare(patch: &mut Patch, pointer: Id, class: StorageClass) -> Option<()> {
    let module = patch.module;
    let at = module.def_at(pointer)?;
    let place = match class {
        StorageClass::Function => {
            let first_user = || module.function_at(module.strong_uses(pointer).next()?.at());
            module
                .function_at(at)
                .or_else(first_user)?
                .blocks
                .first()?
                .range
                .start
                + 1
        }
        _ => module.globals_end(),
    };
    let ty = in_class(patch, pointer, class)?;
    // Under a new id, so that the decorations of the old storage class go with the old one.
    let variable = patch.fresh_id();
    let operands = [Operand::Literal(class as u32)];
    patch.insert(
        place,
        Instruction::new(Op::Variable, Some(ty), Some(variable), operands),
    );
    patch.replace(pointer, variable);
    for name in module
        .uses(pointer)
        .iter()
        .filter(|usage| module[usage.at()].op() == Op::Name)
    {
        patch.set_operand(name.at(), 0, variable);
    }
    Some(())
}

fn retype_derived(patch: &mut Patch, root: Id, class: StorageClass, settled: &mut FxHashSet<Id>) {
    let module = patch.module;
    let mut pointers = vec![root];
    while let Some(pointer) = pointers.pop() {
        for usage in module
            .strong_uses(pointer)
            .filter(|usage| usage.operand() == Some(0))
        {
            let user = &module[usage.at()];
            let derives = user.op().is_access_chain() || user.op() == Op::CopyObject;
            if let Some(derived) = user
                .result
                .filter(|&derived| derives && settled.insert(derived))
            {
                patch.edit(usage.at()).ty = in_class(patch, derived, class).or(user.ty);
                pointers.push(derived);
            }
        }
    }
}
