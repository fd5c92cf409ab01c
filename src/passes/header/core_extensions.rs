//! Removes an extension by raising the version to the first that includes it.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Version;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let extensions = module.with_op(Op::Extension);
    extensions
        .filter_map(|(_, extension)| {
            let version = first_version_with(&extension.text()?)?;
            let changes = [Change::Remove(extension.key), Change::SetVersion(version)];
            (version > module.version).then(|| changes.into_iter().collect())
        })
        .collect()
}

fn first_version_with(extension: &str) -> Option<Version> {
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
