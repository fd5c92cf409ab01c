//! A render pass with an attachment for all that the fragment shader reads and writes.

use ash::vk::{self, Format};

use super::limits::within;
use super::{Device, VulkanError};
use crate::pipeline::{Attribute, Numeric, Plan};

pub(super) struct RenderPass {
    pub raw: vk::RenderPass,
    /// With the gaps between the shader's outputs.
    pub colour_count: usize,
    /// Of the last attachment, if the shader writes depth or stencil.
    pub depth_format: Option<Format>,
}

impl RenderPass {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, VulkanError> {
        let limits = device.limits();
        let mut attachments = Attachments::default();
        let colours = attachments.add_all(
            &plan.colour_outputs,
            limits.max_color_attachments,
            "colour attachments",
        )?;
        let inputs = attachments.add_all(
            &plan.input_attachments,
            limits.max_per_stage_descriptor_input_attachments,
            "input attachments",
        )?;
        let depth_format = (plan.writes_depth || plan.writes_stencil)
            .then(|| depth_stencil_format(device))
            .transpose()?;
        let depth = depth_format.map_or(UNUSED, |format| attachments.add(format));
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&colours)
            .input_attachments(&inputs)
            .depth_stencil_attachment(&depth)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments.0)
            .subpasses(&subpasses);
        Ok(RenderPass {
            // SAFETY: `info` borrows all that it points to.
            raw: device.call(|raw| unsafe { raw.create_render_pass(&info, None) })?,
            colour_count: colours.len(),
            depth_format,
        })
    }
}

const UNUSED: vk::AttachmentReference = vk::AttachmentReference {
    attachment: vk::ATTACHMENT_UNUSED,
    layout: vk::ImageLayout::GENERAL,
};

#[derive(Default)]
struct Attachments(Vec<vk::AttachmentDescription>);

impl Attachments {
    fn add(&mut self, format: Format) -> vk::AttachmentReference {
        self.0.push(
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .initial_layout(vk::ImageLayout::GENERAL)
                .final_layout(vk::ImageLayout::GENERAL),
        );
        UNUSED.attachment(self.0.len() as u32 - 1)
    }

    /// References indexed by location.
    fn add_all(
        &mut self,
        attributes: &[Attribute],
        limit: u32,
        things: &str,
    ) -> Result<Vec<vk::AttachmentReference>, VulkanError> {
        let count = (attributes.iter().map(|it| u64::from(it.location) + 1).max()).unwrap_or(0);
        within(count, limit, things)?;
        let mut references = vec![UNUSED; count as usize];
        for attribute in attributes {
            references[attribute.location as usize] = self.add(wide_format(attribute));
        }
        Ok(references)
    }
}

/// Four 32-bit components. Every device takes these formats for attachments and for vertices.
pub(super) fn wide_format(attribute: &Attribute) -> Format {
    match attribute.numeric {
        Numeric::Float => Format::R32G32B32A32_SFLOAT,
        Numeric::Signed => Format::R32G32B32A32_SINT,
        Numeric::Unsigned => Format::R32G32B32A32_UINT,
    }
}

fn depth_stencil_format(device: &Device) -> Result<Format, VulkanError> {
    let is_supported = |&format: &Format| {
        let features = device.adapter.format(format).optimal_tiling_features;
        features.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT)
    };
    [Format::D32_SFLOAT_S8_UINT, Format::D24_UNORM_S8_UINT]
        .into_iter()
        .find(is_supported)
        .ok_or_else(|| VulkanError::Lacks("a depth and stencil format".into()))
}
