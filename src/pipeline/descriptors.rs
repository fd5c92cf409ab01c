//! The descriptors and push constants that stages use.

use std::collections::BTreeMap;

use spirv::{Decoration, Dim, Op, StorageClass};

use super::DescriptorKind::{self, *};
use super::shader::Variable;
use super::{Descriptor, PlanError, Shader};
use crate::ir::Id;

pub fn descriptors(shaders: &[Shader]) -> Result<Vec<Descriptor>, PlanError> {
    let mut all = BTreeMap::new();
    for shader in shaders {
        for (_, own) in of_stage(shader)? {
            let Descriptor {
                set,
                binding,
                kind,
                count,
                ..
            } = own;
            let shared = all.entry((set, binding)).or_insert(own);
            shared.kind = match (shared.kind, kind) {
                (first, second) if first == second => first,
                (
                    Sampler | SampledImage | CombinedImageSampler,
                    Sampler | SampledImage | CombinedImageSampler,
                ) => CombinedImageSampler,
                (first, second) => {
                    return Err(PlanError::DescriptorClash {
                        set,
                        binding,
                        first,
                        second,
                    });
                }
            };
            shared.count = shared.count.zip(count).map(|(a, b)| a.max(b));
            if !shared.stages.contains(&shader.model) {
                shared.stages.push(shader.model);
            }
        }
    }
    Ok(all.into_values().collect())
}

/// What each variable needs. Several may share a binding.
pub fn of_stage(shader: &Shader) -> Result<Vec<(Variable, Descriptor)>, PlanError> {
    const CLASSES: [StorageClass; 3] = [
        StorageClass::UniformConstant,
        StorageClass::Uniform,
        StorageClass::StorageBuffer,
    ];
    let needs = |variable: Variable| {
        let number = |kind| {
            let number = shader.module.decoration_value(variable.id, None, kind);
            number.ok_or(PlanError::Unbound(variable.id.0))
        };
        let (ty, count) = shader.elements(variable)?;
        let descriptor = Descriptor {
            set: number(Decoration::DescriptorSet)?,
            binding: number(Decoration::Binding)?,
            kind: kind(shader, variable.class, ty).ok_or(variable.unsupported())?,
            count,
            stages: vec![shader.model],
        };
        Ok((variable, descriptor))
    };
    let variables = CLASSES
        .into_iter()
        .flat_map(|class| shader.variables(class));
    variables.map(needs).collect()
}

fn kind(shader: &Shader, class: StorageClass, ty: Id) -> Option<DescriptorKind> {
    let module = &shader.module;
    let op = module.op_of(ty)?;
    let image = match (class, op) {
        (StorageClass::StorageBuffer, _) => return Some(StorageBuffer),
        (StorageClass::Uniform, _) if module.has_decoration(ty, Decoration::BufferBlock) => {
            return Some(StorageBuffer);
        }
        (StorageClass::Uniform, _) => return Some(UniformBuffer),
        (_, Op::TypeSampler) => return Some(Sampler),
        (_, Op::TypeAccelerationStructureKHR) => return Some(AccelerationStructure),
        (_, Op::TypeSampledImage) => module.def(shader.part(ty, 0)?)?,
        (_, Op::TypeImage) => module.def(ty)?,
        _ => return None,
    };
    let is_storage = image.word(5)? == 2;
    Some(match Dim::from_u32(image.word(1)?)? {
        Dim::DimSubpassData => InputAttachment,
        Dim::DimBuffer if is_storage => StorageTexelBuffer,
        Dim::DimBuffer => UniformTexelBuffer,
        _ if op == Op::TypeSampledImage => CombinedImageSampler,
        _ if is_storage => StorageImage,
        _ => SampledImage,
    })
}

/// The size of a range from offset 0 that serves every stage.
pub fn push_constant_bytes(shaders: &[Shader]) -> Result<u32, PlanError> {
    let mut bytes = 0;
    for shader in shaders {
        for variable in shader.variables(StorageClass::PushConstant) {
            bytes = bytes.max(end(shader, variable).ok_or(variable.unsupported())?);
        }
    }
    Ok(bytes)
}

/// The size of the largest uniform block.
pub fn uniform_bytes(shader: &Shader) -> u32 {
    let size = |variable: Variable| {
        let (ty, _) = shader.elements(variable).ok()?;
        let is_uniform = kind(shader, variable.class, ty) == Some(UniformBuffer);
        end(shader, Variable { ty, ..variable }).filter(|_| is_uniform)
    };
    let blocks = shader.variables(StorageClass::Uniform);
    blocks.filter_map(size).max().unwrap_or(0)
}

/// Follows the last member of each struct. Arrays and matrices count to the end of their last stride.
pub fn end(shader: &Shader, variable: Variable) -> Option<u32> {
    let module = &shader.module;
    let (mut ty, mut offset, mut holder) = (variable.ty, 0u32, None);
    while module.op_of(ty)? == Op::TypeStruct {
        let offsets = module
            .decorations(ty)
            .filter(|it| it.kind() == Some(Decoration::Offset));
        let offsets = offsets.filter_map(|it| Some((it.parameters().first()?.word(), it.member?)));
        let Some((start, member)) = offsets.max() else {
            break;
        };
        (offset, holder) = (offset.checked_add(start)?, Some((ty, Some(member))));
        ty = shader.part(ty, member as usize)?;
    }
    let def = module.def(ty)?;
    let scalar_bytes = |ty| Some(module.def(ty)?.word(0)? / 8);
    let (count, stride) = match def.op() {
        Op::TypeStruct if def.operands.is_empty() => (0, 0),
        Op::TypeArray => (
            shader.array_length(ty).ok()?,
            module.decoration_value(ty, None, Decoration::ArrayStride)?,
        ),
        Op::TypeMatrix => {
            let (holder, member) = holder?;
            let vectors = match module.decoration(holder, member, Decoration::RowMajor) {
                Some(_) => module.lanes(def.id(0)?)?,
                None => def.word(1)?,
            };
            (
                vectors,
                module.decoration_value(holder, member, Decoration::MatrixStride)?,
            )
        }
        Op::TypeVector => (def.word(1)?, scalar_bytes(def.id(0)?)?),
        Op::TypeInt | Op::TypeFloat => (1, scalar_bytes(ty)?),
        _ if module.is_pointer_type(ty) => (1, 8),
        _ => return None,
    };
    offset
        .checked_add(count.checked_mul(stride)?)?
        .checked_next_multiple_of(4)
}
