//! The loader and the instance.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::marshal::plain_to_c;
use super::messages::{Message, Messages};
use super::{Adapter, VulkanError};
use crate::pipeline::description::{Pipeline, Struct, Value};

/// The newest version whose rules we know. A device may offer less.
pub(super) const NEWEST_VERSION: u32 = vk::make_api_version(0, 1, 4, 0);

pub struct Driver {
    entry: ash::Entry,
    pub(super) instance: ash::Instance,
    pub(super) messages: &'static Messages,
}

impl Driver {
    /// `listener` hears each warning and error at once, so that none is lost in a crash.
    /// The driver is told that we are the pipeline's application, so that it applies the same workarounds.
    pub fn load(
        listener: fn(&Message),
        pipeline: Option<&Pipeline>,
    ) -> Result<&'static Driver, VulkanError> {
        // SAFETY: the library is the system's Vulkan loader, and is never unloaded.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| {
            VulkanError::NoDevice(format!("cannot load the Vulkan loader: {error}"))
        })?;
        // SAFETY: the call has no preconditions.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) };
        let offered = offered.map_err(no_driver)?;
        let has = |name: &CStr| (offered.iter()).any(|it| it.extension_name_as_c_str() == Ok(name));
        let own = [
            ext::debug_utils::NAME,
            ext::debug_report::NAME,
            khr::portability_enumeration::NAME,
            khr::surface::NAME,
        ];
        let known = pipeline.and_then(|it| it.enabled.as_deref());
        let is_known = |name: &CStr| {
            known
                .into_iter()
                .flatten()
                .any(|it| name.to_str() == Ok(it))
        };
        let names = (offered.iter().flat_map(|it| it.extension_name_as_c_str()))
            .filter(|name| own.contains(name) || is_known(name));
        let names = Vec::from_iter(names.map(CStr::as_ptr));
        let application = pipeline.map(|it| &it.application);
        let ours = Struct::new("VkApplicationInfo").with("applicationName", "spv-reduce");
        let is_named = |it: &&Struct| {
            ["applicationName", "engineName"]
                .iter()
                .any(|key| *it.get(key) != Value::Null)
        };
        let application = application.filter(is_named).cloned().unwrap_or(ours);
        let application = plain_to_c(&application.with("apiVersion", NEWEST_VERSION));
        let mut info = vk::InstanceCreateInfo::default()
            // SAFETY: it is such a structure, and is never freed.
            .application_info(unsafe { &*application.cast() })
            .enabled_extension_names(&names);
        if has(khr::portability_enumeration::NAME) {
            info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        // SAFETY: `info` borrows all that it points to.
        let instance = unsafe { entry.create_instance(&info, None) }.map_err(no_driver)?;

        let messages = Messages::new(listener);
        if has(ext::debug_utils::NAME) {
            let debug = ext::debug_utils::Instance::new(&entry, &instance);
            // SAFETY: the extension is enabled, and the callback's data is static.
            unsafe { debug.create_debug_utils_messenger(&messages.messenger(), None) }
                .map_err(no_driver)?;
        }
        if has(ext::debug_report::NAME) {
            let debug = ext::debug_report::Instance::new(&entry, &instance);
            #[expect(deprecated, reason = "RADV does not use its successor")]
            // SAFETY: as above.
            unsafe { debug.create_debug_report_callback(&messages.reporter(), None) }
                .map_err(no_driver)?;
        }
        Ok(Box::leak(Box::new(Driver {
            entry,
            instance,
            messages,
        })))
    }

    pub(super) fn function(&self, name: &CStr) -> vk::PFN_vkVoidFunction {
        // SAFETY: the instance is alive.
        unsafe {
            self.entry
                .get_instance_proc_addr(self.instance.handle(), name.as_ptr())
        }
    }

    /// At least one, in the loader's order.
    pub fn adapters(&'static self) -> Result<Vec<Adapter>, VulkanError> {
        // SAFETY: the instance is alive.
        let handles = unsafe { self.instance.enumerate_physical_devices() }.map_err(no_driver)?;
        if handles.is_empty() {
            return Err(VulkanError::NoDevice(
                "no Vulkan driver finds a device".into(),
            ));
        }
        (handles.into_iter())
            .map(|handle| Adapter::new(self, handle).map_err(no_driver))
            .collect()
    }

    /// The device with this number, or else the first whose description contains this text.
    pub fn choose(&'static self, wanted: Option<&str>) -> Result<Adapter, VulkanError> {
        let mut adapters = self.adapters()?;
        let descriptions: Vec<_> = adapters.iter().map(Adapter::description).collect();
        let wanted = wanted.unwrap_or("0");
        match position(&descriptions, wanted) {
            Some(index) => Ok(adapters.swap_remove(index)),
            None => Err(VulkanError::NoDevice(descriptions.iter().enumerate().fold(
                format!("no Vulkan device matches {wanted:?}; the devices are:"),
                |text, (index, description)| format!("{text}\n{index}: {description}"),
            ))),
        }
    }
}

fn position(descriptions: &[String], wanted: &str) -> Option<usize> {
    let text = wanted.to_lowercase();
    let by_text = || (descriptions.iter()).position(|it| it.to_lowercase().contains(&text));
    match wanted.parse::<usize>() {
        Ok(index) if index < descriptions.len() => Some(index),
        // A model number such as 4090 is text; a single digit is a mistaken index.
        Ok(_) if wanted.len() < 3 => None,
        _ => by_text(),
    }
}

fn no_driver(result: vk::Result) -> VulkanError {
    VulkanError::NoDevice(format!("no Vulkan driver is usable (VK_{result:?})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_chosen_by_number_or_by_text() {
        let devices = ["llvmpipe, Vulkan 1.3", "GeForce RTX 4090"].map(String::from);
        let found = ["1", "3", "4090", "LLVM", "radeon"].map(|text| position(&devices, text));
        assert_eq!(found, [Some(1), None, Some(1), Some(0), None]);
    }
}
