//! What the texts in the SPIR-V registry say of extensions, and the grammar does not.

use super::Version;

/// The oldest SPIR-V that an extension can be used with.
pub fn version_required_by(extension: &str) -> Version {
    Version::minor(match extension {
        "SPV_QCOM_subgroup_size" => 1,
        "SPV_EXT_long_vector"
        | "SPV_EXT_physical_storage_buffer"
        | "SPV_EXT_shader_subgroup_partitioned"
        | "SPV_KHR_cooperative_matrix"
        | "SPV_KHR_physical_storage_buffer"
        | "SPV_KHR_quad_control"
        | "SPV_KHR_subgroup_rotate"
        | "SPV_KHR_subgroup_uniform_control_flow"
        | "SPV_KHR_vulkan_memory_model"
        | "SPV_NV_cooperative_matrix"
        | "SPV_NV_shader_sm_builtins"
        | "SPV_NV_shader_subgroup_partitioned"
        | "SPV_QCOM_cooperative_matrix_conversion" => 3,
        "SPV_AMDX_shader_enqueue"
        | "SPV_EXT_mesh_shader"
        | "SPV_EXT_opacity_micromap"
        | "SPV_EXT_shader_invocation_reorder"
        | "SPV_KHR_opacity_micromap"
        | "SPV_KHR_ray_cull_mask"
        | "SPV_KHR_ray_tracing"
        | "SPV_KHR_ray_tracing_position_fetch"
        | "SPV_KHR_workgroup_memory_explicit_layout"
        | "SPV_NV_cluster_acceleration_structure"
        | "SPV_NV_displacement_micromap"
        | "SPV_NV_linear_swept_spheres"
        | "SPV_NV_ray_tracing_motion_blur"
        | "SPV_NV_shader_invocation_reorder"
        | "SPV_QCOM_image_processing"
        | "SPV_QCOM_image_processing2"
        | "SPV_QCOM_image_processing3" => 4,
        "SPV_ARM_cooperative_matrix_layouts"
        | "SPV_NV_cooperative_matrix2"
        | "SPV_NV_cooperative_matrix_decode_vector"
        | "SPV_NV_cooperative_vector"
        | "SPV_NV_tensor_addressing" => 6,
        _ => 0,
    })
}

/// The other extensions that one builds on. It needs one from each list, or a version that
/// includes one.
pub fn extensions_required_by(extension: &str) -> &'static [&'static [&'static str]] {
    const RAY_TRACING: &[&str] = &["SPV_KHR_ray_tracing"];
    const ADDRESSES: &[&str] = &[
        "SPV_EXT_physical_storage_buffer",
        "SPV_KHR_physical_storage_buffer",
    ];
    match extension {
        "SPV_ARM_cooperative_matrix_layouts"
        | "SPV_NV_cooperative_matrix2"
        | "SPV_QCOM_cooperative_matrix_conversion" => &[&["SPV_KHR_cooperative_matrix"]],
        "SPV_ARM_graph" => &[&["SPV_ARM_tensors"]],
        "SPV_EXT_descriptor_heap" => &[&["SPV_KHR_untyped_pointers"]],
        "SPV_EXT_ocp_microscaling_types" => &[&["SPV_EXT_float8"]],
        "SPV_EXT_opacity_micromap"
        | "SPV_KHR_opacity_micromap"
        | "SPV_KHR_ray_tracing_position_fetch" => &[&["SPV_KHR_ray_query", "SPV_KHR_ray_tracing"]],
        "SPV_EXT_shader_atomic_float16_add" => &[&["SPV_EXT_shader_atomic_float_add"]],
        "SPV_EXT_shader_invocation_reorder" | "SPV_NV_shader_invocation_reorder" => {
            &[RAY_TRACING, ADDRESSES]
        }
        "SPV_KHR_8bit_storage" | "SPV_KHR_variable_pointers" => {
            &[&["SPV_KHR_storage_buffer_storage_class"]]
        }
        "SPV_KHR_abort" => &[&["SPV_KHR_constant_data"]],
        "SPV_KHR_quad_control" => &[&["SPV_KHR_maximal_reconvergence"]],
        "SPV_KHR_ray_cull_mask" | "SPV_NV_ray_tracing_motion_blur" => &[RAY_TRACING],
        "SPV_KHR_relaxed_extended_instruction" => &[&["SPV_KHR_non_semantic_info"]],
        "SPV_NV_cooperative_matrix" => &[&["SPV_KHR_vulkan_memory_model"]],
        "SPV_NV_cooperative_matrix_decode_vector" => &[&["SPV_NV_cooperative_matrix2"]],
        "SPV_NV_stereo_view_rendering" => &[&["SPV_NV_viewport_array2"]],
        "SPV_QCOM_bfloat16_muladd" => &[&["SPV_KHR_bfloat16"]],
        _ => &[],
    }
}

/// The first SPIR-V that includes an extension.
pub fn first_version_with(extension: &str) -> Option<Version> {
    Some(Version::minor(match extension {
        "SPV_KHR_16bit_storage"
        | "SPV_KHR_device_group"
        | "SPV_KHR_multiview"
        | "SPV_KHR_shader_draw_parameters"
        | "SPV_KHR_storage_buffer_storage_class"
        | "SPV_KHR_variable_pointers" => 3,
        "SPV_GOOGLE_decorate_string"
        | "SPV_GOOGLE_hlsl_functionality1"
        | "SPV_KHR_float_controls"
        | "SPV_KHR_no_integer_wrap_decoration" => 4,
        "SPV_EXT_descriptor_indexing"
        | "SPV_EXT_physical_storage_buffer"
        | "SPV_KHR_8bit_storage"
        | "SPV_KHR_physical_storage_buffer"
        | "SPV_KHR_vulkan_memory_model" => 5,
        "SPV_EXT_demote_to_helper_invocation"
        | "SPV_KHR_integer_dot_product"
        | "SPV_KHR_non_semantic_info"
        | "SPV_KHR_terminate_invocation" => 6,
        _ => return None,
    }))
}
