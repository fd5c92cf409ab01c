//! Shader modules, with their entry points and specialisation.

use std::ffi::CString;

use ash::vk::{self, ShaderStageFlags as Flags};
use spirv::ExecutionModel;

use super::{Device, VulkanError};
use crate::pipeline::Plan;

/// Calls `build` with the plan's stages, in its order.
pub(super) fn with_stages<T>(
    device: &Device,
    plan: &Plan,
    build: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> Result<T, VulkanError>,
) -> Result<T, VulkanError> {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (id, value) in &plan.specialisation {
        entries.push(vk::SpecializationMapEntry {
            constant_id: *id,
            offset: data.len() as u32,
            size: value.len(),
        });
        data.extend(value);
        // Drivers read each value in place, so the next must be aligned.
        data.resize(data.len().next_multiple_of(size_of::<u64>()), 0);
    }
    let specialisation = vk::SpecializationInfo::default()
        .map_entries(&entries)
        .data(&data);
    let names = (plan.stages.iter())
        .map(|stage| CString::new(stage.entry.as_str()))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|_| VulkanError::Unhandled("an entry point's name holds a zero byte".into()))?;

    let mut stages = Vec::new();
    for (stage, name) in plan.stages.iter().zip(&names) {
        let code = vk::ShaderModuleCreateInfo::default().code(&stage.words);
        // SAFETY: `code` borrows the words. What the driver makes of them is what we ask.
        let module = device.call(|raw| unsafe { raw.create_shader_module(&code, None) })?;
        let info = vk::PipelineShaderStageCreateInfo::default()
            .stage(flags([stage.model]))
            .module(module)
            .name(name);
        stages.push(match entries.is_empty() {
            true => info,
            false => info.specialization_info(&specialisation),
        });
    }
    build(&stages)
}

pub(super) fn flags(models: impl IntoIterator<Item = ExecutionModel>) -> Flags {
    let flag = |model| match model {
        ExecutionModel::Vertex => Flags::VERTEX,
        ExecutionModel::TessellationControl => Flags::TESSELLATION_CONTROL,
        ExecutionModel::TessellationEvaluation => Flags::TESSELLATION_EVALUATION,
        ExecutionModel::Geometry => Flags::GEOMETRY,
        ExecutionModel::Fragment => Flags::FRAGMENT,
        ExecutionModel::GLCompute => Flags::COMPUTE,
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => Flags::TASK_EXT,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => Flags::MESH_EXT,
        ExecutionModel::RayGenerationKHR => Flags::RAYGEN_KHR,
        ExecutionModel::IntersectionKHR => Flags::INTERSECTION_KHR,
        ExecutionModel::AnyHitKHR => Flags::ANY_HIT_KHR,
        ExecutionModel::ClosestHitKHR => Flags::CLOSEST_HIT_KHR,
        ExecutionModel::MissKHR => Flags::MISS_KHR,
        ExecutionModel::CallableKHR => Flags::CALLABLE_KHR,
        ExecutionModel::Kernel => Flags::empty(),
    };
    (models.into_iter()).fold(Flags::empty(), |flags, model| flags | flag(model))
}
