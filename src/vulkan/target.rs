//! The images that a fragment shader is drawn into.

use std::collections::BTreeMap;

use ash::vk::{self, AccessFlags as Access, ImageAspectFlags as Aspect};
use ash::vk::{ImageUsageFlags as Usage, PipelineStageFlags as Stages};

use super::commands::barrier;
use super::images::{Image, LAYOUT};
use super::limits::within;
use super::memory::Buffer;
use super::render_pass::{RenderPass, wide_format};
use super::{Device, VulkanError};
use crate::pipeline::{Attribute, Picture, RunPlan};

pub(super) struct Target {
    extent: vk::Extent2D,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    /// Each with the buffer that it is copied to.
    colours: Vec<(Attribute, Image, Buffer)>,
    /// Its tests always pass, so what it holds does not matter.
    depth: Option<Image>,
}

impl Target {
    pub fn new(
        device: &Device,
        plan: &RunPlan,
        [width, height]: [u32; 2],
    ) -> Result<Self, VulkanError> {
        let limits = device.limits();
        let [widest, highest] = limits.max_viewport_dimensions.map(|side| side / 2);
        within(
            width.into(),
            widest.min(limits.max_framebuffer_width),
            "pixels in a row",
        )?;
        within(
            height.into(),
            highest.min(limits.max_framebuffer_height),
            "rows of pixels",
        )?;
        let extent = vk::Extent2D { width, height };
        let pass = RenderPass::new(device, &plan.pipeline)?;

        let zeros = vec![0; width as usize * height as usize * size_of::<[u32; 4]>()];
        let mut colours = Vec::new();
        for output in &plan.pipeline.colour_outputs {
            let image = attachment(device, wide_format(output), Aspect::COLOR, extent)?;
            let copy = Buffer::new(device, vk::BufferUsageFlags::TRANSFER_DST, &zeros)?;
            colours.push((*output, image, copy));
        }
        let depth = (pass.depth_format)
            .map(|format| attachment(device, format, Aspect::DEPTH | Aspect::STENCIL, extent))
            .transpose()?;
        let images = colours.iter().map(|(_, image, _)| image).chain(&depth);
        let views: Vec<_> = images.map(|image| image.view).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass.raw)
            .attachments(&views)
            .width(width)
            .height(height)
            .layers(1);
        Ok(Target {
            extent,
            pass: pass.raw,
            // SAFETY: the views are in the order of the pass's attachments.
            framebuffer: device.call(|raw| unsafe { raw.create_framebuffer(&info, None) })?,
            colours,
            depth,
        })
    }

    /// Clears the images, draws the triangle and copies them out.
    ///
    /// # Safety
    /// `commands` must be recording, with the plan's pipeline and its resources bound.
    pub unsafe fn draw(&self, device: &Device, commands: vk::CommandBuffer) {
        let (raw, area) = (&device.raw, vk::Rect2D::from(self.extent));
        let (all, any) = (
            Stages::ALL_COMMANDS,
            Access::MEMORY_READ | Access::MEMORY_WRITE,
        );
        let images = self.colours.iter().map(|(_, image, _)| image);
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(self.pass)
            .framebuffer(self.framebuffer)
            .render_area(area);
        // The size that the plan's vertex stage counts on.
        let viewport = vk::Viewport::default()
            .width(2.0 * self.extent.width as f32)
            .height(2.0 * self.extent.height as f32)
            .max_depth(1.0);
        let layer = vk::ImageSubresourceLayers::default()
            .aspect_mask(Aspect::COLOR)
            .layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(layer)
            .image_extent(self.extent.into());
        let zero = vk::ClearColorValue::default();
        // SAFETY: the caller's promise. The images have these usages, and each buffer fits its image.
        unsafe {
            for image in images.chain(&self.depth) {
                image.enter_layout(device, commands);
            }
            for (_, image, _) in &self.colours {
                raw.cmd_clear_color_image(commands, image.raw, LAYOUT, &zero, &[image.whole]);
            }
            barrier(device, commands, all, any);
            raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            raw.cmd_set_viewport(commands, 0, &[viewport]);
            raw.cmd_set_scissor(commands, 0, &[area]);
            raw.cmd_draw(commands, 3, 1, 0, 0);
            raw.cmd_end_render_pass(commands);
            barrier(device, commands, Stages::TRANSFER, Access::TRANSFER_READ);
            for (_, image, copy) in &self.colours {
                raw.cmd_copy_image_to_buffer(commands, image.raw, LAYOUT, copy.raw, &[region]);
            }
        }
    }

    pub fn read(&self, plan: &RunPlan) -> BTreeMap<u32, Picture> {
        let picture = |(output, _, copy): &(Attribute, Image, Buffer)| {
            let mut pixels: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(&copy.read());
            // A driver may put anything in a component that the shader does not declare.
            for component in (0..4).filter(|&it| !plan.outputs.contains(&(output.location, it))) {
                (pixels.iter_mut()).for_each(|pixel| pixel[component as usize] = 0);
            }
            let (size, numeric) = ([self.extent.width, self.extent.height], output.numeric);
            (
                output.location,
                Picture {
                    size,
                    numeric,
                    pixels,
                },
            )
        };
        self.colours.iter().map(picture).collect()
    }
}

fn attachment(
    device: &Device,
    format: vk::Format,
    aspect: Aspect,
    extent: vk::Extent2D,
) -> Result<Image, VulkanError> {
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(format)
        .extent(extent.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(match aspect {
            Aspect::COLOR => Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            _ => Usage::DEPTH_STENCIL_ATTACHMENT,
        });
    Image::new(device, info, vk::ImageViewType::TYPE_2D, aspect)
}
