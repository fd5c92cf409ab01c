//! The buffers of a run, in their descriptor sets.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags as Usage};

use super::layout::{count, descriptor_type};
use super::limits::within;
use super::memory::Buffer;
use super::{Device, Layout, VulkanError};
use crate::pipeline::{Binding, Descriptor, DescriptorKind, Inputs, RunPlan};

/// Each has its own allocation, and a device may allow only 4096 of those.
const MAX_BUFFERS: u64 = 4000;

pub(super) struct Bindings {
    /// From set 0 on, with no gaps.
    pub sets: Vec<vk::DescriptorSet>,
    storage: Vec<(Binding, Buffer)>,
}

impl Bindings {
    pub fn new(
        device: &Device,
        layout: &Layout,
        plan: &RunPlan,
        inputs: &Inputs,
    ) -> Result<Self, VulkanError> {
        let (descriptors, limits) = (&plan.pipeline.descriptors, device.limits());
        within(
            plan.uniform_bytes.into(),
            limits.max_uniform_buffer_range,
            "bytes in a uniform buffer",
        )?;
        let total: u64 = descriptors.iter().map(|it| u64::from(count(it))).sum();
        if total > MAX_BUFFERS {
            let cause = format!("a run does not support more than {MAX_BUFFERS} buffers");
            return Err(VulkanError::Unhandled(cause));
        }
        let sets = allocate_sets(device, layout, descriptors)?;
        let mut storage = Vec::new();
        for descriptor in descriptors {
            let Descriptor {
                set, binding, kind, ..
            } = *descriptor;
            for element in 0..count(descriptor) {
                let place = Binding {
                    set,
                    binding,
                    element,
                };
                let buffer = fill(device, place, kind, inputs.buffer(place))?;
                let whole = [vk::DescriptorBufferInfo::default()
                    .buffer(buffer.raw)
                    .range(vk::WHOLE_SIZE)];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(sets[set as usize])
                    .dst_binding(binding)
                    .dst_array_element(element)
                    .descriptor_type(descriptor_type(descriptor))
                    .buffer_info(&whole);
                // SAFETY: the set's layout has this descriptor, and the buffer is within its limit.
                unsafe { device.raw.update_descriptor_sets(&[write], &[]) };
                if kind == DescriptorKind::StorageBuffer {
                    storage.push((place, buffer));
                }
            }
        }
        Ok(Bindings { sets, storage })
    }

    pub fn read_storage(&self) -> BTreeMap<Binding, Vec<u8>> {
        (self
            .storage
            .iter()
            .map(|(place, buffer)| (*place, buffer.read())))
        .collect()
    }
}

fn fill(
    device: &Device,
    place: Binding,
    kind: DescriptorKind,
    bytes: &[u8],
) -> Result<Buffer, VulkanError> {
    let limits = device.limits();
    if bytes.is_empty() {
        let cause = format!("a run does not support an empty buffer ({place})");
        return Err(VulkanError::Unhandled(cause));
    }
    if kind == DescriptorKind::UniformBuffer {
        // The block fits, so the shader cannot reach what is cut off.
        let length = bytes.len().min(limits.max_uniform_buffer_range as usize);
        return Buffer::new(device, Usage::UNIFORM_BUFFER, &bytes[..length]);
    }
    within(
        bytes.len() as u64,
        limits.max_storage_buffer_range,
        "bytes in a storage buffer",
    )?;
    Buffer::new(device, Usage::STORAGE_BUFFER, bytes)
}

fn allocate_sets(
    device: &Device,
    layout: &Layout,
    descriptors: &[Descriptor],
) -> Result<Vec<vk::DescriptorSet>, VulkanError> {
    if layout.sets.is_empty() {
        return Ok(Vec::new());
    }
    let size = |descriptor| vk::DescriptorPoolSize {
        ty: descriptor_type(descriptor),
        descriptor_count: count(descriptor).max(1),
    };
    let sizes: Vec<_> = descriptors.iter().map(size).collect();
    let pool = vk::DescriptorPoolCreateInfo::default()
        .max_sets(layout.sets.len() as u32)
        .pool_sizes(&sizes);
    // SAFETY: each structure borrows all that it points to.
    device.call(|raw| unsafe {
        let all = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(raw.create_descriptor_pool(&pool, None)?)
            .set_layouts(&layout.sets);
        raw.allocate_descriptor_sets(&all)
    })
}
