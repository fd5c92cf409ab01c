//! The handles of a plan's layout, for a run to bind its resources with.

use ash::vk;

use super::{Device, VulkanError};
use crate::pipeline::{Descriptor, Plan};

pub struct Layout {
    pub(super) raw: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSetLayout>,
    pub(super) push_constants: Option<vk::PushConstantRange>,
}

impl Layout {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, VulkanError> {
        let info = plan.layout()?;
        let sets = info.children("setLayouts").map(|set| device.object(set));
        let range = info.children("pushConstantRanges").next();
        Ok(Layout {
            raw: device.object(&info)?,
            sets: sets.collect::<Result<_, _>>()?,
            push_constants: range.map(|range| {
                vk::PushConstantRange::default()
                    .stage_flags(vk::ShaderStageFlags::from_raw(range.number("stageFlags")))
                    .size(range.number("size"))
            }),
        })
    }
}

pub(super) fn count(descriptor: &Descriptor) -> u32 {
    descriptor.length()
}

pub(super) fn descriptor_type(descriptor: &Descriptor) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(descriptor.kind.number() as i32)
}
