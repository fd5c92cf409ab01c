//! [`Inputs`] as a JSON file. Every version of the format stays readable.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Binding, Inputs};

const VERSION: u64 = 1;
/// For all the data in a file, once it is repeated and padded.
const MAX_BYTES: usize = 64 << 20;
/// What every Vulkan device takes.
const MAX_GROUPS: u32 = 65_535;
const MAX_SIDE: u32 = 4096;
/// Data up to this size is saved as numbers, which people can read.
const SHORT_BYTES: usize = 256;

/// Each message is a clause about the file.
#[derive(Debug, thiserror::Error)]
pub enum InputsError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it is not UTF-8, nor UTF-16 with a byte order mark")]
    Encoding,
    #[error("it lacks \"version\": {VERSION}")]
    NoVersion,
    #[error("it has version {0}, and this spv-reduce reads only version {VERSION}")]
    Version(u64),
    #[error("{place}: {fault}")]
    Value { place: String, fault: String },
}

fn refuse<T>(place: impl Into<String>, fault: impl Into<String>) -> Result<T, InputsError> {
    Err(InputsError::Value {
        place: place.into(),
        fault: fault.into(),
    })
}

/// Read first and alone, since another version may have other fields.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Header {
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<String>,
    groups: Option<[u32; 3]>,
    size: Option<[u32; 2]>,
    #[serde(default)]
    specialisation: Vec<Constant>,
    #[serde(default)]
    push_constants: Vec<Part>,
    #[serde(default)]
    buffers: Vec<Buffer>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `id` and `data`")]
struct Constant {
    id: u32,
    data: Vec<Part>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `binding` and `data`")]
struct Buffer {
    #[serde(default)]
    set: u32,
    binding: u32,
    #[serde(default)]
    element: u32,
    data: Vec<Part>,
}

/// A stretch of data: at most one list of values, and at most one size.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object of values and their type")]
struct Part {
    #[serde(skip_serializing)]
    u8: Option<Vec<u8>>,
    #[serde(skip_serializing)]
    i8: Option<Vec<i8>>,
    #[serde(skip_serializing)]
    u16: Option<Vec<u16>>,
    #[serde(skip_serializing)]
    i16: Option<Vec<i16>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    u32: Option<Vec<u32>>,
    #[serde(skip_serializing)]
    i32: Option<Vec<i32>>,
    #[serde(skip_serializing)]
    u64: Option<Vec<u64>>,
    #[serde(skip_serializing)]
    i64: Option<Vec<i64>>,
    #[serde(skip_serializing)]
    f32: Option<Vec<f32>>,
    #[serde(skip_serializing)]
    f64: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
    #[serde(skip_serializing)]
    repeat_to: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pad_to: Option<usize>,
}

impl Part {
    fn all_of(bytes: &[u8]) -> Vec<Self> {
        let mut part = Self::default();
        let (words, rest) = bytes.as_chunks();
        if bytes.is_empty() {
            return Vec::new();
        } else if bytes.len() <= SHORT_BYTES && rest.is_empty() {
            part.u32 = Some(words.iter().copied().map(u32::from_le_bytes).collect());
        } else {
            let end = bytes
                .iter()
                .rposition(|&byte| byte != 0)
                .map_or(0, |last| last + 1);
            part.hex = Some(hex::encode(&bytes[..end]));
            part.pad_to = (end < bytes.len()).then_some(bytes.len());
        }
        vec![part]
    }

    fn values(&self) -> Result<Vec<u8>, String> {
        fn packed<T: Copy, const N: usize>(
            list: &Option<Vec<T>>,
            bytes: fn(T) -> [u8; N],
        ) -> Option<Vec<u8>> {
            Some(list.as_ref()?.iter().copied().flat_map(bytes).collect())
        }
        let unhex = |text: &String| {
            text.split_whitespace()
                .map(hex::decode)
                .collect::<Result<Vec<_>, _>>()
                .map(|runs| runs.concat())
        };
        let hex = self.hex.as_ref().map(unhex).transpose();
        let lists = [
            packed(&self.u8, u8::to_le_bytes),
            packed(&self.i8, i8::to_le_bytes),
            packed(&self.u16, u16::to_le_bytes),
            packed(&self.i16, i16::to_le_bytes),
            packed(&self.u32, u32::to_le_bytes),
            packed(&self.i32, i32::to_le_bytes),
            packed(&self.u64, u64::to_le_bytes),
            packed(&self.i64, i64::to_le_bytes),
            packed(&self.f32, f32::to_le_bytes),
            packed(&self.f64, f64::to_le_bytes),
            hex.map_err(|_| "`hex` takes two hexadecimal digits for each byte, without 0x")?,
        ];
        let mut given = lists.into_iter().flatten();
        match (given.next(), given.next()) {
            (first, None) => Ok(first.unwrap_or_default()),
            _ => Err("a part holds values of one type; give each type a part of its own".into()),
        }
    }

    /// `room` is how many bytes the file may still hold.
    fn bytes(&self, room: &mut usize) -> Result<Vec<u8>, String> {
        let mut bytes = self.values()?;
        let given = bytes.len();
        let size = self.repeat_to.or(self.pad_to).unwrap_or(given);
        if size < given {
            return Err(format!(
                "the values take {given} bytes, more than the size of {size} bytes"
            ));
        }
        *room = room
            .checked_sub(size)
            .ok_or_else(|| format!("the file's data may take {} MiB in all", MAX_BYTES >> 20))?;
        match (self.repeat_to, self.pad_to) {
            (Some(_), Some(_)) => return Err("give `repeat_to` or `pad_to`, not both".into()),
            (Some(_), None) if given == 0 => return Err("there are no values to repeat".into()),
            (Some(_), None) => bytes = bytes.repeat(size.div_ceil(given)),
            (None, _) => {}
        }
        bytes.resize(size, 0);
        Ok(bytes)
    }
}

fn joined(place: &str, parts: &[Part], room: &mut usize) -> Result<Vec<u8>, InputsError> {
    let mut bytes = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match part.bytes(room) {
            Ok(more) => bytes.extend(more),
            Err(fault) => return refuse(format!("{place}[{index}]"), fault),
        }
    }
    Ok(bytes)
}

fn within<const N: usize>(
    place: &str,
    counts: [u32; N],
    most: u32,
) -> Result<[u32; N], InputsError> {
    match counts.iter().all(|count| (1..=most).contains(count)) {
        true => Ok(counts),
        false => refuse(place, format!("each number must be from 1 to {most}")),
    }
}

impl Inputs {
    pub fn to_json(&self) -> String {
        let constant = |(&id, bytes): (_, &Vec<u8>)| Constant {
            id,
            data: Part::all_of(bytes),
        };
        let buffer = |(at, bytes): (&Binding, &Vec<u8>)| Buffer {
            set: at.set,
            binding: at.binding,
            element: at.element,
            data: Part::all_of(bytes),
        };
        let file = File {
            version: VERSION,
            entry: self.entry.clone(),
            groups: Some(self.groups),
            size: Some(self.size),
            specialisation: self.specialisation.iter().map(constant).collect(),
            push_constants: Part::all_of(&self.push_constants),
            buffers: self.buffers.iter().map(buffer).collect(),
        };
        serde_json::to_string_pretty(&file).expect("the file has no map") + "\n"
    }

    /// Takes the bytes of a file.
    pub fn from_json(bytes: &[u8]) -> Result<Self, InputsError> {
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        if is_lossy {
            return Err(InputsError::Encoding);
        }
        match serde_json::from_str::<Header>(&text)?.version {
            None => return Err(InputsError::NoVersion),
            Some(version) if version != VERSION => return Err(InputsError::Version(version)),
            Some(_) => {}
        }
        let file: File = serde_json::from_str(&text)?;
        let mut room = MAX_BYTES;

        let mut specialisation = BTreeMap::new();
        for (index, Constant { id, data }) in file.specialisation.iter().enumerate() {
            let place = format!("specialisation[{index}]");
            let bytes = joined(&format!("{place}.data"), data, &mut room)?;
            if ![1, 2, 4, 8].contains(&bytes.len()) {
                return refuse(
                    place,
                    format!("a value takes 1, 2, 4 or 8 bytes, not {}", bytes.len()),
                );
            }
            if specialisation.insert(*id, bytes).is_some() {
                return refuse(place, format!("id {id} is given twice"));
            }
        }

        let mut buffers = BTreeMap::new();
        for (index, buffer) in file.buffers.iter().enumerate() {
            let place = format!("buffers[{index}]");
            let bytes = joined(&format!("{place}.data"), &buffer.data, &mut room)?;
            let at = Binding {
                set: buffer.set,
                binding: buffer.binding,
                element: buffer.element,
            };
            if bytes.is_empty() {
                return refuse(place, "a buffer cannot be empty");
            }
            if buffers.insert(at, bytes).is_some() {
                return refuse(place, format!("{at} is given twice"));
            }
        }

        let default = Self::default();
        Ok(Self {
            entry: file.entry,
            specialisation,
            groups: within("groups", file.groups.unwrap_or(default.groups), MAX_GROUPS)?,
            size: within("size", file.size.unwrap_or(default.size), MAX_SIDE)?,
            push_constants: joined("push_constants", &file.push_constants, &mut room)?,
            buffers,
        })
    }
}
