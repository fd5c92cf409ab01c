//! Creates described objects. For a pipeline, that is when the driver compiles its shaders.

use std::ptr::null;

use ash::vk::{self, Handle};

use super::marshal::to_c;
use super::{Device, VulkanError};
use crate::pipeline::description::Struct;

/// The pipeline that the device was opened for.
pub fn build_pipeline(device: &Device) -> Result<vk::Pipeline, VulkanError> {
    device.object(&device.pipeline.info)
}

impl Device {
    /// Each is created once, after those that it refers to.
    pub(super) fn object<H: Handle>(&self, info: &Struct) -> Result<H, VulkanError> {
        self.handle(info).map(H::from_raw)
    }

    fn handle(&self, info: &Struct) -> Result<u64, VulkanError> {
        if let Some(handle) = self.objects.borrow().get(info) {
            return Ok(*handle);
        }
        let address = to_c(info, &|part| self.handle(part))?;
        let (mut handle, no_cache) = (0u64, vk::PipelineCache::null());
        self.call(|raw| {
            let (device, out, core) = (raw.handle(), &raw mut handle, raw.fp_v1_0());
            macro_rules! create {
                ($function:expr $(, $before:expr)*) => {
                    // SAFETY: the function takes this kind of create info, and the rules have found
                    // it whole. What the driver makes of a module is what we ask.
                    unsafe { ($function)(device, $($before,)* address.cast(), null(), out.cast()) }
                };
            }
            let result = match info.kind.name {
                "VkSamplerCreateInfo" => create!(core.create_sampler),
                "VkDescriptorSetLayoutCreateInfo" => create!(core.create_descriptor_set_layout),
                "VkPipelineLayoutCreateInfo" => create!(core.create_pipeline_layout),
                "VkShaderModuleCreateInfo" => create!(core.create_shader_module),
                "VkRenderPassCreateInfo" => create!(core.create_render_pass),
                "VkRenderPassCreateInfo2" => create!(raw.fp_v1_2().create_render_pass2),
                "VkComputePipelineCreateInfo" => {
                    create!(core.create_compute_pipelines, no_cache, 1)
                }
                "VkGraphicsPipelineCreateInfo" => {
                    create!(core.create_graphics_pipelines, no_cache, 1)
                }
                _ => {
                    let instance = &self.adapter.driver.instance;
                    let rays = ash::khr::ray_tracing_pipeline::Device::new(instance, raw);
                    let at_once = vk::DeferredOperationKHR::null();
                    create!(
                        rays.fp().create_ray_tracing_pipelines_khr,
                        at_once,
                        no_cache,
                        1
                    )
                }
            };
            result.result()
        })?;
        self.objects.borrow_mut().insert(info.clone(), handle);
        Ok(handle)
    }
}
