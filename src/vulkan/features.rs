//! Vulkan's feature structures. Each is a header and a row of booleans, so one type serves for all,
//! also for those that are newer than `ash`.

use std::ffi::c_void;
use std::mem::offset_of;

use ash::vk;

use super::Adapter;

/// Above the 55 of the largest structure, `VkPhysicalDeviceFeatures2`.
const MOST_FLAGS: usize = 64;

#[repr(C)]
pub(super) struct Features {
    pub structure: vk::StructureType,
    next: *mut c_void,
    flags: [vk::Bool32; MOST_FLAGS],
}

/// One boolean of one structure.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    pub structure: vk::StructureType,
    pub index: usize,
}

impl Feature {
    pub const fn at_offset(structure: vk::StructureType, offset: usize) -> Self {
        let index = (offset - offset_of!(Features, flags)) / size_of::<vk::Bool32>();
        Feature { structure, index }
    }
}

/// `feature_of!(Structure.field)`, or `feature_of!(field)` for a feature of Vulkan 1.0.
macro_rules! feature_of {
    ($structure:ident $(. $field:ident)+) => {
        $crate::vulkan::features::Feature::at_offset(
            <ash::vk::$structure as ash::vk::TaggedStructure>::STRUCTURE_TYPE,
            std::mem::offset_of!(ash::vk::$structure, $($field).+),
        )
    };
    ($field:ident) => {
        feature_of!(PhysicalDeviceFeatures2.features.$field)
    };
}
pub(super) use feature_of;

/// Features that stay off. Few applications use them, and they either change the compiled code or
/// need further extensions.
const UNWANTED: [Feature; 11] = [
    feature_of!(robust_buffer_access),
    feature_of!(PhysicalDeviceVulkan11Features.protected_memory),
    feature_of!(PhysicalDeviceVulkan12Features.buffer_device_address_capture_replay),
    feature_of!(PhysicalDeviceVulkan12Features.buffer_device_address_multi_device),
    feature_of!(PhysicalDeviceMeshShaderFeaturesEXT.primitive_fragment_shading_rate_mesh_shader),
    feature_of!(PhysicalDeviceMeshShaderFeaturesEXT.mesh_shader_queries),
    feature_of!(PhysicalDeviceCooperativeMatrixFeaturesKHR.cooperative_matrix_robust_buffer_access),
    feature_of!(PhysicalDeviceCooperativeMatrixFeaturesNV.cooperative_matrix_robust_buffer_access),
    feature_of!(
        PhysicalDeviceAccelerationStructureFeaturesKHR.acceleration_structure_capture_replay
    ),
    feature_of!(
        PhysicalDeviceRayTracingPipelineFeaturesKHR
            .ray_tracing_pipeline_shader_group_handle_capture_replay
    ),
    feature_of!(
        PhysicalDeviceRayTracingPipelineFeaturesKHR
            .ray_tracing_pipeline_shader_group_handle_capture_replay_mixed
    ),
];

impl Features {
    /// All the wanted features that the device has in a structure, which it must know.
    pub fn offered(adapter: &Adapter, structure: vk::StructureType) -> Self {
        let empty = |structure| Features {
            structure,
            next: std::ptr::null_mut(),
            flags: [vk::FALSE; MOST_FLAGS],
        };
        let mut head = empty(vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        let mut tail = empty(structure);
        let is_head = structure == head.structure;
        if !is_head {
            head.next = (&raw mut tail).cast();
        }
        let query = (adapter.driver.instance.fp_v1_1()).get_physical_device_features2;
        // SAFETY: both have the layout of the structure that they name, and room to spare.
        unsafe { query(adapter.handle, (&raw mut head).cast()) };
        let mut features = if is_head { head } else { tail };
        for unwanted in UNWANTED.iter().filter(|it| it.structure == structure) {
            features.flags[unwanted.index] = vk::FALSE;
        }
        features
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.structure == feature.structure && self.flags[feature.index] != vk::FALSE
    }

    /// A `pNext` chain of them all, which holds for as long as they stay where they are.
    pub fn chain(all: &mut [Features]) -> *mut c_void {
        (all.iter_mut().rev()).fold(std::ptr::null_mut(), |next, features| {
            features.next = next;
            std::ptr::from_mut(features).cast::<c_void>()
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_feature_is_numbered_as_in_its_structure() {
        assert_eq!(feature_of!(robust_buffer_access).index, 0);
        assert_eq!(feature_of!(inherited_queries).index, 54);
        assert_eq!(
            feature_of!(PhysicalDeviceVulkan11Features.multiview).index,
            4
        );
    }
}
