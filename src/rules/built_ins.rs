//! Built-in variables.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::{Rule, any, contents, globals, interface};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};

pub const RULES: &[Rule] = &[
    Rule::Vulkan(tessellation_level_without_patch),
    Rule::Vulkan(input_of_wrong_type),
    Rule::Vulkan(input_in_wrong_stage),
];

fn built_ins(module: &Analysis) -> impl Iterator<Item = (Id, BuiltIn)> {
    globals(module, Op::Decorate)
        .filter(|found| found.decoration() == Some(Decoration::BuiltIn))
        .filter_map(|found| Some((found.id(0)?, BuiltIn::from_u32(found.word(2)?)?)))
}

fn tessellation_level_without_patch(module: &Analysis) -> bool {
    built_ins(module).any(|(id, built_in)| {
        matches!(built_in, BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter)
            && !module.has_decoration(id, Decoration::Patch)
    })
}

fn input_of_wrong_type(module: &Analysis) -> bool {
    let is_32_bit = |ty: &Instruction, op| ty.op() == op && ty.word(0) == Some(32);
    let one_of_three = |ty: &Instruction, op| {
        let part = module.def(ty.id(0)?)?;
        (ty.op() == op && module.part_count(ty.result?)? == 3).then_some(part)
    };
    any(built_ins(module), |(id, built_in)| {
        let variable = module.def(id)?;
        let ty = contents(module, variable)?;
        let fits = match built_in {
            BuiltIn::LocalInvocationIndex => is_32_bit(ty, Op::TypeInt),
            BuiltIn::HitTriangleVertexPositionsKHR => one_of_three(ty, Op::TypeArray)
                .and_then(|position| one_of_three(position, Op::TypeVector))
                .is_some_and(|scalar| is_32_bit(scalar, Op::TypeFloat)),
            _ => return None,
        };
        Some(!fits || variable.storage_class() != Some(StorageClass::Input))
    })
}

fn input_in_wrong_stage(module: &Analysis) -> bool {
    use ExecutionModel::*;
    let built_ins: FxHashMap<_, _> = built_ins(module).collect();
    any(module.entry_points(), |(_, entry_point)| {
        let stage = ExecutionModel::from_u32(entry_point.word(0)?)?;
        Some(any(interface(module, entry_point), |(id, _)| {
            let stages: &[_] = match built_ins.get(&id)? {
                BuiltIn::LocalInvocationIndex => &[GLCompute, MeshEXT, TaskEXT, MeshNV, TaskNV],
                BuiltIn::HitTriangleVertexPositionsKHR => &[AnyHitKHR, ClosestHitKHR],
                _ => return None,
            };
            Some(!stages.contains(&stage))
        }))
    })
}
