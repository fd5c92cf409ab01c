//! A logical device with what a pipeline needs.

use std::cell::RefCell;
use std::ffi::CString;

use ash::vk;
use rustc_hash::FxHashMap;

use super::marshal::plain_to_c;
use super::{Adapter, VulkanError};
use crate::pipeline::description::{Pipeline, Struct};
use crate::pipeline::rules::PipelineRules;

pub struct Device {
    pub(super) adapter: Adapter,
    pub(super) raw: ash::Device,
    pub(super) queue_family: u32,
    pub(super) pipeline: Pipeline,
    /// With those, memory takes no flag for addresses.
    pub(super) has_older_addresses: bool,
    /// The handle for each create info.
    pub(super) objects: RefCell<FxHashMap<Struct, u64>>,
}

impl Device {
    /// Creates it with one queue, of the adapter's `queue_family`.
    pub fn open(adapter: Adapter, pipeline: Pipeline) -> Result<Self, VulkanError> {
        let rules = PipelineRules::of(&pipeline)?;
        let setup = rules.setup(&adapter)?;
        rules.check_limits(&setup)?;
        let draws = pipeline.info.is("VkGraphicsPipelineCreateInfo");
        let (family, _) = (adapter.queue_family())
            .filter(|(_, flags)| !draws || flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or_else(|| VulkanError::Lacks("a queue for this kind of shader".into()))?;
        let has_older_addresses = setup.has_older_addresses();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let names = Vec::from_iter(
            setup
                .extensions
                .iter()
                .flat_map(|name| CString::new(&**name)),
        );
        let names = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        let (head, others) = (setup.features[0].clone(), setup.features[1..].to_vec());
        info.p_next = plain_to_c(&head.with("pNext", others));

        let driver = adapter.driver;
        // SAFETY: all that `info` points to outlives the call.
        let create = || unsafe { driver.instance.create_device(adapter.handle, &info, None) };
        // The driver has not seen the module yet, so this failure is not about it.
        let raw = (driver.messages.explain(create))
            .map_err(|cause| VulkanError::NoDevice(format!("cannot open the device: {cause}")))?;
        Ok(Device {
            adapter,
            raw,
            queue_family: family,
            pipeline,
            has_older_addresses,
            objects: RefCell::default(),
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
