//! Images, texel buffers and samplers.

use ash::vk::{
    self, AccessFlags as Access, FormatFeatureFlags as Feature, ImageAspectFlags as Aspect,
};
use ash::vk::{ImageLayout, ImageUsageFlags as Usage, PipelineStageFlags as Stages};
use spirv::Dim;

use super::commands::barrier;
use super::limits::within;
use super::memory::{Buffer, allocate};
use super::{Device, VulkanError};
use crate::pipeline::{self, DEPTH32, Filter, ImageShape, ImageType, Numeric, Sampler};

/// The one layout that every image is in, from the start of a run.
pub(super) const LAYOUT: ImageLayout = ImageLayout::GENERAL;

pub(super) struct Image {
    pub raw: vk::Image,
    pub whole: vk::ImageSubresourceRange,
    pub view: vk::ImageView,
}

impl Image {
    pub fn new(
        device: &Device,
        info: vk::ImageCreateInfo,
        view_type: vk::ImageViewType,
        aspect: Aspect,
    ) -> Result<Self, VulkanError> {
        // SAFETY: `info` points to nothing, and is within the device's limits.
        let image = device.call(|raw| unsafe { raw.create_image(&info, None) })?;
        // SAFETY: the image is this device's.
        let needs = unsafe { device.raw.get_image_memory_requirements(image) };
        let memory = allocate(device, needs, Default::default(), Default::default())?;
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(info.mip_levels)
            .layer_count(info.array_layers);
        let view = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(view_type)
            .format(info.format)
            .subresource_range(whole);
        // SAFETY: the memory is new, and as the image needs it.
        let view = device.call(|raw| unsafe {
            raw.bind_image_memory(image, memory, 0)?;
            raw.create_image_view(&view, None)
        })?;
        Ok(Image {
            raw: image,
            whole,
            view,
        })
    }

    /// # Safety
    /// `commands` must be recording, outside a render pass.
    pub unsafe fn enter_layout(&self, device: &Device, commands: vk::CommandBuffer) {
        let change = vk::ImageMemoryBarrier::default()
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
            .new_layout(LAYOUT)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(self.raw)
            .subresource_range(self.whole);
        let (all, flags) = (Stages::ALL_COMMANDS, vk::DependencyFlags::empty());
        // SAFETY: the caller's promise.
        unsafe {
            (device.raw).cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[change])
        };
    }
}

/// An image of the inputs, on the device.
pub(super) struct Texels {
    pub is_storage: bool,
    shape: ImageShape,
    /// The texels in their format: the texel buffer itself, or else the way into the image and out.
    buffer: Buffer,
    pub seen_as: Seen,
}

pub(super) enum Seen {
    Buffer(vk::BufferView),
    Image(Image),
}

impl Texels {
    /// `may_blend` says whether any sampler is linear.
    pub fn new(
        device: &Device,
        ty: ImageType,
        given: &pipeline::Image,
        may_blend: bool,
    ) -> Result<Self, VulkanError> {
        use vk::BufferUsageFlags as BufferUsage;
        let (shape, is_buffer) = (given.shape, ty.dim == Dim::DimBuffer);
        let format = vk::Format::from_raw(shape.format.vulkan);
        let offered = device.adapter.format(format);
        let (usage, needed, purpose) = match (is_buffer, ty.is_storage) {
            (true, true) => (
                BufferUsage::STORAGE_TEXEL_BUFFER,
                Feature::STORAGE_TEXEL_BUFFER,
                "storage texel buffers",
            ),
            (true, false) => (
                BufferUsage::UNIFORM_TEXEL_BUFFER,
                Feature::UNIFORM_TEXEL_BUFFER,
                "texel buffers",
            ),
            (false, true) => (
                BufferUsage::TRANSFER_DST,
                Feature::STORAGE_IMAGE,
                "storage images",
            ),
            _ if may_blend && ty.numeric == Numeric::Float && shape.format != DEPTH32 => (
                BufferUsage::empty(),
                Feature::SAMPLED_IMAGE_FILTER_LINEAR,
                "linear filters",
            ),
            _ => (
                BufferUsage::empty(),
                Feature::SAMPLED_IMAGE,
                "sampled images",
            ),
        };
        let offered = if is_buffer {
            offered.buffer_features
        } else {
            offered.optimal_tiling_features
        };
        if !offered.contains(needed) {
            return Err(VulkanError::Lacks(format!(
                "{purpose} of {}",
                shape.format.name
            )));
        }
        let buffer = Buffer::new(
            device,
            usage | BufferUsage::TRANSFER_SRC,
            &shape.format.encode(&given.texels),
        )?;
        let seen_as = if is_buffer {
            within(
                shape.size[0].into(),
                device.limits().max_texel_buffer_elements,
                "texels in a buffer",
            )?;
            let info = vk::BufferViewCreateInfo::default()
                .buffer(buffer.raw)
                .format(format)
                .range(vk::WHOLE_SIZE);
            // SAFETY: the buffer has the usage, and the device the format.
            Seen::Buffer(device.call(|raw| unsafe { raw.create_buffer_view(&info, None) })?)
        } else {
            Seen::Image(image(device, ty, shape)?)
        };
        Ok(Self {
            is_storage: ty.is_storage,
            shape,
            buffer,
            seen_as,
        })
    }

    fn region(&self, image: &Image, level: u32) -> vk::BufferImageCopy {
        let [width, height, depth] = self.shape.size_at(level);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(image.whole.aspect_mask)
            .mip_level(level)
            .layer_count(self.shape.layers);
        vk::BufferImageCopy::default()
            .buffer_offset((self.shape.start_of(level) * self.shape.format.bytes()) as u64)
            .image_subresource(layers)
            .image_extent(vk::Extent3D {
                width,
                height,
                depth,
            })
    }

    /// # Safety
    /// `commands` must be recording, outside a render pass.
    pub unsafe fn upload(&self, device: &Device, commands: vk::CommandBuffer) {
        let Seen::Image(image) = &self.seen_as else {
            return;
        };
        let regions = Vec::from_iter((0..self.shape.levels).map(|level| self.region(image, level)));
        // SAFETY: the caller's promise. The buffer holds every level.
        unsafe {
            image.enter_layout(device, commands);
            (device.raw).cmd_copy_buffer_to_image(
                commands,
                self.buffer.raw,
                image.raw,
                LAYOUT,
                &regions,
            );
            barrier(
                device,
                commands,
                Stages::ALL_COMMANDS,
                Access::MEMORY_READ | Access::MEMORY_WRITE,
            );
        }
    }

    /// # Safety
    /// As for [`Self::upload`], which must come first.
    pub unsafe fn download(&self, device: &Device, commands: vk::CommandBuffer) {
        let (Seen::Image(image), true) = (&self.seen_as, self.is_storage) else {
            return;
        };
        // SAFETY: the caller's promise. A storage image has one level.
        unsafe {
            barrier(device, commands, Stages::TRANSFER, Access::TRANSFER_READ);
            (device.raw).cmd_copy_image_to_buffer(
                commands,
                image.raw,
                LAYOUT,
                self.buffer.raw,
                &[self.region(image, 0)],
            );
        }
    }

    pub fn read(&self) -> Vec<u8> {
        self.shape.format.decode(&self.buffer.read())
    }
}

fn image(device: &Device, ty: ImageType, shape: ImageShape) -> Result<Image, VulkanError> {
    use vk::{ImageType as Kind, ImageViewType as View};
    let (kind, views) = match ty.dim {
        Dim::Dim1D => (Kind::TYPE_1D, [View::TYPE_1D, View::TYPE_1D_ARRAY]),
        Dim::Dim3D => (Kind::TYPE_3D, [View::TYPE_3D; 2]),
        Dim::DimCube => (Kind::TYPE_2D, [View::CUBE, View::CUBE_ARRAY]),
        _ => (Kind::TYPE_2D, [View::TYPE_2D, View::TYPE_2D_ARRAY]),
    };
    let [width, height, depth] = shape.size;
    let info = vk::ImageCreateInfo::default()
        .flags(if ty.is_cube() {
            vk::ImageCreateFlags::CUBE_COMPATIBLE
        } else {
            Default::default()
        })
        .image_type(kind)
        .format(vk::Format::from_raw(shape.format.vulkan))
        .extent(vk::Extent3D {
            width,
            height,
            depth,
        })
        .mip_levels(shape.levels)
        .array_layers(shape.layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(
            Usage::TRANSFER_DST
                | if ty.is_storage {
                    Usage::STORAGE | Usage::TRANSFER_SRC
                } else {
                    Usage::SAMPLED
                },
        );
    let adapter = &device.adapter;
    // SAFETY: the handle is one of this instance's.
    let most = unsafe {
        (adapter.driver.instance).get_physical_device_image_format_properties(
            adapter.handle,
            info.format,
            kind,
            info.tiling,
            info.usage,
            info.flags,
        )
    };
    let fits = most.is_ok_and(|most| {
        let limits = [
            most.max_extent.width,
            most.max_extent.height,
            most.max_extent.depth,
            most.max_mip_levels,
            most.max_array_layers,
        ];
        [width, height, depth, shape.levels, shape.layers]
            .into_iter()
            .zip(limits)
            .all(|(count, limit)| count <= limit)
    });
    if !fits {
        let name = shape.format.name;
        return Err(VulkanError::Lacks(format!(
            "such images of {name} and {width} by {height} by {depth} texels"
        )));
    }
    let aspect = if shape.format == DEPTH32 {
        Aspect::DEPTH
    } else {
        Aspect::COLOR
    };
    Image::new(device, info, views[usize::from(ty.is_arrayed)], aspect)
}

/// `is_for_integers` chooses the type of the border.
pub(super) fn sampler(
    device: &Device,
    sampler: Sampler,
    is_for_integers: bool,
) -> Result<vk::Sampler, VulkanError> {
    let number = |filter| i32::from(filter == Filter::Linear);
    let (filter, wrap) = (
        vk::Filter::from_raw(number(sampler.filter)),
        vk::SamplerAddressMode::from_raw(sampler.wrap as i32),
    );
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(number(sampler.mipmap)))
        .address_mode_u(wrap)
        .address_mode_v(wrap)
        .address_mode_w(wrap)
        .compare_enable(sampler.compare.is_some())
        .compare_op(vk::CompareOp::from_raw(
            sampler.compare.map_or(0, |it| it as i32),
        ))
        .max_lod(vk::LOD_CLAMP_NONE)
        .border_color(if is_for_integers {
            vk::BorderColor::INT_TRANSPARENT_BLACK
        } else {
            vk::BorderColor::FLOAT_TRANSPARENT_BLACK
        });
    // SAFETY: `info` points to nothing.
    device.call(|raw| unsafe { raw.create_sampler(&info, None) })
}
