//! Takes the layer's place in the loader's chains, for each instance and each device.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::ptr::null;
use std::sync::{Arc, Mutex};

use crate::description::{Pipeline, Struct};
use crate::device::Device;
use crate::features;
use crate::hooks::{self, Function, Lookup, device_lookup, dispatch_key};
use crate::journal::DeviceName;
use crate::reader::{Address, Link, Reader, chain, text};
use crate::recorder::{guarded, locked};

const INITIALIZATION_FAILED: i32 = -3;

type CreateInstance = unsafe extern "system" fn(&InstanceInfo, Address, *mut Address) -> i32;
type CreateDevice = unsafe extern "system" fn(Address, &DeviceInfo, Address, *mut Address) -> i32;
type GetProperties = unsafe extern "system" fn(Address, *mut Properties);

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Negotiation {
    link: Link,
    version: u32,
    instance_lookup: Option<Lookup>,
    device_lookup: Option<Lookup>,
    physical_device_lookup: Option<Lookup>,
}

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    link: Link,
    function: u32,
    layers: *const NextLayer,
}

/// `VkLayerDeviceLink`, and the start of `VkLayerInstanceLink`.
#[repr(C)]
#[derive(Clone, Copy)]
struct NextLayer {
    rest: *const NextLayer,
    instance_lookup: Lookup,
    device_lookup: Option<Lookup>,
}

#[repr(C)]
struct InstanceInfo {
    link: Link,
    flags: u32,
    application: Address,
    layers: Names,
    extensions: Names,
}

#[repr(C)]
struct DeviceInfo {
    link: Link,
    flags: u32,
    queue_count: u32,
    queues: Address,
    layers: Names,
    extensions: Names,
    features: *const u32,
}

#[repr(C)]
struct Names(u32, *const *const c_char);

/// `VkPhysicalDeviceProperties`, which has 824 bytes.
#[repr(C)]
struct Properties {
    api_version: u32,
    numbers: [u32; 4],
    name: [c_char; 256],
    rest: [u64; 80],
}

struct Instance {
    handle: usize,
    lookup: Lookup,
    /// Its `VkApplicationInfo` and extensions, unless the recording had stopped.
    described: Option<(Struct, Vec<String>)>,
}

static INSTANCES: Mutex<BTreeMap<usize, Arc<Instance>>> = Mutex::new(BTreeMap::new());

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
extern "system" fn negotiate(negotiation: &mut Negotiation) -> i32 {
    if negotiation.version < 2 {
        return INITIALIZATION_FAILED;
    }
    negotiation.version = 2;
    negotiation.instance_lookup = Some(instance_lookup);
    negotiation.device_lookup = Some(device_lookup);
    negotiation.physical_device_lookup = None;
    0
}

unsafe extern "system" fn instance_lookup(
    handle: Address,
    name: *const c_char,
) -> Option<Function> {
    // SAFETY: the arguments are those of `vkGetInstanceProcAddr`.
    unsafe {
        Some(match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" => transmute::<Lookup, Function>(instance_lookup),
            b"vkGetDeviceProcAddr" => transmute::<Lookup, Function>(device_lookup),
            b"vkCreateInstance" => transmute::<CreateInstance, Function>(create_instance),
            b"vkCreateDevice" => transmute::<CreateDevice, Function>(create_device),
            _ => (instance(handle)?.lookup)(handle, name)?,
        })
    }
}

/// For an instance, or one of its physical devices.
unsafe fn instance(handle: Address) -> Option<Arc<Instance>> {
    // SAFETY: both are dispatchable.
    let key = (!handle.is_null()).then(|| unsafe { dispatch_key(handle) })?;
    locked(&INSTANCES).get(&key).cloned()
}

/// Takes the next layer off the loader's list in a create info.
unsafe fn next_layer(link: &Link, tag: u32) -> Option<NextLayer> {
    const LINK_INFO: u32 = 0;
    // SAFETY: the loader has put these structures in the chain for layers to change.
    unsafe {
        let info = (chain(link.next.cast()).filter(|it| it.0 == tag))
            .map(|it| it.1.cast::<LoaderInfo>().cast_mut())
            .find(|&info| (*info).function == LINK_INFO)?;
        let next = *(*info).layers.as_ref()?;
        (*info).layers = next.rest;
        Some(next)
    }
}

unsafe extern "system" fn create_instance(
    info: &InstanceInfo,
    allocator: Address,
    handle: *mut Address,
) -> i32 {
    const LOADER_INSTANCE_INFO: u32 = 47;
    // SAFETY: the arguments are those of `vkCreateInstance`.
    let create = || unsafe {
        let lookup = next_layer(&info.link, LOADER_INSTANCE_INFO)?.instance_lookup;
        let next = lookup(null(), c"vkCreateInstance".as_ptr())?;
        let result = transmute::<Function, CreateInstance>(next)(info, allocator, handle);
        if result == 0 {
            let instance = Instance {
                handle: (*handle).expose_provenance(),
                lookup,
                described: guarded(|| (application(info.application), info.extensions.read())),
            };
            locked(&INSTANCES).insert(dispatch_key(*handle), Arc::new(instance));
        }
        Some(result)
    };
    create().unwrap_or(INITIALIZATION_FAILED)
}

unsafe extern "system" fn create_device(
    physical: Address,
    info: &DeviceInfo,
    allocator: Address,
    handle: *mut Address,
) -> i32 {
    const LOADER_DEVICE_INFO: u32 = 48;
    // SAFETY: the arguments are those of `vkCreateDevice`.
    let create = || unsafe {
        let (instance, layer) = (
            instance(physical)?,
            next_layer(&info.link, LOADER_DEVICE_INFO)?,
        );
        let own = std::ptr::with_exposed_provenance(instance.handle);
        let next = (layer.instance_lookup)(own, c"vkCreateDevice".as_ptr())?;
        let result = transmute::<Function, CreateDevice>(next)(physical, info, allocator, handle);
        if result == 0 {
            let device = guarded(|| describe(&instance, physical, info)).flatten();
            hooks::attach(*handle, layer.device_lookup?, device);
        }
        Some(result)
    };
    create().unwrap_or(INITIALIZATION_FAILED)
}

unsafe fn application(address: Address) -> Struct {
    const NAME: &str = "VkApplicationInfo";
    let reader = Reader {
        objects: &|_, _| None,
        ignored: vec!["pNext"],
    };
    // SAFETY: it is null, or such a structure.
    let given = (!address.is_null()).then(|| unsafe { reader.read(NAME, address) }.ok());
    given.flatten().unwrap_or_else(|| Struct::new(NAME))
}

unsafe fn describe(instance: &Instance, physical: Address, info: &DeviceInfo) -> Option<Device> {
    let (application, mut enabled) = instance.described.clone()?;
    // SAFETY: the create info is valid, and the properties are plain numbers with room to spare.
    let (version, name) = unsafe {
        enabled.extend(info.extensions.read());
        enabled.extend(features::enabled(info.link.next.cast(), info.features));
        let own = std::ptr::with_exposed_provenance(instance.handle);
        let get = (instance.lookup)(own, c"vkGetPhysicalDeviceProperties".as_ptr())?;
        let mut properties: Properties = std::mem::zeroed();
        transmute::<Function, GetProperties>(get)(physical, &mut properties);
        (properties.api_version, text(properties.name.as_ptr())?)
    };
    let vulkan = format!(
        "{}.{}.{}",
        version >> 22 & 0x7f,
        version >> 12 & 0x3ff,
        version & 0xfff
    );
    enabled.sort();
    enabled.dedup();
    let template = Pipeline {
        application,
        features: features::take_listed(&mut enabled),
        enabled: Some(enabled.into()),
        info: Struct::new("VkComputePipelineCreateInfo"),
    };
    Some(Device::new(DeviceName { name, vulkan }, template))
}

impl Names {
    unsafe fn read(&self) -> Vec<String> {
        // SAFETY: there are as many strings.
        Vec::from_iter((0..self.0 as usize).filter_map(|it| unsafe { text(*self.1.add(it)) }))
    }
}
