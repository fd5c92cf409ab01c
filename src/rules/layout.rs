//! Which types need layout decorations. The embedded validator does not look into every array.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass};

use super::{Rule, any, contents, globals};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Version};

pub const RULES: &[Rule] = &[
    Rule::Vulkan(missing_layout),
    Rule::Vulkan(needless_majorness),
];

fn is_array(ty: &Instruction) -> bool {
    matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray)
}

/// The types that pass `test` or hold one that does, found in one sweep.
fn holders(module: &Analysis, test: impl Fn(Id, &Instruction) -> bool) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    for (_, ty) in module.globals() {
        let Some(id) = ty.result.filter(|_| ty.ty.is_none()) else {
            continue;
        };
        let is_aggregate = is_array(ty) || ty.op() == Op::TypeStruct;
        if is_aggregate && ty.ids().any(|(_, part)| found.contains(&part)) || test(id, ty) {
            found.insert(id);
        }
    }
    found
}

fn is_majorness(kind: Option<Decoration>) -> bool {
    matches!(kind, Some(Decoration::RowMajor | Decoration::ColMajor))
}

/// Matrices, and arrays of them.
fn matrices(module: &Analysis) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    for (_, ty) in module.globals() {
        let holds_matrix = is_array(ty) && ty.id(0).is_some_and(|part| found.contains(&part));
        found.extend(
            ty.result
                .filter(|_| holds_matrix || ty.op() == Op::TypeMatrix),
        );
    }
    found
}

fn lacks_member_layout(
    module: &Analysis,
    id: Id,
    ty: &Instruction,
    matrices: &FxHashSet<Id>,
) -> bool {
    let mut given = FxHashMap::default();
    for found in module.decorations(id) {
        let [offset, stride, majorness] = given.entry(found.member).or_insert([false; 3]);
        *offset |= found.kind() == Some(Decoration::Offset);
        *stride |= found.kind() == Some(Decoration::MatrixStride)
            && found.parameters().iter().any(|stride| stride.word() != 0);
        *majorness |= is_majorness(found.kind());
    }
    ty.ids().any(|(index, member)| {
        let [offset, stride, majorness] = given.remove(&Some(index as u32)).unwrap_or_default();
        !offset || matrices.contains(&member) && !(stride && majorness)
    })
}

fn missing_layout(module: &Analysis) -> bool {
    use StorageClass::*;
    let matrices = matrices(module);
    let lacking = holders(module, |id, ty| match ty.op() {
        Op::TypeBool => true,
        Op::TypeVector => ty.id(0).and_then(|lane| module.op_of(lane)) == Some(Op::TypeBool),
        Op::TypeStruct => lacks_member_layout(module, id, ty, &matrices),
        _ if is_array(ty) => {
            let stride = module.decoration_value(id, None, Decoration::ArrayStride);
            stride.unwrap_or(0) == 0
        }
        _ => false,
    });
    let bad_pointers: FxHashSet<Id> = globals(module, Op::TypePointer)
        .filter(|pointer| pointer.storage_class() == Some(PhysicalStorageBuffer))
        .filter(|pointer| pointer.id(1).is_some_and(|ty| lacking.contains(&ty)))
        .filter_map(|pointer| pointer.result)
        .collect();
    any(module.iter(), |(_, value)| {
        Some(bad_pointers.contains(&value.ty?))
    }) || any(globals(module, Op::Variable), |variable| {
        let ty = contents(module, variable)?;
        let block = match variable.storage_class()? {
            Uniform | StorageBuffer if is_array(ty) => ty.id(0),
            Uniform | StorageBuffer | PushConstant => ty.result,
            Workgroup => ty
                .result
                .filter(|&ty| module.has_decoration(ty, Decoration::Block)),
            _ => None,
        };
        Some(lacking.contains(&block?))
    })
}

fn needless_majorness(module: &Analysis) -> bool {
    let marked = holders(module, |id, ty| {
        ty.op() == Op::TypeStruct && module.decorations(id).any(|it| is_majorness(it.kind()))
    });
    any(module.with_op(Op::Variable), |(_, variable)| {
        let ty = module
            .pointee(variable.ty?)
            .filter(|ty| marked.contains(ty))?;
        Some(match variable.storage_class()? {
            StorageClass::Function | StorageClass::Private => module.version >= Version::minor(5),
            StorageClass::Workgroup => !module.has_decoration(ty, Decoration::Block),
            class => class == StorageClass::UniformConstant,
        })
    })
}
