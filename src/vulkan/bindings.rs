//! The buffers, images and samplers of a run, in their descriptor sets.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags as Usage};

use super::images::{LAYOUT, Seen, Texels, sampler};
use super::layout::{count, descriptor_type};
use super::limits::within;
use super::memory::Buffer;
use super::{Device, Layout, VulkanError};
use crate::pipeline::{
    Binding, Descriptor, DescriptorKind, Filter, Inputs, Numeric, Resource, RunPlan,
};

/// Each has its own allocation, and a device may allow only 4096 of those.
const MAX_BUFFERS: u64 = 4000;

pub(super) struct Bindings {
    /// From set 0 on, with no gaps.
    pub sets: Vec<vk::DescriptorSet>,
    pub images: BTreeMap<Binding, Texels>,
    /// Each with whether the shader may write to it.
    buffers: BTreeMap<Resource, (Buffer, bool)>,
    /// By the id of the buffer.
    addresses: BTreeMap<u32, [u8; 8]>,
}

impl Bindings {
    pub fn new(device: &Device, layout: &Layout, plan: &RunPlan) -> Result<Self, VulkanError> {
        let (descriptors, limits) = (&plan.pipeline.descriptors, device.limits());
        within(
            plan.uniform_bytes.into(),
            limits.max_uniform_buffer_range,
            "bytes in a uniform buffer",
        )?;
        let total: u64 = descriptors.iter().map(|it| u64::from(count(it))).sum();
        if total > MAX_BUFFERS {
            let cause = format!("a run does not support more than {MAX_BUFFERS} descriptors");
            return Err(VulkanError::Unhandled(cause));
        }
        let mut all = Bindings {
            sets: allocate_sets(device, layout, descriptors)?,
            images: BTreeMap::new(),
            buffers: BTreeMap::new(),
            addresses: BTreeMap::new(),
        };
        for descriptor in descriptors {
            for element in 0..count(descriptor) {
                all.bind(device, plan, descriptor, element)?;
            }
        }
        for id in plan
            .inputs
            .addressed()
            .into_iter()
            .filter(|_| plan.takes_addresses)
        {
            let resource = Resource::Addressed(id);
            let usage = Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
            let buffer = Buffer::new(device, usage, plan.inputs.contents(resource))?;
            all.addresses
                .insert(id, buffer.address(device).to_le_bytes());
            all.buffers.insert(resource, (buffer, true));
        }
        for (&holder, (buffer, _)) in &mut all.buffers {
            put_addresses(&all.addresses, &plan.inputs, holder, buffer.bytes_mut());
        }
        Ok(all)
    }

    fn bind(
        &mut self,
        device: &Device,
        plan: &RunPlan,
        descriptor: &Descriptor,
        element: u32,
    ) -> Result<(), VulkanError> {
        use DescriptorKind::*;
        let (
            Descriptor {
                set, binding, kind, ..
            },
            inputs,
        ) = (descriptor, &plan.inputs);
        let place = Binding {
            set: *set,
            binding: *binding,
            element,
        };
        let (mut buffer, mut image, mut view) = (
            vk::DescriptorBufferInfo::default(),
            vk::DescriptorImageInfo::default(),
            vk::BufferView::null(),
        );
        let unsupplied =
            || VulkanError::Unhandled(format!("a run does not support the descriptor at {place}"));
        let ty = plan.images.get(&place);
        if let Sampler | CombinedImageSampler = kind {
            let is_for_integers = ty.is_some_and(|it| it.numeric != Numeric::Float);
            image.sampler = sampler(
                device,
                inputs.samplers.get(&place).copied().unwrap_or_default(),
                is_for_integers,
            )?;
        }
        match kind {
            Sampler => {}
            UniformBuffer | StorageBuffer => {
                let filled = fill(device, place, *kind, inputs.contents(place.into()))?;
                buffer = buffer.buffer(filled.raw).range(vk::WHOLE_SIZE);
                self.buffers
                    .insert(place.into(), (filled, *kind == StorageBuffer));
            }
            _ => {
                let (&ty, given) = ty.zip(inputs.images.get(&place)).ok_or_else(unsupplied)?;
                let may_blend = (inputs.samplers.iter()).any(|(at, it)| {
                    (*at == place || !plan.images.contains_key(at))
                        && [it.filter, it.mipmap].contains(&Filter::Linear)
                });
                let texels = Texels::new(device, ty, given, may_blend)?;
                match &texels.seen_as {
                    Seen::Buffer(own) => view = *own,
                    Seen::Image(own) => image = image.image_view(own.view).image_layout(LAYOUT),
                }
                self.images.insert(place, texels);
            }
        }
        let (buffer, image, view) = ([buffer], [image], [view]);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[*set as usize])
            .dst_binding(*binding)
            .dst_array_element(element)
            .descriptor_type(descriptor_type(descriptor));
        let write = match kind {
            UniformBuffer | StorageBuffer => write.buffer_info(&buffer),
            UniformTexelBuffer | StorageTexelBuffer => write.texel_buffer_view(&view),
            _ => write.image_info(&image),
        };
        // SAFETY: the set's layout has this descriptor, and what it gets is within the limits.
        unsafe { device.raw.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    pub fn push_constants(&self, inputs: &Inputs, size: usize) -> Vec<u8> {
        let mut bytes = inputs.push_constants.clone();
        bytes.resize(size, 0);
        put_addresses(&self.addresses, inputs, Resource::PushConstants, &mut bytes);
        bytes
    }

    /// An address that is still in its place reads as the inputs have it.
    pub fn read_storage(&self, inputs: &Inputs) -> BTreeMap<Resource, Vec<u8>> {
        let mut all = BTreeMap::new();
        for (&holder, (buffer, _)) in self.buffers.iter().filter(|it| it.1.1) {
            let mut bytes = buffer.read();
            for (offset, id) in inputs.addresses_in(holder) {
                let range = offset as usize..offset as usize + 8;
                let held = bytes
                    .get_mut(range.clone())
                    .filter(|held| self.addresses.get(&id).is_some_and(|it| it == *held));
                held.into_iter()
                    .for_each(|held| held.copy_from_slice(&inputs.contents(holder)[range.clone()]));
            }
            all.insert(holder, bytes);
        }
        let images = self.images.iter().filter(|(_, it)| it.is_storage);
        all.extend(images.map(|(&place, texels)| (place.into(), texels.read())));
        all
    }
}

fn put_addresses(
    addresses: &BTreeMap<u32, [u8; 8]>,
    inputs: &Inputs,
    holder: Resource,
    bytes: &mut [u8],
) {
    for (offset, id) in inputs.addresses_in(holder) {
        if let Some((place, address)) = bytes
            .get_mut(offset as usize..offset as usize + 8)
            .zip(addresses.get(&id))
        {
            place.copy_from_slice(address);
        }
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
