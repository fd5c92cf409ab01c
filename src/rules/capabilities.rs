//! Capabilities that the specification's text calls for where the grammar cannot say so, and which
//! spirv-val therefore lets go. A driver may rely on them, and the probe enables features by them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Capability::{self, *};
use spirv::{BuiltIn, Decoration, Dim, ExecutionModel, GroupOperation, ImageFormat};
use spirv::{Op, RayFlags, StorageClass};

use super::{contents, globals, operand_type};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt};

/// What a module declares, and all that this implies.
pub fn declared(module: &Analysis) -> FxHashSet<Capability> {
    let mut open: Vec<_> = globals(module, Op::Capability)
        .filter_map(|declaration| Capability::from_u32(declaration.word(0)?))
        .collect();
    let mut all = FxHashSet::default();
    while let Some(capability) = open.pop() {
        if all.insert(capability) {
            open.extend(rspirv::dr::Operand::Capability(capability).required_capabilities());
        }
    }
    all
}

/// Whether a module has dropped one of the capabilities `held`, and still uses what it enables.
pub fn misses_one_of(module: &Analysis, held: &FxHashSet<Capability>) -> bool {
    let dropped = held - &declared(module);
    if dropped.is_empty() {
        return false;
    }
    let types = globals(module, Op::TypeImage).filter_map(for_image_type);
    let code = module.code().flat_map(|(_, each)| {
        let indexing = for_descriptor_index(module, each).into_iter();
        indexing.chain(for_operation(module, each))
    });
    (types.chain(code))
        .chain(for_narrow_storage(module))
        .chain(for_built_ins(module))
        .any(|needed| dropped.contains(&needed))
}

fn dim(image: &Instruction) -> Option<Dim> {
    Dim::from_u32(image.word(1)?)
}

fn is_storage(image: &Instruction) -> bool {
    image.word(5) == Some(2)
}

fn for_image_type(image: &Instruction) -> Option<Capability> {
    let [is_arrayed, is_multisampled] = [3, 4].map(|index| image.word(index) == Some(1));
    Some(match (dim(image)?, is_storage(image)) {
        (Dim::DimCube, false) if is_arrayed => SampledCubeArray,
        (Dim::DimCube, true) if is_arrayed => ImageCubeArray,
        (Dim::Dim1D, true) => Image1D,
        (Dim::DimBuffer, true) => ImageBuffer,
        (Dim::Dim2D, true) if is_arrayed && is_multisampled => ImageMSArray,
        _ => return None,
    })
}

fn for_operation(module: &Analysis, each: &Instruction) -> Option<Capability> {
    let lacks_format = || {
        operand_type(module, each, 0).is_some_and(|image| {
            image.word(6) == Some(ImageFormat::Unknown as u32)
                && dim(image) != Some(Dim::DimSubpassData)
        })
    };
    let skips_primitives = |index| {
        let flags = each.id(index).and_then(|id| module.small_integer(id));
        RayFlags::from_bits_retain(flags.unwrap_or(0))
            .intersects(RayFlags::SKIP_TRIANGLES_KHR | RayFlags::SKIP_AAB_BS_KHR)
    };
    Some(match each.op() {
        Op::ImageRead | Op::ImageSparseRead if lacks_format() => StorageImageReadWithoutFormat,
        Op::ImageWrite if lacks_format() => StorageImageWriteWithoutFormat,
        Op::TraceRayKHR if skips_primitives(1) => RayTraversalPrimitiveCullingKHR,
        Op::RayQueryInitializeKHR if skips_primitives(2) => RayTraversalPrimitiveCullingKHR,
        op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op)
            && each.word(1)? <= GroupOperation::ExclusiveScan as u32 =>
        {
            GroupNonUniformArithmetic
        }
        _ => return None,
    })
}

/// The type of one descriptor, and the class by which its capabilities go.
fn descriptor<'a>(
    module: &'a Analysis,
    variable: &Instruction,
) -> Option<(&'a Instruction, StorageClass)> {
    let mut ty = contents(module, variable)?;
    if matches!(ty.op(), Op::TypeArray | Op::TypeRuntimeArray) {
        ty = module.def(ty.id(0)?)?;
    }
    Some(match variable.storage_class()? {
        StorageClass::Uniform if module.has_decoration(ty.result?, Decoration::BufferBlock) => {
            (ty, StorageClass::StorageBuffer)
        }
        class => (ty, class),
    })
}

fn for_descriptor_index(module: &Analysis, chain: &Instruction) -> Option<Capability> {
    let base = module.def(chain.id(0).filter(|_| chain.op().is_access_chain())?)?;
    let index = chain.id(1)?;
    let is_array = matches!(
        contents(module, base)?.op(),
        Op::TypeArray | Op::TypeRuntimeArray
    );
    if !is_array || module.op_of(index)?.declares_constant() {
        return None;
    }
    let (mut ty, class) = descriptor(module, base)?;
    if ty.op() == Op::TypeSampledImage {
        ty = module.def(ty.id(0)?)?;
    }
    #[rustfmt::skip]
    let (dynamic, non_uniform) = match (class, ty.op(), dim(ty), is_storage(ty)) {
        (StorageClass::Uniform, ..) => (UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing),
        (StorageClass::StorageBuffer, ..) => (StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing),
        (_, Op::TypeImage, Some(Dim::DimSubpassData), _) => (InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing),
        (_, Op::TypeImage, Some(Dim::DimBuffer), false) => (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing),
        (_, Op::TypeImage, Some(Dim::DimBuffer), true) => (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing),
        (_, Op::TypeImage, _, true) => (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing),
        (_, Op::TypeImage | Op::TypeSampler, ..) => (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing),
        _ => return None,
    };
    // Compilers differ in which of these they decorate.
    let users = module.users(chain.result?).filter_map(|user| user.result);
    let is_non_uniform = ([index, chain.result?].into_iter().chain(users))
        .any(|id| module.has_decoration(id, Decoration::NonUniform));
    Some(if is_non_uniform { non_uniform } else { dynamic })
}

/// The validator asks for these only where the arithmetic capability, such as `Int16`, is missing.
fn for_narrow_storage(module: &Analysis) -> Vec<Capability> {
    // For each type, the widths 8 and 16 that it holds, as bits.
    let mut narrow = FxHashMap::<Id, u32>::default();
    let mut needs = Vec::new();
    for (_, global) in module.globals() {
        let stored = match (global.op(), global.storage_class()) {
            (Op::TypeInt | Op::TypeFloat, _) => {
                narrow.extend(global.result.zip(global.word(0).map(|bits| bits & 24)));
                None
            }
            (Op::TypePointer, Some(StorageClass::PhysicalStorageBuffer)) => global
                .id(1)
                .map(|pointee| (pointee, StorageClass::StorageBuffer)),
            (Op::Variable, _) => {
                descriptor(module, global).and_then(|(ty, class)| Some((ty.result?, class)))
            }
            (op, None) if op.declares_type() => {
                let parts = global.ids().filter_map(|(_, part)| narrow.get(&part));
                let widths = parts.fold(0, |all, part| all | part);
                narrow.extend(global.result.map(|id| (id, widths)));
                None
            }
            _ => None,
        };
        let Some((ty, class)) = stored else { continue };
        #[rustfmt::skip]
        let by_width: &[_] = match class {
            StorageClass::StorageBuffer => &[(8, StorageBuffer8BitAccess), (16, StorageBuffer16BitAccess)],
            StorageClass::Uniform => &[(8, UniformAndStorageBuffer8BitAccess), (16, UniformAndStorageBuffer16BitAccess)],
            StorageClass::PushConstant => &[(8, StoragePushConstant8), (16, StoragePushConstant16)],
            StorageClass::Input | StorageClass::Output => &[(16, StorageInputOutput16)],
            StorageClass::Workgroup if module.has_decoration(ty, Decoration::Block) =>
                &[(8, WorkgroupMemoryExplicitLayout8BitAccessKHR), (16, WorkgroupMemoryExplicitLayout16BitAccessKHR)],
            _ => &[],
        };
        let widths = narrow.get(&ty).copied().unwrap_or(0);
        let held = by_width.iter().filter(|(width, _)| widths & width != 0);
        needs.extend(held.map(|&(_, capability)| capability));
    }
    needs
}

/// Compilers declare all of `gl_PerVertex`, so only a use of one of its members counts.
fn for_built_ins(module: &Analysis) -> Vec<Capability> {
    let point_size: FxHashSet<_> = (module.entry_points())
        .filter_map(
            |(_, entry)| match ExecutionModel::from_u32(entry.word(0)?)? {
                ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
                    Some(TessellationPointSize)
                }
                ExecutionModel::Geometry => Some(GeometryPointSize),
                _ => None,
            },
        )
        .collect();
    let steps = module.code().flat_map(|(_, each)| module.index_steps(each));
    let indexed = std::cell::LazyCell::new(|| -> FxHashSet<_> {
        steps.map(|step| (step.composite, step.index)).collect()
    });
    let mut needs = Vec::new();
    for (_, decoration) in module.globals() {
        let (Some(Decoration::BuiltIn), Some(target), Some(built_in)) = (
            decoration.decoration(),
            decoration.id(0),
            decoration.operands.last(),
        ) else {
            continue;
        };
        let is_used = || match decoration.op() {
            Op::MemberDecorate => indexed.contains(&(target, decoration.word(1))),
            _ => module.is_used(target),
        };
        match BuiltIn::from_u32(built_in.word()) {
            Some(BuiltIn::ClipDistance) if is_used() => needs.push(ClipDistance),
            Some(BuiltIn::CullDistance) if is_used() => needs.push(CullDistance),
            Some(BuiltIn::PointSize) if is_used() => needs.extend(&point_size),
            _ => {}
        }
    }
    needs
}
