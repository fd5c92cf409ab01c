//! The handle of a plan's render pass, for a run to draw in.

use ash::vk::{self, Format};

use super::{Device, VulkanError};
use crate::pipeline::{Attribute, Plan};

pub(super) struct RenderPass {
    pub raw: vk::RenderPass,
    /// Of the last attachment, if the shader writes depth or stencil.
    pub depth_format: Option<Format>,
}

impl RenderPass {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, VulkanError> {
        let info = (device.pipeline.state("renderPass")).expect("a plan that draws has one");
        let last = info.children("attachments").last();
        let depth = last.filter(|_| plan.writes_depth || plan.writes_stencil);
        Ok(RenderPass {
            raw: device.object(info)?,
            depth_format: depth.map(|it| Format::from_raw(it.number("format") as i32)),
        })
    }
}

pub(super) fn wide_format(attribute: &Attribute) -> Format {
    Format::from_raw(attribute.wide_format() as i32)
}
