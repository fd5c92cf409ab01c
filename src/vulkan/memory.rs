//! Device memory, and buffers that the host fills and reads.

use ash::vk::{self, MemoryPropertyFlags as Properties};

use super::{Device, VulkanError};

pub(super) fn allocate(
    device: &Device,
    needs: vk::MemoryRequirements,
    properties: Properties,
    flags: vk::MemoryAllocateFlags,
) -> Result<vk::DeviceMemory, VulkanError> {
    let adapter = &device.adapter;
    // SAFETY: the handle is one of this instance's.
    let offered =
        unsafe { (adapter.driver.instance).get_physical_device_memory_properties(adapter.handle) };
    let (index, _) = ((0..).zip(offered.memory_types_as_slice()))
        .filter(|(index, _)| needs.memory_type_bits >> index & 1 != 0)
        .find(|(_, kind)| kind.property_flags.contains(properties))
        .ok_or_else(|| VulkanError::Lacks(format!("memory that is {properties:?}")))?;
    let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
    let info = vk::MemoryAllocateInfo::default()
        .push_next(&mut flags)
        .allocation_size(needs.size)
        .memory_type_index(index);
    // SAFETY: the type is one of the device's.
    (device.call(|raw| unsafe { raw.allocate_memory(&info, None) }))
        .map_err(|cause| VulkanError::Lacks(format!("{} bytes of memory: {cause}", needs.size)))
}

pub(super) struct Buffer {
    pub raw: vk::Buffer,
    /// Mapped for good.
    start: *mut u8,
    length: usize,
}

impl Buffer {
    /// `bytes` must not be empty.
    pub fn new(
        device: &Device,
        usage: vk::BufferUsageFlags,
        bytes: &[u8],
    ) -> Result<Self, VulkanError> {
        let info = vk::BufferCreateInfo::default()
            .size(bytes.len() as u64)
            .usage(usage);
        // SAFETY: `info` points to nothing.
        let buffer = device.call(|raw| unsafe { raw.create_buffer(&info, None) })?;
        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.raw.get_buffer_memory_requirements(buffer) };
        let memory = allocate(
            device,
            needs,
            Properties::HOST_VISIBLE | Properties::HOST_COHERENT,
            match usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)
                && !device.has_older_addresses
            {
                true => vk::MemoryAllocateFlags::DEVICE_ADDRESS,
                false => vk::MemoryAllocateFlags::empty(),
            },
        )?;
        // SAFETY: the memory is new, visible to the host, and at least as long as the bytes.
        let start = device.call(|raw| unsafe {
            raw.bind_buffer_memory(buffer, memory, 0)?;
            let start = raw.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            (start.cast::<u8>()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(start)
        })?;
        Ok(Buffer {
            raw: buffer,
            start: start.cast(),
            length: bytes.len(),
        })
    }

    /// It must have been made with that usage.
    pub fn address(&self, device: &Device) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the buffer is this device's, and bound to memory.
        unsafe { device.raw.get_buffer_device_address(&info) }
    }

    /// Before anything is submitted.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `new` wrote this many bytes, and the device does not touch them yet.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }

    pub fn read(&self) -> Vec<u8> {
        // SAFETY: `new` wrote this many bytes, and `commands::submit` leaves the device idle.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }.to_vec()
    }
}
