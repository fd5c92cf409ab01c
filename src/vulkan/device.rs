//! A logical device with what a plan needs.

use ash::vk;
use spirv::ExecutionModel;

use super::features::Features;
use super::requirements::Requirements;
use super::{Adapter, VulkanError, limits};
use crate::pipeline::Plan;

pub struct Device {
    pub(super) adapter: Adapter,
    pub(super) raw: ash::Device,
    pub(super) queue_family: u32,
}

impl Device {
    /// Creates it with one queue, of the adapter's `queue_family`.
    pub fn open(adapter: Adapter, plan: &Plan) -> Result<Self, VulkanError> {
        let mut requirements = Requirements::of(plan, &adapter)?;
        for demands in &plan.demands {
            limits::check_stage(demands, &adapter.properties.limits)?;
        }
        let draws = plan.stages.iter().any(|stage| {
            use ExecutionModel::{MeshEXT, MeshNV, Vertex};
            matches!(stage.model, Vertex | MeshEXT | MeshNV)
        });
        let (family, _) = (adapter.queue_family())
            .filter(|(_, flags)| !draws || flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or_else(|| VulkanError::Lacks("a queue for this kind of shader".into()))?;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let names: Vec<_> = (requirements.extensions.iter().map(|name| name.as_ptr())).collect();
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        info.p_next = Features::chain(&mut requirements.features);

        let driver = adapter.driver;
        // SAFETY: `requirements` holds the names and the chain, and outlives the call.
        let create = || unsafe { driver.instance.create_device(adapter.handle, &info, None) };
        // The driver has not seen the module yet, so this failure is not about it.
        let raw = (driver.messages.explain(create))
            .map_err(|cause| VulkanError::NoDevice(format!("cannot open the device: {cause}")))?;
        Ok(Device {
            adapter,
            raw,
            queue_family: family,
        })
    }

    /// Makes a Vulkan call, and gives the driver's own cause if it fails.
    pub(super) fn call<T>(
        &self,
        call: impl FnOnce(&ash::Device) -> Result<T, vk::Result>,
    ) -> Result<T, VulkanError> {
        self.adapter.driver.messages.explain(|| call(&self.raw))
    }

    pub(super) fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.adapter.properties.limits
    }
}
