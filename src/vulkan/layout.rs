//! Descriptor set layouts and the pipeline layout.

use ash::vk;

use super::limits::within;
use super::{Device, VulkanError, stages};
use crate::pipeline::{Descriptor, DescriptorKind, Plan};

/// The length that an unsized array of descriptors gets.
const RUNTIME_ARRAY_LENGTH: u32 = 16;

pub struct Layout {
    pub(super) raw: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSetLayout>,
    pub(super) push_constants: Option<vk::PushConstantRange>,
}

impl Layout {
    pub fn new(device: &Device, plan: &Plan) -> Result<Self, VulkanError> {
        let limits = device.limits();
        let set_count = (plan
            .descriptors
            .iter()
            .map(|it| u64::from(it.set) + 1)
            .max())
        .unwrap_or(0);
        within(
            set_count,
            limits.max_bound_descriptor_sets,
            "descriptor sets",
        )?;
        let push_bytes = u64::from(plan.push_constant_bytes).next_multiple_of(4);
        within(
            push_bytes,
            limits.max_push_constants_size,
            "bytes of push constants",
        )?;
        check_counts(plan, limits)?;

        let sets = (0..set_count as u32)
            .map(|set| set_layout(device, plan, set))
            .collect::<Result<Vec<_>, _>>()?;
        let push_constants = (push_bytes > 0).then(|| {
            vk::PushConstantRange::default()
                .stage_flags(stages::flags(plan.stages.iter().map(|stage| stage.model)))
                .size(push_bytes as u32)
        });
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(push_constants.as_slice());
        // SAFETY: `info` borrows all that it points to, and is within the device's limits.
        let raw = device.call(|raw| unsafe { raw.create_pipeline_layout(&info, None) })?;
        Ok(Layout {
            raw,
            sets,
            push_constants,
        })
    }
}

fn set_layout(
    device: &Device,
    plan: &Plan,
    set: u32,
) -> Result<vk::DescriptorSetLayout, VulkanError> {
    let bindings: Vec<_> = (plan.descriptors.iter())
        .filter(|descriptor| descriptor.set == set)
        .map(|descriptor| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(descriptor.binding)
                .descriptor_type(descriptor_type(descriptor))
                .descriptor_count(count(descriptor))
                .stage_flags(stages::flags(descriptor.stages.iter().copied()))
        })
        .collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: `info` borrows all that it points to.
    device.call(|raw| unsafe { raw.create_descriptor_set_layout(&info, None) })
}

pub(super) fn count(descriptor: &Descriptor) -> u32 {
    descriptor.count.unwrap_or(RUNTIME_ARRAY_LENGTH)
}

pub(super) fn descriptor_type(descriptor: &Descriptor) -> vk::DescriptorType {
    use vk::DescriptorType as Type;
    match descriptor.kind {
        DescriptorKind::Sampler => Type::SAMPLER,
        DescriptorKind::CombinedImageSampler => Type::COMBINED_IMAGE_SAMPLER,
        DescriptorKind::SampledImage => Type::SAMPLED_IMAGE,
        DescriptorKind::StorageImage => Type::STORAGE_IMAGE,
        DescriptorKind::UniformTexelBuffer => Type::UNIFORM_TEXEL_BUFFER,
        DescriptorKind::StorageTexelBuffer => Type::STORAGE_TEXEL_BUFFER,
        DescriptorKind::UniformBuffer => Type::UNIFORM_BUFFER,
        DescriptorKind::StorageBuffer => Type::STORAGE_BUFFER,
        DescriptorKind::InputAttachment => Type::INPUT_ATTACHMENT,
        DescriptorKind::AccelerationStructure => Type::ACCELERATION_STRUCTURE_KHR,
    }
}

fn check_counts(plan: &Plan, limits: &vk::PhysicalDeviceLimits) -> Result<(), VulkanError> {
    use DescriptorKind::*;
    let check = |things, kinds: &[DescriptorKind], per_stage, in_all| {
        let counted = || (plan.descriptors.iter()).filter(|it| kinds.contains(&it.kind));
        let count = |descriptor| u64::from(count(descriptor));
        for stage in &plan.stages {
            let used = counted().filter(|it| it.stages.contains(&stage.model));
            within(used.map(count).sum(), per_stage, things)?;
        }
        within(counted().map(count).sum(), in_all, things)
    };
    check(
        "samplers",
        &[Sampler, CombinedImageSampler],
        limits.max_per_stage_descriptor_samplers,
        limits.max_descriptor_set_samplers,
    )?;
    check(
        "sampled images",
        &[SampledImage, CombinedImageSampler, UniformTexelBuffer],
        limits.max_per_stage_descriptor_sampled_images,
        limits.max_descriptor_set_sampled_images,
    )?;
    check(
        "storage images",
        &[StorageImage, StorageTexelBuffer],
        limits.max_per_stage_descriptor_storage_images,
        limits.max_descriptor_set_storage_images,
    )?;
    check(
        "uniform buffers",
        &[UniformBuffer],
        limits.max_per_stage_descriptor_uniform_buffers,
        limits.max_descriptor_set_uniform_buffers,
    )?;
    check(
        "storage buffers",
        &[StorageBuffer],
        limits.max_per_stage_descriptor_storage_buffers,
        limits.max_descriptor_set_storage_buffers,
    )?;
    check(
        "input attachments",
        &[InputAttachment],
        limits.max_per_stage_descriptor_input_attachments,
        limits.max_descriptor_set_input_attachments,
    )
}
