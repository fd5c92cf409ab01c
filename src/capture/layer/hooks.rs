//! The functions of a device that the layer stands in for. Drawing and dispatching pass it by.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{Arc, Mutex};

use crate::device::Device;
use crate::reader::Address;
use crate::recorder::{guarded, locked};

pub type Function = unsafe extern "system" fn();
pub type Lookup = unsafe extern "system" fn(Address, *const c_char) -> Option<Function>;

type Create = unsafe extern "system" fn(Address, Address, Address, *mut u64) -> i32;
type CreatePipelines =
    unsafe extern "system" fn(Address, u64, u32, Address, Address, *mut u64) -> i32;
type CreateRayTracing =
    unsafe extern "system" fn(Address, u64, u64, u32, Address, Address, *mut u64) -> i32;
type CreateShaders = unsafe extern "system" fn(Address, u32, Address, Address, *mut u64) -> i32;
type Destroy = unsafe extern "system" fn(Address, u64, Address);

/// A function, the create info or the handle that it takes, and ours.
struct Hook(&'static CStr, &'static str, Address);

macro_rules! hooks {
    ($($index:literal $name:literal $takes:literal $ours:ident)+) => {
        [$(Hook($name, $takes, $ours::<$index> as Address)),+]
    };
}

/// Each of ours knows its row by the index.
#[rustfmt::skip]
const HOOKS: [Hook; 17] = hooks! {
    0 c"vkCreateSampler" "VkSamplerCreateInfo" create
    1 c"vkCreateDescriptorSetLayout" "VkDescriptorSetLayoutCreateInfo" create
    2 c"vkCreatePipelineLayout" "VkPipelineLayoutCreateInfo" create
    3 c"vkCreateShaderModule" "VkShaderModuleCreateInfo" create
    4 c"vkCreateRenderPass" "VkRenderPassCreateInfo" create
    5 c"vkCreateRenderPass2" "VkRenderPassCreateInfo2" create
    6 c"vkCreateRenderPass2KHR" "VkRenderPassCreateInfo2" create
    7 c"vkCreateComputePipelines" "VkComputePipelineCreateInfo" create_pipelines
    8 c"vkCreateGraphicsPipelines" "VkGraphicsPipelineCreateInfo" create_pipelines
    9 c"vkCreateRayTracingPipelinesKHR" "VkRayTracingPipelineCreateInfoKHR" create_ray_tracing
    10 c"vkCreateShadersEXT" "VkShaderCreateInfoEXT" create_shaders
    11 c"vkDestroySampler" "VkSampler" destroy
    12 c"vkDestroyDescriptorSetLayout" "VkDescriptorSetLayout" destroy
    13 c"vkDestroyPipelineLayout" "VkPipelineLayout" destroy
    14 c"vkDestroyShaderModule" "VkShaderModule" destroy
    15 c"vkDestroyRenderPass" "VkRenderPass" destroy
    16 c"vkDestroyPipeline" "VkPipeline" destroy
};

struct Hooked {
    lookup: Lookup,
    /// The next layer's function for each hook.
    next: [Option<Function>; HOOKS.len()],
    /// `None` if the recording had stopped.
    device: Option<Device>,
}

static DEVICES: Mutex<BTreeMap<usize, Arc<Hooked>>> = Mutex::new(BTreeMap::new());

/// What an instance shares with its physical devices, and a device with its queues.
///
/// # Safety
/// `handle` must be dispatchable.
pub unsafe fn dispatch_key(handle: Address) -> usize {
    // SAFETY: such an object starts with a pointer to the loader's table.
    unsafe { *handle.cast() }
}

/// # Safety
/// `handle` must be a device, and `lookup` the next layer's `vkGetDeviceProcAddr`.
pub unsafe fn attach(handle: Address, lookup: Lookup, device: Option<Device>) {
    // SAFETY: the caller's promise.
    let (key, next) = unsafe {
        let next = HOOKS.map(|hook| lookup(handle, hook.0.as_ptr()));
        (dispatch_key(handle), next)
    };
    let hooked = Hooked {
        lookup,
        next,
        device,
    };
    locked(&DEVICES).insert(key, Arc::new(hooked));
}

unsafe fn hooked(device: Address) -> Arc<Hooked> {
    // SAFETY: the loader calls us only with a device that we have seen created.
    Arc::clone(&locked(&DEVICES)[&unsafe { dispatch_key(device) }])
}

pub unsafe extern "system" fn device_lookup(
    device: Address,
    name: *const c_char,
) -> Option<Function> {
    // SAFETY: the arguments are those of `vkGetDeviceProcAddr`, and each hook is a function.
    unsafe {
        let wanted = CStr::from_ptr(name);
        if wanted == c"vkGetDeviceProcAddr" {
            return Some(transmute::<Lookup, Function>(device_lookup));
        }
        let next = (hooked(device).lookup)(device, name)?;
        let ours = HOOKS.into_iter().find(|hook| hook.0 == wanted);
        Some(ours.map_or(next, |hook| transmute::<Address, Function>(hook.2)))
    }
}

/// Records `count` create infos, has `call` pass them on, and notes what became of each.
unsafe fn intercept(
    row: usize,
    device: Address,
    (count, infos, handles): (u32, Address, *mut u64),
    call: impl FnOnce(Option<Function>) -> i32,
) -> i32 {
    // SAFETY: the program's call is valid, so there are as many create infos and handles.
    unsafe {
        let (hooked, kind) = (hooked(device), HOOKS[row].1);
        let Some(device) = &hooked.device else {
            return call(hooked.next[row]);
        };
        let all = guarded(|| device.start(kind, infos, count as usize)).unwrap_or_default();
        let result = call(hooked.next[row]);
        for (index, pending) in all.into_iter().enumerate() {
            let Some(pending) = pending else { continue };
            // A batch marks those that failed with null. A single handle is undefined after an error.
            let handle = if result < 0 && count == 1 {
                0
            } else {
                *handles.add(index)
            };
            device.end(&pending, if handle == 0 { result } else { 0 });
            if handle != 0 && kind != "VkShaderCreateInfoEXT" {
                guarded(|| device.remember(pending, handle));
            }
        }
        result
    }
}

unsafe extern "system" fn create<const ROW: usize>(
    device: Address,
    info: Address,
    allocator: Address,
    handle: *mut u64,
) -> i32 {
    // SAFETY: here and below, the next function has our own signature, and we are only handed out
    // if there is one.
    unsafe {
        intercept(ROW, device, (1, info, handle), |next| {
            transmute::<Option<Function>, Create>(next)(device, info, allocator, handle)
        })
    }
}

unsafe extern "system" fn create_pipelines<const ROW: usize>(
    device: Address,
    cache: u64,
    count: u32,
    infos: Address,
    allocator: Address,
    handles: *mut u64,
) -> i32 {
    // SAFETY: as in `create`.
    unsafe {
        intercept(ROW, device, (count, infos, handles), |next| {
            let next = transmute::<Option<Function>, CreatePipelines>(next);
            next(device, cache, count, infos, allocator, handles)
        })
    }
}

/// Any driver may decline to defer the work. We always do, so that it ends within this call.
unsafe extern "system" fn create_ray_tracing<const ROW: usize>(
    device: Address,
    deferred: u64,
    cache: u64,
    count: u32,
    infos: Address,
    allocator: Address,
    handles: *mut u64,
) -> i32 {
    const OPERATION_NOT_DEFERRED: i32 = 1_000_268_003;
    // SAFETY: as in `create`.
    let result = unsafe {
        intercept(ROW, device, (count, infos, handles), |next| {
            let next = transmute::<Option<Function>, CreateRayTracing>(next);
            next(device, 0, cache, count, infos, allocator, handles)
        })
    };
    match result {
        0 if deferred != 0 => OPERATION_NOT_DEFERRED,
        _ => result,
    }
}

unsafe extern "system" fn create_shaders<const ROW: usize>(
    device: Address,
    count: u32,
    infos: Address,
    allocator: Address,
    handles: *mut u64,
) -> i32 {
    // SAFETY: as in `create`.
    unsafe {
        intercept(ROW, device, (count, infos, handles), |next| {
            let next = transmute::<Option<Function>, CreateShaders>(next);
            next(device, count, infos, allocator, handles)
        })
    }
}

unsafe extern "system" fn destroy<const ROW: usize>(
    device: Address,
    handle: u64,
    allocator: Address,
) {
    // SAFETY: as in `create`.
    unsafe {
        let hooked = hooked(device);
        // First, since another thread may get the same handle as soon as it is free.
        (hooked.device.as_ref()).inspect(|it| it.forget(HOOKS[ROW].1, handle));
        transmute::<Option<Function>, Destroy>(hooked.next[ROW])(device, handle, allocator);
    }
}
