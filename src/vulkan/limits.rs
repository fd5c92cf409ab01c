//! A driver may do anything with a pipeline that is beyond the device's limits, so it gets none.

use ash::vk;
use spirv::ExecutionModel;

use super::VulkanError;
use crate::pipeline::Demands;

const COMPONENTS_PER_LOCATION: u32 = 4;

pub(super) fn within(needed: u64, limit: u32, things: &str) -> Result<(), VulkanError> {
    match needed <= limit.into() {
        true => Ok(()),
        false => Err(VulkanError::Lacks(format!(
            "room for {needed} {things} (its limit is {limit})"
        ))),
    }
}

pub(super) fn check_stage(
    demands: &Demands,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<(), VulkanError> {
    let (inputs, outputs) = match demands.model {
        ExecutionModel::GLCompute => {
            return check_workgroup(demands.workgroup_size.unwrap_or_default(), limits);
        }
        // Attributes and attachments have limits of their own.
        ExecutionModel::Vertex => (u32::MAX, limits.max_vertex_output_components),
        ExecutionModel::Fragment => (limits.max_fragment_input_components, u32::MAX),
        ExecutionModel::TessellationControl => (
            limits.max_tessellation_control_per_vertex_input_components,
            limits.max_tessellation_control_per_vertex_output_components,
        ),
        ExecutionModel::TessellationEvaluation => (
            limits.max_tessellation_evaluation_input_components,
            limits.max_tessellation_evaluation_output_components,
        ),
        ExecutionModel::Geometry => (
            limits.max_geometry_input_components,
            limits.max_geometry_output_components,
        ),
        _ => return Ok(()),
    };
    let check = |locations: u32, components, side| {
        let things = format!("{side} locations in a {:?} stage", demands.model);
        within(
            locations.into(),
            components / COMPONENTS_PER_LOCATION,
            &things,
        )
    };
    check(demands.input_locations, inputs, "input")?;
    check(demands.output_locations, outputs, "output")
}

fn check_workgroup(size: [u32; 3], limits: &vk::PhysicalDeviceLimits) -> Result<(), VulkanError> {
    for (side, limit) in size.into_iter().zip(limits.max_compute_work_group_size) {
        within(
            side.into(),
            limit,
            "invocations along one side of a workgroup",
        )?;
    }
    let total = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    within(
        total,
        limits.max_compute_work_group_invocations,
        "invocations in a workgroup",
    )
}
