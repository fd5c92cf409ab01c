//! What a script must ask of the device, as far as Amber has names for it.

use std::collections::BTreeSet;

use spirv::{Capability, Op};

use crate::analysis::Analysis;
use crate::ir::Id;

pub fn requests(module: &Analysis, draws: bool, has_subgroups: bool) -> Vec<String> {
    let declared = module
        .with_op(Op::Capability)
        .filter_map(|(_, it)| Capability::from_u32(it.word(0)?));
    let declared = Vec::from_iter(declared).into_iter();
    let mut all = BTreeSet::from_iter(declared.clone().filter_map(feature));
    all.extend(has_extended_group_types(module).then_some((
        "ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes",
        "VK_KHR_shader_subgroup_extended_types",
    )));
    let unmapped = declared.filter(|&it| feature(it).is_none() && !is_in_every_device(it));
    let comments = unmapped.map(|it| {
        format!(
            "# The shader also needs the capability {it:?}, which this script does not request."
        )
    });
    all.extend(draws.then_some(("fragmentStoresAndAtomics", "")));
    all.extend(has_subgroups.then_some((
        "SubgroupSizeControl.subgroupSizeControl",
        "VK_EXT_subgroup_size_control",
    )));
    let extensions = BTreeSet::from_iter(all.iter().map(|it| it.1).filter(|it| !it.is_empty()));
    let extensions = extensions
        .iter()
        .map(|name| format!("DEVICE_EXTENSION {name}"));
    extensions
        .chain(all.iter().map(|it| format!("DEVICE_FEATURE {}", it.0)))
        .chain(comments)
        .collect()
}

fn is_in_every_device(capability: Capability) -> bool {
    use Capability::*;
    matches!(
        capability,
        Matrix
            | Shader
            | InputAttachment
            | Sampled1D
            | Image1D
            | SampledBuffer
            | ImageBuffer
            | ImageQuery
            | DerivativeControl
            | GroupNonUniform
    )
}

/// Whether a group operation takes a half, or an integer that is not of 32 bits.
fn has_extended_group_types(module: &Analysis) -> bool {
    let is_extended = |value: Id| {
        let mut ty = module.def(module.def(value)?.ty?)?;
        if ty.op() == Op::TypeVector {
            ty = module.def(ty.id(0)?)?;
        }
        Some(matches!(
            (ty.op(), ty.word(0)?),
            (Op::TypeInt, 8 | 16 | 64) | (Op::TypeFloat, 16)
        ))
    };
    module.iter().any(|(_, it)| {
        let name = format!("{:?}", it.op());
        (name.starts_with("Group") || name.starts_with("Subgroup"))
            && it.ids().any(|(_, id)| is_extended(id) == Some(true))
    })
}

/// With the extension that Amber wants for it, if any.
fn feature(capability: Capability) -> Option<(&'static str, &'static str)> {
    use Capability::*;
    const NARROW: &str = "VK_KHR_shader_float16_int8";
    const BYTES: &str = "VK_KHR_8bit_storage";
    const HALVES: &str = "VK_KHR_16bit_storage";
    const POINTERS: &str = "VK_KHR_variable_pointers";
    const MODEL: &str = "VK_KHR_vulkan_memory_model";
    Some(match capability {
        Float64 => ("shaderFloat64", ""),
        Int64 => ("shaderInt64", ""),
        Int16 => ("shaderInt16", ""),
        Geometry => ("geometryShader", ""),
        SampleRateShading => ("sampleRateShading", ""),
        MinLod => ("shaderResourceMinLod", ""),
        ImageGatherExtended => ("shaderImageGatherExtended", ""),
        StorageImageExtendedFormats => ("shaderStorageImageExtendedFormats", ""),
        StorageImageReadWithoutFormat => ("shaderStorageImageReadWithoutFormat", ""),
        StorageImageWriteWithoutFormat => ("shaderStorageImageWriteWithoutFormat", ""),
        UniformBufferArrayDynamicIndexing => ("shaderUniformBufferArrayDynamicIndexing", ""),
        SampledImageArrayDynamicIndexing => ("shaderSampledImageArrayDynamicIndexing", ""),
        StorageBufferArrayDynamicIndexing => ("shaderStorageBufferArrayDynamicIndexing", ""),
        StorageImageArrayDynamicIndexing => ("shaderStorageImageArrayDynamicIndexing", ""),
        Float16 => ("Float16Int8Features.shaderFloat16", NARROW),
        Int8 => ("Float16Int8Features.shaderInt8", NARROW),
        StorageBuffer8BitAccess => ("Storage8BitFeatures.storageBuffer8BitAccess", BYTES),
        UniformAndStorageBuffer8BitAccess => (
            "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess",
            BYTES,
        ),
        StoragePushConstant8 => ("Storage8BitFeatures.storagePushConstant8", BYTES),
        StorageBuffer16BitAccess => ("Storage16BitFeatures.storageBuffer16BitAccess", HALVES),
        UniformAndStorageBuffer16BitAccess => (
            "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess",
            HALVES,
        ),
        StoragePushConstant16 => ("Storage16BitFeatures.storagePushConstant16", HALVES),
        StorageInputOutput16 => ("Storage16BitFeatures.storageInputOutput16", HALVES),
        VariablePointers => ("VariablePointerFeatures.variablePointers", POINTERS),
        VariablePointersStorageBuffer => (
            "VariablePointerFeatures.variablePointersStorageBuffer",
            POINTERS,
        ),
        VulkanMemoryModel => ("VulkanMemoryModelFeatures.vulkanMemoryModel", MODEL),
        VulkanMemoryModelDeviceScope => (
            "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope",
            MODEL,
        ),
        _ => return None,
    })
}
