//! One command buffer, from its recording until the host can read what it wrote.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

use super::{Device, VulkanError};

pub(super) fn submit(
    device: &Device,
    record: impl FnOnce(vk::CommandBuffer),
) -> Result<(), VulkanError> {
    let pool = vk::CommandPoolCreateInfo::default().queue_family_index(device.queue_family);
    // SAFETY: each structure borrows all that it points to, and the device has this one queue.
    device.call(|raw| unsafe {
        let one = vk::CommandBufferAllocateInfo::default()
            .command_pool(raw.create_command_pool(&pool, None)?)
            .command_buffer_count(1);
        let all = raw.allocate_command_buffers(&one)?;
        let commands = all[0];
        raw.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        record(commands);
        barrier(device, commands, Stages::HOST, Access::HOST_READ);
        raw.end_command_buffer(commands)?;
        let queue = raw.get_device_queue(device.queue_family, 0);
        let work = vk::SubmitInfo::default().command_buffers(&all);
        raw.queue_submit(queue, &[work], vk::Fence::null())?;
        raw.queue_wait_idle(queue)
    })
}

/// Makes all that was written so far visible to an access.
///
/// # Safety
/// `commands` must be recording, outside a render pass.
pub(super) unsafe fn barrier(
    device: &Device,
    commands: vk::CommandBuffer,
    stages: Stages,
    access: Access,
) {
    let memory = [vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(access)];
    let (raw, flags) = (&device.raw, vk::DependencyFlags::empty());
    // SAFETY: the caller's promise.
    unsafe {
        raw.cmd_pipeline_barrier(
            commands,
            Stages::ALL_COMMANDS,
            stages,
            flags,
            &memory,
            &[],
            &[],
        )
    };
}
