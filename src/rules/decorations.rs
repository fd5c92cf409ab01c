//! Which decorations a variable must and must not have.

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

use super::{Rule, any, contents, globals, interface};
use crate::analysis::Analysis;
use crate::ir::Id;

pub const RULES: &[Rule] = &[
    Rule::Vulkan(unbound_resource),
    Rule::Universal(offset_in_stage_variable),
    Rule::Universal(unreadable_plain_variable),
    Rule::Universal(parameter_after_target),
    Rule::Universal(repeated_group_target),
];

/// The embedded validator asks this only of resources that an entry point uses.
fn unbound_resource(module: &Analysis) -> bool {
    use StorageClass::*;
    let variables = globals(module, Op::Variable).chain(globals(module, Op::UntypedVariableKHR));
    any(variables, |variable| {
        let class = variable.storage_class()?;
        let id = variable.result?;
        let is_heap = || {
            let built_in = module.decoration_value(id, None, Decoration::BuiltIn);
            let built_in = built_in.and_then(BuiltIn::from_u32);
            matches!(
                built_in,
                Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT)
            )
        };
        let has = |kind| module.has_decoration(id, kind);
        Some(
            matches!(class, Uniform | UniformConstant | StorageBuffer)
                && !(has(Decoration::DescriptorSet) && has(Decoration::Binding) || is_heap()),
        )
    })
}

fn offset_in_stage_variable(module: &Analysis) -> bool {
    let has_offsets = |&id: &Id| {
        let mut decorations = module.decorations(id);
        decorations.any(|found| found.kind() == Some(Decoration::Offset))
    };
    let structs = globals(module, Op::TypeStruct).filter_map(|ty| ty.result);
    let with_offsets: FxHashSet<Id> = structs.filter(has_offsets).collect();
    let captures_outputs = module.declares(Capability::TransformFeedback);
    let entry_points = module.entry_points();
    let listed = entry_points.flat_map(|(_, entry_point)| interface(module, entry_point));
    any(listed, |(_, variable)| match variable.storage_class()? {
        StorageClass::Output if captures_outputs => None,
        StorageClass::Input | StorageClass::Output => {
            Some(with_offsets.contains(&contents(module, variable)?.result?))
        }
        _ => None,
    })
}

/// `NonReadable` is for storage images and blocks.
fn unreadable_plain_variable(module: &Analysis) -> bool {
    let decorations = globals(module, Op::Decorate);
    let unreadable = decorations.filter(|it| it.decoration() == Some(Decoration::NonReadable));
    any(unreadable, |decoration| {
        let variable = module.def(decoration.id(0)?)?;
        let mut ty = contents(module, variable)?;
        if matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray) {
            ty = module.def(ty.id(0)?)?;
        }
        let has = |kind| ty.result.is_some_and(|ty| module.has_decoration(ty, kind));
        Some(!match module.def(variable.ty?)?.storage_class()? {
            StorageClass::UniformConstant if ty.op() == Op::TypeImage => ty.word(5) == Some(2),
            StorageClass::UniformConstant => ty.op() == Op::TypeTensorARM,
            StorageClass::Uniform => has(Decoration::Block) || has(Decoration::BufferBlock),
            StorageClass::StorageBuffer => has(Decoration::Block),
            _ => false,
        })
    })
}

fn parameter_after_target(module: &Analysis) -> bool {
    any(globals(module, Op::DecorateId), |decoration| {
        let target = module.def_at(decoration.id(0)?);
        let mut parameters = decoration.ids().skip(1);
        Some(parameters.any(|(_, id)| module.def_at(id) >= target))
    })
}

fn repeated_group_target(module: &Analysis) -> bool {
    globals(module, Op::GroupDecorate).any(|group| {
        let mut seen = FxHashSet::default();
        group.ids().any(|(_, target)| !seen.insert(target))
    })
}
