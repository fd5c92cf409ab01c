//! From an archive's JSON to create infos. Whatever is not understood is refused by name.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::entries::{Entries, Entry, damaged};
use super::{ArchiveError, ObjectHash};
use crate::pipeline::description::{Count, Member, Pipeline, Struct, Structure, Tag, Type, Value};

/// Parsed, JSON takes many times its size.
const MAX_JSON_BYTES: usize = 8 << 20;
/// These bound a pipeline whose libraries refer to each other in a circle, or many times over.
const MAX_NESTING: usize = 16;
const MAX_STRUCTURES: usize = 1 << 18;
const MAX_PIPELINE_BYTES: usize = 256 << 20;

pub struct Decoder<'a> {
    entries: &'a mut Entries,
    /// Each with the number of structures in it.
    objects: FxHashMap<(&'static str, ObjectHash), (Struct, usize)>,
    /// The positions of the entries that are being decoded, outermost first.
    open: Vec<u64>,
    structures: usize,
    bytes: usize,
    /// The application that the outermost entry names as its own.
    owner: Option<ObjectHash>,
}

impl<'a> Decoder<'a> {
    pub fn new(entries: &'a mut Entries) -> Self {
        Decoder {
            entries,
            objects: FxHashMap::default(),
            open: Vec::new(),
            structures: 0,
            bytes: 0,
            owner: None,
        }
    }

    /// `info`, just decoded, with this application, or else its own, or else the first.
    pub fn with_application(
        &mut self,
        info: Struct,
        hash: Option<ObjectHash>,
    ) -> Result<Pipeline, ArchiveError> {
        let entry = self.entries.application(hash.or(self.owner))?;
        let json = entry.as_ref().map(|it| self.enter(it)).transpose()?;
        let json = json.map_or(Json::Null, |(json, _)| json);
        let mut part = |key, name| match json.get(key) {
            Some(json) => self.structure(json, name),
            None => Ok(Struct::new(name)),
        };
        let application = part("applicationInfo", "VkApplicationInfo")?;
        let features = part("physicalDeviceFeatures", "VkPhysicalDeviceFeatures2")?;
        let enabled: Option<Vec<String>> =
            serde_json::from_value(json["enabled"].clone()).map_err(|cause| self.damaged(cause))?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !enabled.iter().flatten().all(|it| it.chars().all(is_plain)) {
            return Err(self.damaged("it enables something that is no name"));
        }
        Ok(Pipeline {
            application,
            features,
            enabled: enabled.map(Into::into),
            info,
        })
    }

    pub fn object(
        &mut self,
        handle: &'static str,
        hash: ObjectHash,
    ) -> Result<Struct, ArchiveError> {
        if let Some((known, size)) = self.objects.get(&(handle, hash)).cloned() {
            return self.spend(size).map(|()| known);
        }
        let (entry, before) = (self.entries.object(handle, hash)?, self.structures);
        let (json, binary) = self.enter(&entry)?;
        if self.open.len() == 1 {
            self.owner = json["application"].as_str().and_then(|it| it.parse().ok());
        }
        let mut tags = Tag::OBJECTS.into_iter().filter(|tag| tag.handle == handle);
        let (tag, json) = tags
            .find_map(|tag| {
                let mut all = json.get(tag.key)?.as_object()?.iter();
                Some((tag, all.find(|(key, _)| key.parse() == Ok(hash))?.1))
            })
            .ok_or_else(|| self.damaged(format!("it does not hold the {handle} {hash}")))?;
        let info = match handle {
            "VkShaderModule" => module(json, binary).ok_or_else(|| self.damaged("bad code"))?,
            "VkPipeline" => without_hints(self.structure(json, tag.structure)?),
            _ => self.structure(json, tag.structure)?,
        };
        self.open.pop();
        let size = self.structures - before;
        self.objects.insert((handle, hash), (info.clone(), size));
        Ok(info)
    }

    /// The entry's JSON and its binary part.
    fn enter<'e>(&mut self, entry: &'e Entry) -> Result<(Json, &'e [u8]), ArchiveError> {
        self.open.push(entry.at);
        self.bytes += entry.payload.len();
        self.spend(1)?;
        let mut parts = entry.payload.splitn(2, |&byte| byte == 0);
        let text = parts.next().unwrap_or_default();
        if text.len() > MAX_JSON_BYTES {
            let limit = MAX_JSON_BYTES >> 20;
            return Err(self.damaged(format!("it has more than {limit} MiB of JSON")));
        }
        // An application's name may be in any encoding.
        let json = serde_json::from_str(&String::from_utf8_lossy(text));
        let json = json.map_err(|cause| self.damaged(cause))?;
        Ok((json, parts.next().unwrap_or_default()))
    }

    fn spend(&mut self, structures: usize) -> Result<(), ArchiveError> {
        self.structures += structures;
        let is_within = self.open.len() <= MAX_NESTING
            && self.structures <= MAX_STRUCTURES
            && self.bytes <= MAX_PIPELINE_BYTES;
        (is_within.then_some(()))
            .ok_or_else(|| self.damaged("its pipeline is too large, or includes itself"))
    }

    fn damaged(&self, cause: impl ToString) -> ArchiveError {
        damaged(self.open.last().copied().unwrap_or(0), cause)
    }

    fn structure(&mut self, json: &Json, name: &str) -> Result<Struct, ArchiveError> {
        self.spend(1)?;
        let mut info = Struct::new(name);
        let fields = match json {
            Json::Object(fields) => fields,
            // Fossilize stores this structure as its list alone.
            Json::Array(_) if name == "VkMutableDescriptorTypeListEXT" => {
                return self.structure(&serde_json::json!({ "descriptorTypes": json }), name);
            }
            _ => return Err(self.damaged(format!("a {name} is no object"))),
        };
        if let Some(key) = fields.keys().find(|key| info.kind.position(key).is_none()) {
            let cause = format!("{name} has the unknown member {key:?}");
            return Err(ArchiveError::Unhandled(cause));
        }
        let members = info.kind.members();
        for member in members {
            let is_hint = matches!(&*member.key, "sType" | "basePipelineHandle");
            if let Some(json) = fields.get(&member.key).filter(|_| !is_hint) {
                info.set(&member.key, self.member(json, member)?);
            }
        }
        // A driver would read past the end of a list that is shorter than its counter says.
        for (member, value) in info.members() {
            if let (Count::List(Some(counter)), Some(length)) = (member.count, value.length()) {
                let stated = fields.get(counter).and_then(Json::as_u64);
                let counts = [info.get(counter).bits(), stated.unwrap_or(length as u64)];
                if counts != [length as u64; 2] {
                    return Err(self.damaged(format!("{counter} does not fit {}", member.key)));
                }
            }
        }
        Ok(info)
    }

    fn member(&mut self, json: &Json, member: &Member) -> Result<Value, ArchiveError> {
        let length = match (member.ty, member.count) {
            (Type::Chain, _) => None,
            (Type::Bytes, _) | (_, Count::One | Count::Optional) => return self.item(json, member),
            (_, Count::Array(length)) => Some(length),
            (_, Count::List(_)) => None,
        };
        let items = (json.as_array())
            .filter(|items| length.is_none_or(|length| items.len() == length))
            .ok_or_else(|| self.misfit(member))?;
        let items = items.iter().map(|item| self.item(item, member));
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn item(&mut self, json: &Json, member: &Member) -> Result<Value, ArchiveError> {
        let value = match member.ty {
            Type::Unsigned(bytes) | Type::Named(_, bytes) => {
                let number = json.as_u64();
                (number.filter(|number| u128::from(*number) >> (8 * bytes) == 0)).map(Value::from)
            }
            Type::Signed => (json.as_i64().and_then(|it| i32::try_from(it).ok())).map(Value::from),
            Type::Float => (json
                .as_f64()
                .map(|it| it as f32)
                .filter(|it| it.is_finite()))
            .map(Value::from),
            Type::Text => (json.as_str().filter(|it| !it.contains('\0'))).map(Value::from),
            Type::Bytes | Type::Code => base64(json).map(Value::Bytes),
            Type::Struct(name) => Some(self.structure(json, name)?.into()),
            Type::Handle(handle) => match json.as_str().and_then(|text| text.parse().ok()) {
                Some(ObjectHash(0)) => Some(Value::Null),
                Some(hash) => Some(self.object(handle, hash)?.into()),
                None => None,
            },
            Type::Chain => match json["sType"]
                .as_u64()
                .filter(|_| json.get("pNext").is_none())
            {
                Some(tag) => Some(self.structure(json, chained(tag)?)?.into()),
                None => None,
            },
        };
        value.ok_or_else(|| self.misfit(member))
    }

    fn misfit(&self, member: &Member) -> ArchiveError {
        self.damaged(format!("{} has a value of the wrong kind", member.key))
    }
}

/// The name of a structure in a `pNext` chain.
fn chained(tag: u64) -> Result<&'static str, ArchiveError> {
    let is_object = |name| Tag::OBJECTS.iter().any(|tag| tag.structure == name);
    let name = match Structure::tagged(tag) {
        Some(it) if !it.members().is_empty() && !is_object(it.name) => return Ok(it.name),
        Some(it) => it.name.to_owned(),
        None => format!("the structure with sType {tag}"),
    };
    Err(ArchiveError::Unhandled(format!("we cannot rebuild {name}")))
}

/// Takes away what says nothing about the code: a parent to derive from, which is only a hint, and
/// the flags that ask for statistics or forbid compiling.
fn without_hints(info: Struct) -> Struct {
    const DERIVATIVE: u64 = 0x4;
    const CAPTURE: u64 = 0x40 | 0x80 | 1 << 31;
    const NO_COMPILING: u64 = 0x100 | 0x200;
    let cleared = |info: &Struct| {
        let flags = info.get("flags").bits() & !(DERIVATIVE | CAPTURE | NO_COMPILING);
        info.clone().with("flags", flags)
    };
    let chain =
        info.children("pNext").map(
            |link| match link.is("VkPipelineCreateFlags2CreateInfoKHR") {
                true => cleared(link),
                false => link.clone(),
            },
        );
    let chain = Some(Vec::from_iter(chain)).filter(|links| !links.is_empty());
    (cleared(&info).with("pNext", chain)).with("basePipelineIndex", -1)
}

fn base64(json: &Json) -> Option<Vec<u8>> {
    BASE64.decode(json.as_str()?).ok()
}

fn module(json: &Json, binary: &[u8]) -> Option<Struct> {
    let number = |key| usize::try_from(json.get(key)?.as_u64()?).ok();
    let words: Vec<u32> = match (number("varintOffset"), number("varintSize")) {
        (Some(start), Some(length)) => {
            let numbers = binary.get(start..)?.get(..length)?;
            (numbers.split_inclusive(|byte| byte & 0x80 == 0).map(varint)).collect::<Option<_>>()?
        }
        _ => {
            let bytes = base64(json.get("code")?)?;
            (bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)).collect()
        }
    };
    let info = Struct::new("VkShaderModuleCreateInfo")
        .with("flags", u32::try_from(number("flags")?).ok()?)
        .with("code", Value::Code(words.into()));
    (info.get("code").length() == number("codeSize")).then_some(info)
}

fn varint(bytes: &[u8]) -> Option<u32> {
    let is_whole = bytes.len() <= 5 && bytes.last()? & 0x80 == 0;
    let number = (bytes.iter()).rfold(0, |high: u64, low| high << 7 | u64::from(low & 0x7f));
    u32::try_from(number).ok().filter(|_| is_whole)
}
