//! What a physical device offers, in the terms of the rules.

use std::ffi::{CStr, c_void};

use ash::vk::{self, FormatFeatureFlags as Flags};

use super::Adapter;
use super::marshal::{from_c, plain_to_c};
use crate::pipeline::description::{Struct, Structure};
use crate::pipeline::rules::{FormatFeatures, Offer};

type ListMatrices =
    unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut c_void) -> vk::Result;

impl Offer for Adapter {
    fn minor_version(&self) -> u32 {
        Adapter::minor_version(self)
    }

    fn has_extension(&self, name: &str) -> bool {
        Adapter::has_extension(self, name)
    }

    fn query(&self, kind: &'static Structure) -> Struct {
        let mut known = self.queried.borrow_mut();
        (known.entry(kind.name).or_insert_with(|| self.ask_for(kind))).clone()
    }

    fn matrices(&self, kind: &'static Structure) -> Vec<Struct> {
        let name = format!("vkGetPhysicalDevice{}\0", &kind.name["Vk".len()..]);
        let name = CStr::from_bytes_with_nul(name.as_bytes()).expect("one zero ends it");
        let Some(list) = self.driver.function(name) else {
            return Vec::new();
        };
        let (mut count, empty) = (0, plain_to_c(&Struct::new(kind.name)));
        // SAFETY: the three functions of this name have this signature. Each gets room for as many
        // structures of its kind as it asks for, and an `u64` aligns them.
        unsafe {
            let list = std::mem::transmute::<unsafe extern "system" fn(), ListMatrices>(list);
            let _ = list(self.handle, &mut count, std::ptr::null_mut());
            let empty = std::slice::from_raw_parts(empty.cast::<u8>(), kind.size());
            let mut all: Vec<u64> = bytemuck::pod_collect_to_vec(&empty.repeat(count as usize));
            let start = all.as_mut_ptr().cast::<c_void>();
            let _ = list(self.handle, &mut count, start);
            let read = |index| from_c(kind, start.byte_add(index * kind.size()));
            (0..count as usize).map(read).collect()
        }
    }

    fn format_features(&self, format: u32) -> FormatFeatures {
        let offered = self.format(vk::Format::from_raw(format as i32));
        FormatFeatures {
            vertices: offered.buffer_features.contains(Flags::VERTEX_BUFFER),
            attachment: (offered.optimal_tiling_features | offered.linear_tiling_features)
                .intersects(Flags::COLOR_ATTACHMENT | Flags::DEPTH_STENCIL_ATTACHMENT),
        }
    }
}

impl Adapter {
    fn ask_for(&self, kind: &'static Structure) -> Struct {
        let (instance, address) = (&self.driver.instance, plain_to_c(&Struct::new(kind.name)));
        // SAFETY: `address` points to a structure of this kind, which the device knows.
        unsafe {
            match kind.name {
                "VkPhysicalDeviceLimits" => {
                    return from_c(kind, (&raw const self.properties.limits).cast());
                }
                "VkPhysicalDeviceFeatures2" => {
                    instance.get_physical_device_features2(self.handle, &mut *address.cast());
                }
                name if name.contains("Features") => {
                    let mut head = vk::PhysicalDeviceFeatures2 {
                        p_next: address,
                        ..Default::default()
                    };
                    instance.get_physical_device_features2(self.handle, &mut head);
                }
                _ => {
                    let mut head = vk::PhysicalDeviceProperties2 {
                        p_next: address,
                        ..Default::default()
                    };
                    instance.get_physical_device_properties2(self.handle, &mut head);
                }
            }
            from_c(kind, address)
        }
    }
}
