//! Writes Fossilize archives. An entry is a header of 56 bytes, then JSON, then perhaps a zero byte
//! and a module's words. Nothing is compressed, so that any reader takes it and no crate is needed.

use std::collections::HashSet;

use super::structure::{Count, Type};
use super::value::{Struct, Value};

/// Three zeroes and the version follow.
pub const MAGIC: &[u8; 12] = b"\x81FOSSILIZEDB";
const VERSION: u8 = 6;

/// Fossilize's replayer turns these off unless the application's entry lists them, and then skips
/// the pipelines that need them. It takes no other structure there.
pub const LISTED_FEATURES: [&str; 12] = [
    "VkPhysicalDeviceRobustness2FeaturesEXT",
    "VkPhysicalDeviceImageRobustnessFeatures",
    "VkPhysicalDevicePipelineRobustnessFeaturesEXT",
    "VkPhysicalDeviceMeshShaderFeaturesEXT",
    "VkPhysicalDeviceMeshShaderFeaturesNV",
    "VkPhysicalDeviceFragmentShadingRateFeaturesKHR",
    "VkPhysicalDeviceFragmentShadingRateEnumsFeaturesNV",
    "VkPhysicalDeviceDescriptorBufferFeaturesEXT",
    "VkPhysicalDeviceShaderObjectFeaturesEXT",
    "VkPhysicalDevicePrimitivesGeneratedQueryFeaturesEXT",
    "VkPhysicalDeviceImage2DViewOf3DFeaturesEXT",
    "VkPhysicalDeviceMaintenance8FeaturesKHR",
];

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub number: u8,
    /// Of the JSON object that maps hashes to create infos.
    pub key: &'static str,
    pub structure: &'static str,
    pub handle: &'static str,
}

impl Tag {
    pub const APPLICATION: u8 = 0;

    #[rustfmt::skip]
    pub const OBJECTS: [Tag; 9] = [
        Tag::new(1, "samplers", "VkSamplerCreateInfo", "VkSampler"),
        Tag::new(2, "setLayouts", "VkDescriptorSetLayoutCreateInfo", "VkDescriptorSetLayout"),
        Tag::new(3, "pipelineLayouts", "VkPipelineLayoutCreateInfo", "VkPipelineLayout"),
        Tag::new(4, "shaderModules", "VkShaderModuleCreateInfo", "VkShaderModule"),
        Tag::new(5, "renderPasses", "VkRenderPassCreateInfo", "VkRenderPass"),
        Tag::new(5, "renderPasses2", "VkRenderPassCreateInfo2", "VkRenderPass"),
        Tag::new(6, "graphicsPipelines", "VkGraphicsPipelineCreateInfo", "VkPipeline"),
        Tag::new(7, "computePipelines", "VkComputePipelineCreateInfo", "VkPipeline"),
        Tag::new(9, "raytracingPipelines", "VkRayTracingPipelineCreateInfoKHR", "VkPipeline"),
    ];

    const fn new(
        number: u8,
        key: &'static str,
        structure: &'static str,
        handle: &'static str,
    ) -> Self {
        Tag {
            number,
            key,
            structure,
            handle,
        }
    }

    /// `None` unless it is the create info of an object.
    pub fn of(info: &Struct) -> Option<Tag> {
        Self::OBJECTS.into_iter().find(|tag| info.is(tag.structure))
    }
}

pub struct ArchiveWriter {
    bytes: Vec<u8>,
    written: HashSet<(u8, u64)>,
    /// The entry that pipelines name as theirs. A capture has one for each way to open a device.
    application: Option<u64>,
}

impl Default for ArchiveWriter {
    fn default() -> Self {
        Self::new()
    }
}

impl ArchiveWriter {
    pub fn new() -> Self {
        ArchiveWriter {
            bytes: [&MAGIC[..], &[0, 0, 0, VERSION]].concat(),
            written: HashSet::new(),
            application: None,
        }
    }

    /// The bytes since the last call, to append to the file.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// For the pipelines that follow. Gives its hash. Fossilize passes over the key `enabled`.
    pub fn application(
        &mut self,
        application: &Struct,
        features: &Struct,
        enabled: Option<&[String]>,
    ) -> u64 {
        let (application, features) = (self.structure(application), self.structure(features));
        let mut json =
            format!(r#""applicationInfo":{application},"physicalDeviceFeatures":{features}"#);
        if let Some(names) = enabled {
            let names = Vec::from_iter(names.iter().map(|name| quoted(name))).join(",");
            json += &format!(r#","enabled":[{names}]"#);
        }
        let hash = hash_of_text(&json);
        self.entry(Tag::APPLICATION, hash, &json, &[]);
        self.application = enabled.map(|_| hash);
        hash
    }

    /// Adds an object, after those that it refers to, unless it is there. Gives its hash.
    pub fn object(&mut self, info: &Struct) -> u64 {
        let tag = Tag::of(info).expect("the create info of an object");
        let owner = (self.application.filter(|_| tag.handle == "VkPipeline"))
            .map_or(String::new(), |it| format!(r#""application":"{it:016x}","#));
        let mut binary = Vec::new();
        let (json, hash) = if let Value::Code(words) = info.get("code") {
            let (flags, size) = (info.number("flags"), info.number("codeSize"));
            let hash = hash_of(words.iter().copied().chain([flags]));
            if self.written.contains(&(tag.number, hash)) {
                return hash;
            }
            words.iter().for_each(|&word| varint(word, &mut binary));
            let json = format!(
                r#"{{"flags":{flags},"codeSize":{size},"varintOffset":0,"varintSize":{}}}"#,
                binary.len()
            );
            (json, hash)
        } else {
            let json = self.structure(info);
            let hash = hash_of_text(&format!("{owner}{json}"));
            (json, hash)
        };
        let json = format!(r#"{owner}"{}":{{"{hash:016x}":{json}}}"#, tag.key);
        self.entry(tag.number, hash, &json, &binary);
        hash
    }

    fn entry(&mut self, tag: u8, hash: u64, json: &str, binary: &[u8]) {
        const PLAIN: u32 = 1;
        const NO_CHECKSUM: u32 = 0;
        if !self.written.insert((tag, hash)) {
            return;
        }
        let mut payload = format!(r#"{{"version":{VERSION},{json}}}"#).into_bytes();
        let tail = [&[0][..binary.len().min(1)], binary].concat();
        // An archive of whole words can stand wherever a module can.
        let length = (payload.len() + tail.len()).next_multiple_of(4);
        payload.resize(length - tail.len(), b' ');
        self.bytes.extend(format!("{tag:024x}{hash:016x}").bytes());
        let header = [length as u32, PLAIN, NO_CHECKSUM, length as u32];
        (self.bytes).extend(header.into_iter().flat_map(u32::to_le_bytes));
        self.bytes.extend(payload.into_iter().chain(tail));
    }

    fn structure(&mut self, info: &Struct) -> String {
        let mut fields = Vec::new();
        for (member, value) in info.members() {
            let json = match (value, member.ty, member.count) {
                (Value::Null, Type::Bytes, _) => r#""""#.to_owned(),
                (Value::Null, Type::Handle(_), Count::One) => self.value(value, member.ty),
                (Value::Null, ..) => continue,
                _ => self.value(value, member.ty),
            };
            fields.push(format!(r#""{}":{json}"#, member.key));
        }
        format!("{{{}}}", fields.join(","))
    }

    fn value(&mut self, value: &Value, ty: Type) -> String {
        match (value, ty) {
            (Value::List(items), _) => {
                let items: Vec<_> = items.iter().map(|item| self.value(item, ty)).collect();
                format!("[{}]", items.join(","))
            }
            (Value::Struct(info), Type::Handle(_)) => format!(r#""{:016x}""#, self.object(info)),
            (_, Type::Handle(_)) => format!(r#""{:016x}""#, 0),
            // Fossilize stores this structure as its list alone.
            (Value::Struct(list), Type::Struct("VkMutableDescriptorTypeListEXT")) => {
                let types = list.get("descriptorTypes").items().to_vec();
                self.value(&Value::List(types), Type::Unsigned(4))
            }
            (Value::Struct(info), _) => self.structure(info),
            (Value::Text(text), _) => quoted(text),
            (Value::Bytes(bytes), _) => quoted(&base64(bytes)),
            (_, Type::Signed) => (value.bits() as i32).to_string(),
            (_, Type::Float) => match f32::from_bits(value.bits() as u32) {
                // JSON has neither NaN nor infinity.
                float if float.is_nan() => "0.0".to_owned(),
                float => format!("{:?}", float.clamp(f32::MIN, f32::MAX)),
            },
            _ => value.bits().to_string(),
        }
    }
}

/// Fossilize's hash of a module, which serves us for other objects too.
fn hash_of(words: impl Iterator<Item = u32>) -> u64 {
    words.fold(0xcbf2_9ce4_8422_2325, |hash: u64, word| {
        hash.wrapping_mul(0x100_0000_01b3) ^ u64::from(word)
    })
}

fn hash_of_text(text: &str) -> u64 {
    hash_of(text.bytes().map(u32::from))
}

fn varint(mut word: u32, bytes: &mut Vec<u8>) {
    while word >= 0x80 {
        bytes.push(word as u8 | 0x80);
        word >>= 7;
    }
    bytes.push(word as u8);
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | ..' ' => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = bytes.chunks(3).flat_map(|chunk| {
        let byte = |index| usize::from(chunk.get(index).copied().unwrap_or(0));
        let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
        (0..4).map(move |index| match index <= chunk.len() {
            true => char::from(DIGITS[bits >> (18 - 6 * index) & 63]),
            false => '=',
        })
    });
    digits.collect()
}
