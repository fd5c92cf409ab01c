//! A physical device, and what it offers.

use std::cell::RefCell;
use std::ffi::{CStr, FromBytesUntilNulError};

use ash::vk;
use rustc_hash::FxHashMap;

use super::driver::{Driver, NEWEST_VERSION};
use crate::pipeline::description::Struct;

pub struct Adapter {
    pub(super) driver: &'static Driver,
    pub(super) handle: vk::PhysicalDevice,
    pub(super) properties: vk::PhysicalDeviceProperties,
    /// These two are all zeroes before Vulkan 1.2.
    properties_1_1: vk::PhysicalDeviceVulkan11Properties<'static>,
    properties_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    extensions: Vec<String>,
    /// Features and properties, by the name of their structure.
    pub(super) queried: RefCell<FxHashMap<&'static str, Struct>>,
}

impl Adapter {
    pub(super) fn new(
        driver: &'static Driver,
        handle: vk::PhysicalDevice,
    ) -> Result<Self, vk::Result> {
        let instance = &driver.instance;
        // SAFETY: the handle is one of this instance's.
        let (properties, extensions) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.enumerate_device_extension_properties(handle)?,
            )
        };
        let mut properties_1_1 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut properties_1_2 = vk::PhysicalDeviceVulkan12Properties::default();
        if properties.api_version >= vk::API_VERSION_1_2 {
            let mut all = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut properties_1_1)
                .push_next(&mut properties_1_2);
            // SAFETY: the device's version has the call and both structures.
            unsafe { instance.get_physical_device_properties2(handle, &mut all) };
        }
        Ok(Adapter {
            driver,
            handle,
            properties,
            queried: RefCell::default(),
            properties_1_1,
            properties_1_2,
            extensions: (extensions.iter())
                .map(|extension| text(extension.extension_name_as_c_str()))
                .collect(),
        })
    }

    /// The device's name, its driver and their versions.
    pub fn description(&self) -> String {
        let name = text(self.properties.device_name_as_c_str());
        let driver = match text(self.properties_1_2.driver_name_as_c_str()) {
            unnamed if unnamed.is_empty() => format!("{:#x}", self.properties.driver_version),
            name => format!(
                "{name} {}",
                text(self.properties_1_2.driver_info_as_c_str())
            ),
        };
        let version = self.properties.api_version;
        format!(
            "{name}, driver {}, Vulkan {}.{}.{}",
            driver.trim(),
            vk::api_version_major(version),
            vk::api_version_minor(version),
            vk::api_version_patch(version),
        )
    }

    /// Drivers derive these ids from their own binary, or at least from their compiler's version.
    pub fn build(&self) -> String {
        hex::encode(
            [
                self.properties.pipeline_cache_uuid,
                self.properties_1_1.driver_uuid,
            ]
            .concat(),
        )
    }

    /// The `x` of the Vulkan 1.x that we use on this device.
    pub fn minor_version(&self) -> u32 {
        vk::api_version_minor(self.properties.api_version.min(NEWEST_VERSION))
    }

    pub(super) fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|offered| offered == name)
    }

    pub(super) fn format(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: the handle is one of this instance's.
        unsafe { (self.driver.instance).get_physical_device_format_properties(self.handle, format) }
    }

    /// A family that can draw and dispatch, or else one that can dispatch.
    pub(super) fn queue_family(&self) -> Option<(u32, vk::QueueFlags)> {
        let instance = &self.driver.instance;
        // SAFETY: the handle is one of this instance's.
        let families = unsafe { instance.get_physical_device_queue_family_properties(self.handle) };
        (0..)
            .zip(families.iter().map(|family| family.queue_flags))
            .filter(|(_, flags)| flags.contains(vk::QueueFlags::COMPUTE))
            .min_by_key(|(_, flags)| !flags.contains(vk::QueueFlags::GRAPHICS))
    }
}

pub(super) fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
