//! What a device must have for each capability, after the "SPIR-V Environment" appendix of the
//! Vulkan specification.

use ash::vk::{self, SubgroupFeatureFlags as Subgroup};
use spirv::Capability;

use super::features::{Feature, feature_of};
use super::{Adapter, extensions};

pub(super) enum Need {
    /// The device's version and properties settle it.
    Settled(bool),
    Extension(&'static str),
    AnyFeature(Vec<Feature>),
    Unknown,
}

macro_rules! any {
    ($structure:ident: $($field:ident),+) => { Need::AnyFeature(vec![$(feature_of!($structure.$field)),+]) };
    ($field:ident) => { Need::AnyFeature(vec![feature_of!($field)]) };
}

#[rustfmt::skip]
pub(super) fn need(capability: Capability, adapter: &Adapter) -> Need {
    use Capability::*;
    let subgroup = |operations| Need::Settled(adapter.properties_1_1.subgroup_supported_operations.contains(operations));
    let floats = &adapter.properties_1_2;
    let any_width = |widths: [vk::Bool32; 3]| Need::Settled(widths.contains(&vk::TRUE));
    let nth = |structure, index| Need::AnyFeature(vec![Feature { structure, index }]);
    match capability {
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer | ImageQuery
        | DerivativeControl | StorageImageExtendedFormats | DeviceGroup | ShaderNonUniform | UniformDecoration => Need::Settled(true),
        StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat if adapter.minor_version() >= 3 => Need::Settled(true),

        GroupNonUniform => subgroup(Subgroup::BASIC),
        GroupNonUniformVote => subgroup(Subgroup::VOTE),
        GroupNonUniformArithmetic => subgroup(Subgroup::ARITHMETIC),
        GroupNonUniformBallot => subgroup(Subgroup::BALLOT),
        GroupNonUniformShuffle => subgroup(Subgroup::SHUFFLE),
        GroupNonUniformShuffleRelative => subgroup(Subgroup::SHUFFLE_RELATIVE),
        GroupNonUniformClustered => subgroup(Subgroup::CLUSTERED),
        GroupNonUniformQuad => subgroup(Subgroup::QUAD),
        GroupNonUniformPartitionedEXT => subgroup(Subgroup::PARTITIONED_NV),

        DenormPreserve => any_width([floats.shader_denorm_preserve_float16, floats.shader_denorm_preserve_float32, floats.shader_denorm_preserve_float64]),
        DenormFlushToZero => any_width([floats.shader_denorm_flush_to_zero_float16, floats.shader_denorm_flush_to_zero_float32, floats.shader_denorm_flush_to_zero_float64]),
        SignedZeroInfNanPreserve => any_width([floats.shader_signed_zero_inf_nan_preserve_float16, floats.shader_signed_zero_inf_nan_preserve_float32, floats.shader_signed_zero_inf_nan_preserve_float64]),
        RoundingModeRTE => any_width([floats.shader_rounding_mode_rte_float16, floats.shader_rounding_mode_rte_float32, floats.shader_rounding_mode_rte_float64]),
        RoundingModeRTZ => any_width([floats.shader_rounding_mode_rtz_float16, floats.shader_rounding_mode_rtz_float32, floats.shader_rounding_mode_rtz_float64]),

        SubgroupBallotKHR => Need::Extension("VK_EXT_shader_subgroup_ballot"),
        SubgroupVoteKHR => Need::Extension("VK_EXT_shader_subgroup_vote"),
        StencilExportEXT => Need::Extension("VK_EXT_shader_stencil_export"),
        SampleMaskPostDepthCoverage => Need::Extension("VK_EXT_post_depth_coverage"),
        ShaderViewportIndexLayerEXT => Need::Extension("VK_EXT_shader_viewport_index_layer"),
        FragmentFullyCoveredEXT => Need::Extension("VK_EXT_conservative_rasterization"),
        Groups => Need::Extension("VK_AMD_shader_ballot"),
        Float16ImageAMD => Need::Extension("VK_AMD_gpu_shader_half_float_fetch"),
        FragmentMaskAMD => Need::Extension("VK_AMD_shader_fragment_mask"),
        ImageGatherBiasLodAMD => Need::Extension("VK_AMD_texture_gather_bias_lod"),
        ImageReadWriteLodAMD => Need::Extension("VK_AMD_shader_image_load_store_lod"),
        GeometryShaderPassthroughNV => Need::Extension("VK_NV_geometry_shader_passthrough"),
        SampleMaskOverrideCoverageNV => Need::Extension("VK_NV_sample_mask_override_coverage"),
        ShaderViewportMaskNV => Need::Extension("VK_NV_viewport_array2"),
        PerViewAttributesNV => Need::Extension("VK_NVX_multiview_per_view_attributes"),

        Geometry => any!(geometry_shader),
        Tessellation => any!(tessellation_shader),
        Float64 => any!(shader_float64),
        Int64 => any!(shader_int64),
        Int16 => any!(shader_int16),
        TessellationPointSize | GeometryPointSize => any!(shader_tessellation_and_geometry_point_size),
        ImageGatherExtended => any!(shader_image_gather_extended),
        StorageImageMultisample | ImageMSArray => any!(shader_storage_image_multisample),
        UniformBufferArrayDynamicIndexing => any!(shader_uniform_buffer_array_dynamic_indexing),
        SampledImageArrayDynamicIndexing => any!(shader_sampled_image_array_dynamic_indexing),
        StorageBufferArrayDynamicIndexing => any!(shader_storage_buffer_array_dynamic_indexing),
        StorageImageArrayDynamicIndexing => any!(shader_storage_image_array_dynamic_indexing),
        ClipDistance => any!(shader_clip_distance),
        CullDistance => any!(shader_cull_distance),
        ImageCubeArray | SampledCubeArray => any!(image_cube_array),
        SampleRateShading | InterpolationFunction => any!(sample_rate_shading),
        SparseResidency => any!(shader_resource_residency),
        MinLod => any!(shader_resource_min_lod),
        StorageImageReadWithoutFormat => any!(shader_storage_image_read_without_format),
        StorageImageWriteWithoutFormat => any!(shader_storage_image_write_without_format),
        MultiViewport => any!(multi_viewport),
        DrawParameters => any!(PhysicalDeviceVulkan11Features: shader_draw_parameters),
        MultiView => any!(PhysicalDeviceVulkan11Features: multiview),
        VariablePointers => any!(PhysicalDeviceVulkan11Features: variable_pointers),
        VariablePointersStorageBuffer => any!(PhysicalDeviceVulkan11Features: variable_pointers_storage_buffer),
        StorageBuffer16BitAccess => any!(PhysicalDeviceVulkan11Features: storage_buffer16_bit_access),
        UniformAndStorageBuffer16BitAccess => any!(PhysicalDeviceVulkan11Features: uniform_and_storage_buffer16_bit_access),
        StoragePushConstant16 => any!(PhysicalDeviceVulkan11Features: storage_push_constant16),
        StorageInputOutput16 => any!(PhysicalDeviceVulkan11Features: storage_input_output16),
        Float16 => any!(PhysicalDeviceVulkan12Features: shader_float16),
        Int8 => any!(PhysicalDeviceVulkan12Features: shader_int8),
        Int64Atomics => any!(PhysicalDeviceVulkan12Features: shader_buffer_int64_atomics, shader_shared_int64_atomics),
        StorageBuffer8BitAccess => any!(PhysicalDeviceVulkan12Features: storage_buffer8_bit_access),
        UniformAndStorageBuffer8BitAccess => any!(PhysicalDeviceVulkan12Features: uniform_and_storage_buffer8_bit_access),
        StoragePushConstant8 => any!(PhysicalDeviceVulkan12Features: storage_push_constant8),
        ShaderLayer => any!(PhysicalDeviceVulkan12Features: shader_output_layer),
        ShaderViewportIndex => any!(PhysicalDeviceVulkan12Features: shader_output_viewport_index),
        RuntimeDescriptorArray => any!(PhysicalDeviceVulkan12Features: runtime_descriptor_array),
        InputAttachmentArrayDynamicIndexing => any!(PhysicalDeviceVulkan12Features: shader_input_attachment_array_dynamic_indexing),
        UniformTexelBufferArrayDynamicIndexing => any!(PhysicalDeviceVulkan12Features: shader_uniform_texel_buffer_array_dynamic_indexing),
        StorageTexelBufferArrayDynamicIndexing => any!(PhysicalDeviceVulkan12Features: shader_storage_texel_buffer_array_dynamic_indexing),
        UniformBufferArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_uniform_buffer_array_non_uniform_indexing),
        SampledImageArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_sampled_image_array_non_uniform_indexing),
        StorageBufferArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_storage_buffer_array_non_uniform_indexing),
        StorageImageArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_storage_image_array_non_uniform_indexing),
        InputAttachmentArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_input_attachment_array_non_uniform_indexing),
        UniformTexelBufferArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_uniform_texel_buffer_array_non_uniform_indexing),
        StorageTexelBufferArrayNonUniformIndexing => any!(PhysicalDeviceVulkan12Features: shader_storage_texel_buffer_array_non_uniform_indexing),
        VulkanMemoryModel => any!(PhysicalDeviceVulkan12Features: vulkan_memory_model),
        VulkanMemoryModelDeviceScope => any!(PhysicalDeviceVulkan12Features: vulkan_memory_model_device_scope),
        PhysicalStorageBufferAddresses => any!(PhysicalDeviceVulkan12Features: buffer_device_address),
        DemoteToHelperInvocation => any!(PhysicalDeviceShaderDemoteToHelperInvocationFeatures: shader_demote_to_helper_invocation),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked => any!(PhysicalDeviceShaderIntegerDotProductFeatures: shader_integer_dot_product),
        ExpectAssumeKHR => any!(PhysicalDeviceShaderExpectAssumeFeaturesKHR: shader_expect_assume),
        FloatControls2 => any!(PhysicalDeviceShaderFloatControls2FeaturesKHR: shader_float_controls2),
        GroupNonUniformRotateKHR => any!(PhysicalDeviceShaderSubgroupRotateFeaturesKHR: shader_subgroup_rotate),
        QuadControlKHR => any!(PhysicalDeviceShaderQuadControlFeaturesKHR: shader_quad_control),
        ShaderClockKHR => any!(PhysicalDeviceShaderClockFeaturesKHR: shader_subgroup_clock, shader_device_clock),
        AtomicFloat32AddEXT => any!(PhysicalDeviceShaderAtomicFloatFeaturesEXT: shader_buffer_float32_atomic_add, shader_shared_float32_atomic_add, shader_image_float32_atomic_add),
        AtomicFloat64AddEXT => any!(PhysicalDeviceShaderAtomicFloatFeaturesEXT: shader_buffer_float64_atomic_add, shader_shared_float64_atomic_add),
        AtomicFloat16AddEXT => any!(PhysicalDeviceShaderAtomicFloat2FeaturesEXT: shader_buffer_float16_atomic_add, shader_shared_float16_atomic_add),
        AtomicFloat16MinMaxEXT => any!(PhysicalDeviceShaderAtomicFloat2FeaturesEXT: shader_buffer_float16_atomic_min_max, shader_shared_float16_atomic_min_max),
        AtomicFloat32MinMaxEXT => any!(PhysicalDeviceShaderAtomicFloat2FeaturesEXT: shader_buffer_float32_atomic_min_max, shader_shared_float32_atomic_min_max, shader_image_float32_atomic_min_max),
        AtomicFloat64MinMaxEXT => any!(PhysicalDeviceShaderAtomicFloat2FeaturesEXT: shader_buffer_float64_atomic_min_max, shader_shared_float64_atomic_min_max),
        Int64ImageEXT => any!(PhysicalDeviceShaderImageAtomicInt64FeaturesEXT: shader_image_int64_atomics),
        WorkgroupMemoryExplicitLayoutKHR => any!(PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR: workgroup_memory_explicit_layout),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => any!(PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR: workgroup_memory_explicit_layout8_bit_access),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => any!(PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR: workgroup_memory_explicit_layout16_bit_access),
        ComputeDerivativeGroupQuadsKHR => any!(PhysicalDeviceComputeShaderDerivativesFeaturesNV: compute_derivative_group_quads),
        ComputeDerivativeGroupLinearKHR => any!(PhysicalDeviceComputeShaderDerivativesFeaturesNV: compute_derivative_group_linear),
        CooperativeMatrixKHR => any!(PhysicalDeviceCooperativeMatrixFeaturesKHR: cooperative_matrix),
        CooperativeMatrixNV => any!(PhysicalDeviceCooperativeMatrixFeaturesNV: cooperative_matrix),
        FragmentBarycentricKHR => any!(PhysicalDeviceFragmentShaderBarycentricFeaturesKHR: fragment_shader_barycentric),
        FragmentShadingRateKHR => any!(PhysicalDeviceFragmentShadingRateFeaturesKHR: pipeline_fragment_shading_rate, primitive_fragment_shading_rate, attachment_fragment_shading_rate),
        FragmentDensityEXT => any!(PhysicalDeviceFragmentDensityMapFeaturesEXT: fragment_density_map),
        FragmentShaderSampleInterlockEXT => any!(PhysicalDeviceFragmentShaderInterlockFeaturesEXT: fragment_shader_sample_interlock),
        FragmentShaderPixelInterlockEXT => any!(PhysicalDeviceFragmentShaderInterlockFeaturesEXT: fragment_shader_pixel_interlock),
        FragmentShaderShadingRateInterlockEXT => any!(PhysicalDeviceFragmentShaderInterlockFeaturesEXT: fragment_shader_shading_rate_interlock),
        TransformFeedback => any!(PhysicalDeviceTransformFeedbackFeaturesEXT: transform_feedback),
        GeometryStreams => any!(PhysicalDeviceTransformFeedbackFeaturesEXT: geometry_streams),
        MeshShadingEXT => any!(PhysicalDeviceMeshShaderFeaturesEXT: mesh_shader),
        MeshShadingNV => any!(PhysicalDeviceMeshShaderFeaturesNV: mesh_shader),
        RayTracingKHR => any!(PhysicalDeviceRayTracingPipelineFeaturesKHR: ray_tracing_pipeline),
        RayQueryKHR => any!(PhysicalDeviceRayQueryFeaturesKHR: ray_query),
        RayCullMaskKHR => any!(PhysicalDeviceRayTracingMaintenance1FeaturesKHR: ray_tracing_maintenance1),
        RayTracingPositionFetchKHR | RayQueryPositionFetchKHR => any!(PhysicalDeviceRayTracingPositionFetchFeaturesKHR: ray_tracing_position_fetch),
        RayTracingOpacityMicromapEXT => any!(PhysicalDeviceOpacityMicromapFeaturesEXT: micromap),
        RayTracingMotionBlurNV => any!(PhysicalDeviceRayTracingMotionBlurFeaturesNV: ray_tracing_motion_blur),
        ShaderInvocationReorderNV => any!(PhysicalDeviceRayTracingInvocationReorderFeaturesNV: ray_tracing_invocation_reorder),
        ImageFootprintNV => any!(PhysicalDeviceShaderImageFootprintFeaturesNV: image_footprint),
        ShaderSMBuiltinsNV => any!(PhysicalDeviceShaderSMBuiltinsFeaturesNV: shader_sm_builtins),
        CoreBuiltinsARM => any!(PhysicalDeviceShaderCoreBuiltinsFeaturesARM: shader_core_builtins),
        IntegerFunctions2INTEL => any!(PhysicalDeviceShaderIntegerFunctions2FeaturesINTEL: shader_integer_functions2),
        RayTraversalPrimitiveCullingKHR => Need::AnyFeature(vec![
            feature_of!(PhysicalDeviceRayQueryFeaturesKHR.ray_query),
            feature_of!(PhysicalDeviceRayTracingPipelineFeaturesKHR.ray_traversal_primitive_culling),
        ]),

        BFloat16TypeKHR => nth(extensions::BFLOAT16, 0),
        BFloat16DotProductKHR => nth(extensions::BFLOAT16, 1),
        BFloat16CooperativeMatrixKHR => nth(extensions::BFLOAT16, 2),
        Float8EXT => nth(extensions::FLOAT8, 0),
        Float8CooperativeMatrixEXT => nth(extensions::FLOAT8, 1),
        FMAKHR => Need::AnyFeature((0..3).map(|index| Feature { structure: extensions::FMA, index }).collect()),
        ReplicatedCompositesEXT => nth(extensions::REPLICATED_COMPOSITES, 0),
        UntypedPointersKHR => nth(extensions::UNTYPED_POINTERS, 0),
        _ => Need::Unknown,
    }
}
