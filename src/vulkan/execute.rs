//! Dispatches a compute shader or draws a fragment shader, and reads back what it wrote.

use ash::vk::PipelineBindPoint;
use spirv::ExecutionModel;

use super::bindings::Bindings;
use super::limits::within;
use super::target::Target;
use super::{Device, Layout, VulkanError, build_pipeline, commands};
use crate::pipeline::{Results, RunPlan};

pub fn execute(device: &Device, plan: &RunPlan) -> Result<Results, VulkanError> {
    let inputs = &plan.inputs;
    let layout = Layout::new(device, &plan.pipeline)?;
    let bindings = Bindings::new(device, &layout, plan)?;
    let draws = (plan.pipeline.stages.iter()).any(|stage| stage.model == ExecutionModel::Fragment);
    let (point, target) = if draws {
        (
            PipelineBindPoint::GRAPHICS,
            Some(Target::new(device, plan, inputs.size)?),
        )
    } else {
        let most = device.limits().max_compute_work_group_count;
        for (count, limit) in inputs.groups.into_iter().zip(most) {
            within(count.into(), limit, "workgroups along one side")?;
        }
        (PipelineBindPoint::COMPUTE, None)
    };
    let pipeline = build_pipeline(device)?;

    let (raw, [x, y, z]) = (&device.raw, inputs.groups);
    // SAFETY: the pipeline, the sets and the target are all of one plan, and within the limits.
    commands::submit(device, |commands| unsafe {
        (bindings.images.values()).for_each(|it| it.upload(device, commands));
        raw.cmd_bind_pipeline(commands, point, pipeline);
        if !bindings.sets.is_empty() {
            raw.cmd_bind_descriptor_sets(commands, point, layout.raw, 0, &bindings.sets, &[]);
        }
        if let Some(range) = layout.push_constants {
            let bytes = bindings.push_constants(inputs, range.size as usize);
            raw.cmd_push_constants(commands, layout.raw, range.stage_flags, 0, &bytes);
        }
        match &target {
            Some(target) => target.draw(device, commands),
            None => raw.cmd_dispatch(commands, x, y, z),
        }
        (bindings.images.values()).for_each(|it| it.download(device, commands));
    })?;
    Ok(Results {
        buffers: bindings.read_storage(inputs),
        pictures: target.map(|target| target.read(plan)).unwrap_or_default(),
    })
}
