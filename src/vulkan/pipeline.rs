//! Builds the pipeline of a plan, which is when the driver compiles its shaders.

use ash::vk::{self, ShaderStageFlags as Flags};

use super::{Device, Layout, VulkanError, graphics, ray_tracing, stages};
use crate::pipeline::Plan;

pub fn build_pipeline(
    device: &Device,
    layout: &Layout,
    plan: &Plan,
) -> Result<vk::Pipeline, VulkanError> {
    let present = stages::flags(plan.stages.iter().map(|stage| stage.model));
    stages::with_stages(device, plan, |stages| match stages {
        [stage] if present == Flags::COMPUTE => compute(device, layout, *stage),
        _ if present.intersects(Flags::VERTEX | Flags::MESH_EXT) => {
            graphics::build(device, layout, plan, stages)
        }
        _ if present.contains(Flags::RAYGEN_KHR) => ray_tracing::build(device, layout, stages),
        _ => Err(VulkanError::Unhandled(
            "its stages do not make a Vulkan pipeline".into(),
        )),
    })
}

fn compute(
    device: &Device,
    layout: &Layout,
    stage: vk::PipelineShaderStageCreateInfo,
) -> Result<vk::Pipeline, VulkanError> {
    let info = vk::ComputePipelineCreateInfo::default()
        .stage(stage)
        .layout(layout.raw);
    // SAFETY: `info` borrows all that it points to.
    device.call(|raw| {
        only(unsafe { raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) })
    })
}

/// The result of asking for one pipeline.
pub(super) fn only(
    created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
) -> Result<vk::Pipeline, vk::Result> {
    created
        .map(|pipelines| pipelines[0])
        .map_err(|(_, result)| result)
}
