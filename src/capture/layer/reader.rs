//! From the program's memory to described structures.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use crate::description::{Count, Member, Struct, Structure, Type, Value, scalar_at};
use crate::recorder;

pub type Address = *const c_void;

/// The start of every structure in a chain.
#[repr(C)]
pub struct Link {
    pub tag: u32,
    pub next: *const Link,
}

/// # Safety
/// `first` must be null or start a chain, which must outlive the iterator.
pub unsafe fn chain(first: Address) -> impl Iterator<Item = (u32, Address)> {
    let mut next = first.cast::<Link>();
    std::iter::from_fn(move || {
        let address = next.cast();
        // SAFETY: the caller's promise.
        let link = unsafe { next.as_ref() }?;
        next = link.next;
        Some((link.tag, address))
    })
}

/// These ask for feedback, or speak to other layers.
const WITHOUT_EFFECT: [&str; 6] = [
    "VkPipelineCreationFeedbackCreateInfo",
    "VkRenderPassCreationFeedbackCreateInfoEXT",
    "VkRenderPassSubpassFeedbackCreateInfoEXT",
    "VkShaderModuleValidationCacheCreateInfoEXT",
    "VkDebugUtilsObjectNameInfoEXT",
    "VkValidationFeaturesEXT",
];

/// Why an object cannot be recorded.
pub type Unrecordable = String;

pub struct Reader<'a> {
    /// The create info for a type of handle and its value.
    pub objects: &'a dyn Fn(&'static str, u64) -> Option<Struct>,
    /// The keys of members, and the names of chained structures, that may hold anything.
    pub ignored: Vec<&'static str>,
}

impl Reader<'_> {
    /// # Safety
    /// `address` must point to a structure of this kind that is valid but for what is ignored.
    pub unsafe fn read(&self, name: &str, address: Address) -> Result<Struct, Unrecordable> {
        // SAFETY: the caller's promise.
        unsafe { self.structure(Structure::named(name), address, false) }
    }

    /// A chain is described as one list, so a link has no chain of its own.
    unsafe fn structure(
        &self,
        kind: &'static Structure,
        address: Address,
        is_link: bool,
    ) -> Result<Struct, Unrecordable> {
        let mut info = Struct::new(kind.name);
        for member in kind.members() {
            let key = &*member.key;
            if self.ignored.contains(&key) || is_ignored(&info, key) {
                // Other counters still say something, such as how many viewports are dynamic.
                if matches!(key, "stages" | "colorAttachmentFormats") {
                    info.set(key, Value::List(Vec::new()));
                }
            } else if key != "sType" && !(is_link && member.ty == Type::Chain) {
                // SAFETY: the member lies within the structure, and is not ignored.
                let value = unsafe { self.member(&info, member, address.byte_add(member.offset)) };
                info.set(key, value?);
            }
        }
        match kind.name {
            "VkPipelineShaderStageCreateInfo" => with_module(info),
            _ => Ok(info),
        }
    }

    /// `owner` has the members before this one, among which is its counter.
    unsafe fn member(
        &self,
        owner: &Struct,
        member: &Member,
        address: Address,
    ) -> Result<Value, Unrecordable> {
        // SAFETY: a valid structure's pointers are null, or lead to as much as its counters say.
        unsafe {
            let list = |first: Address, length: usize| {
                let item = |index| self.item(member.ty, first.byte_add(index * member.ty.size()));
                (0..length)
                    .map(item)
                    .collect::<Result<_, _>>()
                    .map(Value::List)
            };
            let target = || address.cast::<Address>().read();
            let length = match member.count {
                Count::One => return self.item(member.ty, address),
                Count::Array(length) => return list(address, length),
                Count::Optional if target().is_null() => return Ok(Value::Null),
                Count::Optional => return self.item(member.ty, target()),
                Count::List(Some(counter)) => owner.get(counter).bits() as usize,
                // The sample mask has a bit for each sample.
                Count::List(None) => 1 + usize::from(owner.number("rasterizationSamples") == 64),
            };
            match member.ty {
                Type::Bytes | Type::Code if length == 0 => Ok(Value::Null),
                _ if length > 0 && target().is_null() => Ok(Value::Null),
                Type::Bytes => Ok(Value::Bytes(
                    slice::from_raw_parts(target().cast(), length).to_vec(),
                )),
                // Programs do pass arrays of bytes that are not aligned.
                Type::Code => {
                    let words = slice::from_raw_parts(target().cast::<[u8; 4]>(), length / 4);
                    Ok(Value::Code(
                        words.iter().copied().map(u32::from_ne_bytes).collect(),
                    ))
                }
                _ => list(target(), length),
            }
        }
    }

    unsafe fn item(&self, ty: Type, address: Address) -> Result<Value, Unrecordable> {
        // SAFETY: there is a valid value of this type.
        unsafe {
            Ok(match ty {
                Type::Struct(name) => self.read(name, address)?.into(),
                Type::Text => text(address.cast::<*const c_char>().read())
                    .as_deref()
                    .into(),
                Type::Chain => self.links(address.cast::<Address>().read())?,
                Type::Handle(name) => match scalar_at(address, ty) {
                    0 => Value::Null,
                    handle => ((self.objects)(name, handle).map(Value::from))
                        .ok_or_else(|| format!("it uses a {name} that was not recorded"))?,
                },
                _ => scalar_at(address, ty).into(),
            })
        }
    }

    unsafe fn links(&self, first: Address) -> Result<Value, Unrecordable> {
        let mut links = Vec::new();
        // SAFETY: it is a valid structure's chain.
        for (tag, address) in unsafe { chain(first) } {
            match Structure::tagged(tag.into()) {
                Some(kind) if WITHOUT_EFFECT.contains(&kind.name) => {}
                Some(kind) if self.ignored.contains(&kind.name) => {}
                Some(kind) if kind.members().is_empty() => recorder::unknown(kind.name.into()),
                // SAFETY: its tag says what it is.
                Some(kind) => links.push(unsafe { self.structure(kind, address, true) }?),
                None => recorder::unknown(format!("sType {tag}")),
            }
        }
        Ok(as_chain(links))
    }
}

/// What Vulkan ignores by the members before it, and what means nothing in another process.
fn is_ignored(owner: &Struct, key: &str) -> bool {
    const COMBINED_IMAGE_SAMPLER: u32 = 1;
    const USER_DEFINED_RANGE: u32 = 1;
    const SPIRV: u32 = 1;
    match key {
        "basePipelineHandle" | "shaderGroupCaptureReplayHandle" => true,
        "immutableSamplers" => owner.number("descriptorType") > COMBINED_IMAGE_SAMPLER,
        "resolveAttachments" => owner.number("colorAttachmentCount") == 0,
        "sampleLocationsInfo" => owner.number("sampleLocationsEnable") == 0,
        "depthClampRange" => owner.number("depthClampMode") != USER_DEFINED_RANGE,
        "code" => owner.is("VkShaderCreateInfoEXT") && owner.number("codeType") != SPIRV,
        _ => false,
    }
}

/// An archive has a module that is given inline as an ordinary one.
fn with_module(stage: Struct) -> Result<Struct, Unrecordable> {
    let (inline, others): (Vec<_>, _) =
        (stage.children("pNext").cloned()).partition(|it| it.is("VkShaderModuleCreateInfo"));
    let module = stage.child("module").or(inline.first()).cloned();
    let module = module.ok_or("a stage has no module, but only an identifier")?;
    Ok(stage.with("module", module).with("pNext", as_chain(others)))
}

pub fn as_chain(links: Vec<Struct>) -> Value {
    Some(links).filter(|it| !it.is_empty()).into()
}

/// # Safety
/// `start` must be null or a C string.
pub unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| {
        unsafe { CStr::from_ptr(start) }
            .to_string_lossy()
            .into_owned()
    })
}
