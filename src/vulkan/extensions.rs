//! Device extensions: which one allows a SPIR-V extension, and what comes with it.

use ash::vk::StructureType as Type;

// Feature structures that are newer than `ash`.
pub(super) const BFLOAT16: Type = Type::from_raw(1_000_141_000);
pub(super) const FLOAT8: Type = Type::from_raw(1_000_567_000);
pub(super) const FMA: Type = Type::from_raw(1_000_579_000);
const RELAXED_EXTENDED_INSTRUCTION: Type = Type::from_raw(1_000_558_000);
pub(super) const REPLICATED_COMPOSITES: Type = Type::from_raw(1_000_564_000);
pub(super) const UNTYPED_POINTERS: Type = Type::from_raw(1_000_387_000);

#[derive(Clone, Copy)]
pub(super) struct Extension<'a> {
    pub name: &'a str,
    pub features: Option<Type>,
    /// The `x` of the Vulkan 1.x that includes it.
    pub core_in: Option<u32>,
    pub needs: Option<&'a str>,
}

const fn named(name: &str) -> Extension<'_> {
    Extension {
        name,
        features: None,
        core_in: None,
        needs: None,
    }
}

impl<'a> Extension<'a> {
    pub fn find(name: &'a str) -> Self {
        (KNOWN.iter().copied().find(|known| known.name == name)).unwrap_or(named(name))
    }

    /// Those that bring a feature structure, the preferred one first.
    pub fn bringing(features: Type) -> impl Iterator<Item = Self> {
        (KNOWN.iter().copied()).filter(move |known| known.features == Some(features))
    }

    const fn with(self, features: Type) -> Self {
        Extension {
            features: Some(features),
            ..self
        }
    }

    const fn core_in(self, minor: u32) -> Self {
        Extension {
            core_in: Some(minor),
            ..self
        }
    }

    const fn needs(self, other: &'a str) -> Self {
        Extension {
            needs: Some(other),
            ..self
        }
    }
}

/// Enabled wherever they exist: a module may depend on the first two without declaring anything,
/// and Vulkan demands the last.
pub(super) const UNDECLARED: [&str; 3] = [
    "VK_KHR_maintenance4",
    "VK_KHR_zero_initialize_workgroup_memory",
    "VK_KHR_portability_subset",
];

/// The extensions that are more than a name.
#[rustfmt::skip]
const KNOWN: &[Extension] = &[
    named("VK_KHR_maintenance4").with(Type::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES).core_in(3),
    named("VK_KHR_shader_non_semantic_info").core_in(3),
    named("VK_KHR_shader_integer_dot_product").with(Type::PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES).core_in(3),
    named("VK_KHR_shader_terminate_invocation").with(Type::PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES).core_in(3),
    named("VK_KHR_zero_initialize_workgroup_memory").with(Type::PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES).core_in(3),
    named("VK_EXT_shader_demote_to_helper_invocation").with(Type::PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES).core_in(3),
    named("VK_KHR_shader_expect_assume").with(Type::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR).core_in(4),
    named("VK_KHR_shader_float_controls2").with(Type::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR).core_in(4),
    named("VK_KHR_shader_subgroup_rotate").with(Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR).core_in(4),
    named("VK_KHR_acceleration_structure").with(Type::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR).needs("VK_KHR_deferred_host_operations"),
    named("VK_KHR_compute_shader_derivatives").with(Type::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
    named("VK_KHR_cooperative_matrix").with(Type::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR),
    named("VK_KHR_fragment_shader_barycentric").with(Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR),
    named("VK_KHR_fragment_shading_rate").with(Type::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR),
    named("VK_KHR_portability_subset").with(Type::PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR),
    named("VK_KHR_ray_query").with(Type::PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR).needs("VK_KHR_acceleration_structure"),
    named("VK_KHR_ray_tracing_maintenance1").with(Type::PHYSICAL_DEVICE_RAY_TRACING_MAINTENANCE_1_FEATURES_KHR).needs("VK_KHR_acceleration_structure"),
    named("VK_KHR_ray_tracing_pipeline").with(Type::PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR).needs("VK_KHR_acceleration_structure"),
    named("VK_KHR_ray_tracing_position_fetch").with(Type::PHYSICAL_DEVICE_RAY_TRACING_POSITION_FETCH_FEATURES_KHR).needs("VK_KHR_acceleration_structure"),
    named("VK_KHR_shader_bfloat16").with(BFLOAT16),
    named("VK_KHR_shader_clock").with(Type::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR),
    named("VK_KHR_shader_fma").with(FMA),
    named("VK_KHR_shader_maximal_reconvergence").with(Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR),
    named("VK_KHR_shader_quad_control").with(Type::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR).needs("VK_KHR_shader_maximal_reconvergence"),
    named("VK_KHR_shader_relaxed_extended_instruction").with(RELAXED_EXTENDED_INSTRUCTION),
    named("VK_KHR_shader_subgroup_uniform_control_flow").with(Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR),
    named("VK_KHR_shader_untyped_pointers").with(UNTYPED_POINTERS),
    named("VK_KHR_workgroup_memory_explicit_layout").with(Type::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
    named("VK_EXT_fragment_density_map").with(Type::PHYSICAL_DEVICE_FRAGMENT_DENSITY_MAP_FEATURES_EXT),
    named("VK_EXT_fragment_shader_interlock").with(Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT),
    named("VK_EXT_mesh_shader").with(Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT),
    named("VK_EXT_opacity_micromap").with(Type::PHYSICAL_DEVICE_OPACITY_MICROMAP_FEATURES_EXT).needs("VK_KHR_acceleration_structure"),
    named("VK_EXT_shader_atomic_float").with(Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT),
    named("VK_EXT_shader_atomic_float2").with(Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT).needs("VK_EXT_shader_atomic_float"),
    named("VK_EXT_shader_float8").with(FLOAT8),
    named("VK_EXT_shader_image_atomic_int64").with(Type::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT),
    named("VK_EXT_shader_replicated_composites").with(REPLICATED_COMPOSITES),
    named("VK_EXT_transform_feedback").with(Type::PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT),
    named("VK_AMD_shader_early_and_late_fragment_tests").with(Type::PHYSICAL_DEVICE_SHADER_EARLY_AND_LATE_FRAGMENT_TESTS_FEATURES_AMD),
    named("VK_ARM_shader_core_builtins").with(Type::PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_FEATURES_ARM),
    named("VK_INTEL_shader_integer_functions2").with(Type::PHYSICAL_DEVICE_SHADER_INTEGER_FUNCTIONS_2_FEATURES_INTEL),
    named("VK_NV_compute_shader_derivatives").with(Type::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
    named("VK_NV_cooperative_matrix").with(Type::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV),
    named("VK_NV_fragment_shader_barycentric").with(Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR),
    named("VK_NV_mesh_shader").with(Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV),
    named("VK_NV_ray_tracing_invocation_reorder").with(Type::PHYSICAL_DEVICE_RAY_TRACING_INVOCATION_REORDER_FEATURES_NV).needs("VK_KHR_ray_tracing_pipeline"),
    named("VK_NV_ray_tracing_motion_blur").with(Type::PHYSICAL_DEVICE_RAY_TRACING_MOTION_BLUR_FEATURES_NV).needs("VK_KHR_ray_tracing_pipeline"),
    named("VK_NV_shader_image_footprint").with(Type::PHYSICAL_DEVICE_SHADER_IMAGE_FOOTPRINT_FEATURES_NV),
    named("VK_NV_shader_sm_builtins").with(Type::PHYSICAL_DEVICE_SHADER_SM_BUILTINS_FEATURES_NV),
    named("VK_NV_shading_rate_image").with(Type::PHYSICAL_DEVICE_SHADING_RATE_IMAGE_FEATURES_NV),
];

/// The device extensions of which any one allows a SPIR-V extension; none if Vulkan 1.2 does.
pub(super) fn allowing(spirv_extension: &str) -> Vec<String> {
    let name = spirv_extension
        .strip_prefix("SPV_")
        .unwrap_or(spirv_extension);
    let irregular = match name {
        "KHR_16bit_storage"
        | "KHR_8bit_storage"
        | "KHR_device_group"
        | "KHR_float_controls"
        | "KHR_multiview"
        | "KHR_no_integer_wrap_decoration"
        | "KHR_physical_storage_buffer"
        | "KHR_shader_draw_parameters"
        | "KHR_storage_buffer_storage_class"
        | "KHR_variable_pointers"
        | "KHR_vulkan_memory_model"
        | "EXT_descriptor_indexing"
        | "EXT_physical_storage_buffer"
        | "EXT_shader_viewport_index_layer" => return Vec::new(),
        "KHR_post_depth_coverage" => "EXT_post_depth_coverage",
        "KHR_ray_cull_mask" => "KHR_ray_tracing_maintenance1",
        "KHR_ray_tracing" => "KHR_ray_tracing_pipeline",
        "KHR_shader_ballot" => "EXT_shader_subgroup_ballot",
        "KHR_subgroup_vote" => "EXT_shader_subgroup_vote",
        "EXT_fragment_fully_covered" => "EXT_conservative_rasterization",
        "EXT_fragment_invocation_density" => "EXT_fragment_density_map",
        "EXT_shader_atomic_float_add" => "EXT_shader_atomic_float",
        "EXT_shader_atomic_float16_add" | "EXT_shader_atomic_float_min_max" => {
            "EXT_shader_atomic_float2"
        }
        "EXT_shader_image_int64" => "EXT_shader_image_atomic_int64",
        "NV_shader_invocation_reorder" => "NV_ray_tracing_invocation_reorder",
        "NV_shading_rate" => "NV_shading_rate_image",
        // The rest have the same name, with or without `shader_` after the vendor.
        _ => {
            return vec![
                format!("VK_{name}"),
                format!("VK_{}", name.replacen('_', "_shader_", 1)),
            ];
        }
    };
    vec![format!("VK_{irregular}")]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spirv_extensions_lead_to_device_extensions() {
        let allows = |spirv, vulkan: &str| allowing(spirv).contains(&vulkan.to_owned());
        assert!(allows("SPV_EXT_mesh_shader", "VK_EXT_mesh_shader"));
        assert!(allows(
            "SPV_KHR_non_semantic_info",
            "VK_KHR_shader_non_semantic_info"
        ));
        assert!(allows("SPV_KHR_ray_tracing", "VK_KHR_ray_tracing_pipeline"));
        assert!(allowing("SPV_KHR_multiview").is_empty());
    }
}
