//! Graphics pipelines, from vertices or from a mesh shader.

use ash::vk::{self, Format, PrimitiveTopology, ShaderStageFlags};

use super::limits::within;
use super::pipeline::only;
use super::render_pass::{RenderPass, wide_format};
use super::{Device, Layout, VulkanError};
use crate::pipeline::{Attribute, Numeric, Plan, Topology};

/// Every attribute starts at the start of its vertex, and the widest is four doubles.
const VERTEX_STRIDE: u32 = 32;

pub(super) fn build(
    device: &Device,
    layout: &Layout,
    plan: &Plan,
    stages: &[vk::PipelineShaderStageCreateInfo],
) -> Result<vk::Pipeline, VulkanError> {
    let has = |flag| stages.iter().any(|stage| stage.stage == flag);
    let pass = RenderPass::new(device, plan)?;

    let attributes = (plan.vertex_inputs.iter())
        .map(|attribute| vertex_attribute(device, attribute))
        .collect::<Result<Vec<_>, _>>()?;
    let binding = (!attributes.is_empty())
        .then(|| vk::VertexInputBindingDescription::default().stride(VERTEX_STRIDE));
    let vertices = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(binding.as_slice())
        .vertex_attribute_descriptions(&attributes);
    let (topology, control_points) = topology(plan);
    within(
        control_points.into(),
        device.limits().max_tessellation_patch_size,
        "control points",
    )?;
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(control_points);

    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewport_count(1)
        .scissor_count(1);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let rasterisation = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!has(ShaderStageFlags::FRAGMENT))
        .line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth_stencil = depth_stencil(plan);
    let write_all = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let colours = vec![write_all; pass.colour_count];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colours);

    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .viewport_state(&viewport)
        .dynamic_state(&dynamic)
        .rasterization_state(&rasterisation)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth_stencil)
        .color_blend_state(&blend)
        .layout(layout.raw)
        .render_pass(pass.raw);
    if has(ShaderStageFlags::VERTEX) {
        info = info
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly);
    }
    if has(ShaderStageFlags::TESSELLATION_CONTROL) {
        info = info.tessellation_state(&tessellation);
    }
    // SAFETY: `info` borrows all that it points to.
    device.call(|raw| {
        only(unsafe { raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) })
    })
}

/// With the number of control points in a patch.
fn topology(plan: &Plan) -> (PrimitiveTopology, u32) {
    match plan.topology {
        Topology::Points => (PrimitiveTopology::POINT_LIST, 0),
        Topology::Lines => (PrimitiveTopology::LINE_LIST, 0),
        Topology::LinesAdjacency => (PrimitiveTopology::LINE_LIST_WITH_ADJACENCY, 0),
        Topology::Triangles => (PrimitiveTopology::TRIANGLE_LIST, 0),
        Topology::TrianglesAdjacency => (PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY, 0),
        Topology::Patches(points) => (PrimitiveTopology::PATCH_LIST, points),
    }
}

/// Stores whatever the shader writes, so that the driver cannot drop the code for it.
fn depth_stencil(plan: &Plan) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let replace = vk::StencilOpState::default()
        .compare_op(vk::CompareOp::ALWAYS)
        .pass_op(vk::StencilOp::REPLACE)
        .write_mask(u32::MAX);
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(plan.writes_depth)
        .depth_write_enable(plan.writes_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS)
        .stencil_test_enable(plan.writes_stencil)
        .front(replace)
        .back(replace)
}

fn vertex_attribute(
    device: &Device,
    attribute: &Attribute,
) -> Result<vk::VertexInputAttributeDescription, VulkanError> {
    let limit = device.limits().max_vertex_input_attributes;
    within(
        u64::from(attribute.location) + 1,
        limit,
        "vertex attributes",
    )?;
    let format = match attribute.bits {
        64 => format_64(attribute),
        _ => wide_format(attribute),
    };
    if !(device.adapter.format(format).buffer_features)
        .contains(vk::FormatFeatureFlags::VERTEX_BUFFER)
    {
        return Err(VulkanError::Lacks(format!("the vertex format {format:?}")));
    }
    Ok(vk::VertexInputAttributeDescription::default()
        .location(attribute.location)
        .format(format))
}

/// 64-bit attributes get no default components, and the longer ones take two locations.
fn format_64(attribute: &Attribute) -> Format {
    let formats = match attribute.numeric {
        Numeric::Float => [
            Format::R64_SFLOAT,
            Format::R64G64_SFLOAT,
            Format::R64G64B64_SFLOAT,
            Format::R64G64B64A64_SFLOAT,
        ],
        Numeric::Signed => [
            Format::R64_SINT,
            Format::R64G64_SINT,
            Format::R64G64B64_SINT,
            Format::R64G64B64A64_SINT,
        ],
        Numeric::Unsigned => [
            Format::R64_UINT,
            Format::R64G64_UINT,
            Format::R64G64B64_UINT,
            Format::R64G64B64A64_UINT,
        ],
    };
    formats[attribute.components.clamp(1, 4) as usize - 1]
}
