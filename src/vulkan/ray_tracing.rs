//! Ray-tracing pipelines.

use ash::vk::{self, RayTracingShaderGroupTypeKHR as Type, ShaderStageFlags as Flags};

use super::pipeline::only;
use super::{Device, Layout, VulkanError};

pub(super) fn build(
    device: &Device,
    layout: &Layout,
    stages: &[vk::PipelineShaderStageCreateInfo],
) -> Result<vk::Pipeline, VulkanError> {
    let groups = groups(stages);
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(stages)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(1)
        .layout(layout.raw);
    device.call(|raw| {
        let functions =
            ash::khr::ray_tracing_pipeline::Device::new(&device.adapter.driver.instance, raw);
        let (at_once, no_cache) = (vk::DeferredOperationKHR::null(), vk::PipelineCache::null());
        // SAFETY: the stages' capability has enabled the extension, and `info` borrows the rest.
        only(unsafe { functions.create_ray_tracing_pipelines(at_once, no_cache, &[info], None) })
    })
}

/// Puts every stage in a group, since a driver need not compile one that is in none.
fn groups(
    stages: &[vk::PipelineShaderStageCreateInfo],
) -> Vec<vk::RayTracingShaderGroupCreateInfoKHR<'static>> {
    let indices = |flags: Flags| {
        let matching = (0..)
            .zip(stages)
            .filter(move |(_, it)| flags.contains(it.stage));
        matching.map(|(index, _)| index)
    };
    let group = |kind, [general, closest_hit, any_hit, intersection]: [Option<u32>; 4]| {
        vk::RayTracingShaderGroupCreateInfoKHR::default()
            .ty(kind)
            .general_shader(general.unwrap_or(vk::SHADER_UNUSED_KHR))
            .closest_hit_shader(closest_hit.unwrap_or(vk::SHADER_UNUSED_KHR))
            .any_hit_shader(any_hit.unwrap_or(vk::SHADER_UNUSED_KHR))
            .intersection_shader(intersection.unwrap_or(vk::SHADER_UNUSED_KHR))
    };
    let mut groups: Vec<_> = indices(Flags::RAYGEN_KHR | Flags::MISS_KHR | Flags::CALLABLE_KHR)
        .map(|index| group(Type::GENERAL, [Some(index), None, None, None]))
        .collect();
    let mut hits = [
        Flags::CLOSEST_HIT_KHR,
        Flags::ANY_HIT_KHR,
        Flags::INTERSECTION_KHR,
    ]
    .map(indices);
    loop {
        let [closest_hit, any_hit, intersection] = hits.each_mut().map(Iterator::next);
        let kind = match intersection {
            Some(_) => Type::PROCEDURAL_HIT_GROUP,
            None if closest_hit.or(any_hit).is_some() => Type::TRIANGLES_HIT_GROUP,
            None => return groups,
        };
        groups.push(group(kind, [None, closest_hit, any_hit, intersection]));
    }
}
