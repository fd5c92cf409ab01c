//! Data as a list of parts.

use std::ops::Range;

use bytemuck::pod_collect_to_vec;
use serde::{Deserialize, Serialize};

use super::error::{InputsError, refuse};
use crate::pipeline::Numeric;
use crate::pipeline::inputs::pattern;

/// For all the data in a file, once it is repeated and padded.
pub const MAX_BYTES: usize = 64 << 20;
/// Data up to this size is saved as numbers, which people can read.
const SHORT_BYTES: usize = 256;

/// A stretch of data: at most one list of values, and at most one size.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object of values and their type")]
pub struct Part {
    /// For people only.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    u8: Option<Vec<u8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    i8: Option<Vec<i8>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    u16: Option<Vec<u16>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    i16: Option<Vec<i16>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    u32: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    i32: Option<Vec<i32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    u64: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    i64: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    f32: Option<Vec<f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    f64: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat_to: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pad_to: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pattern_to: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<u32>,
}

impl Part {
    /// For bytes that start at `offset` in their buffer.
    fn raw(bytes: &[u8], offset: usize) -> Self {
        let mut part = Self::default();
        let end = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        if bytes
            .iter()
            .copied()
            .eq(pattern(offset..offset + bytes.len()))
        {
            part.pattern_to = Some(bytes.len());
        } else if bytes.len() <= SHORT_BYTES && bytes.len().is_multiple_of(4) {
            part.u32 = Some(pod_collect_to_vec(bytes));
        } else {
            part.hex = (end > 0).then(|| hex::encode(&bytes[..end]));
            part.pad_to = (end < bytes.len()).then_some(bytes.len());
        }
        part
    }

    /// A float that JSON cannot hold is given by its bits.
    fn typed(bytes: &[u8], numeric: Numeric, size: usize) -> Self {
        let mut part = Self::default();
        match (numeric, size) {
            (Numeric::Signed, 1) => part.i8 = Some(pod_collect_to_vec(bytes)),
            (Numeric::Signed, 2) => part.i16 = Some(pod_collect_to_vec(bytes)),
            (Numeric::Signed, 4) => part.i32 = Some(pod_collect_to_vec(bytes)),
            (Numeric::Signed, 8) => part.i64 = Some(pod_collect_to_vec(bytes)),
            (Numeric::Float, 4) if pod_collect_to_vec(bytes).into_iter().all(f32::is_finite) => {
                part.f32 = Some(pod_collect_to_vec(bytes));
            }
            (Numeric::Float, 8) if pod_collect_to_vec(bytes).into_iter().all(f64::is_finite) => {
                part.f64 = Some(pod_collect_to_vec(bytes));
            }
            (_, 2) => part.u16 = Some(pod_collect_to_vec(bytes)),
            (_, 4) => part.u32 = Some(pod_collect_to_vec(bytes)),
            (_, 8) => part.u64 = Some(pod_collect_to_vec(bytes)),
            _ => part.u8 = Some(bytes.to_vec()),
        }
        part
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
            self.address.map(|_| vec![0; 8]),
            hex.map_err(|_| "`hex` takes two hexadecimal digits for each byte, without 0x")?,
        ];
        let mut given = lists.into_iter().flatten();
        match (given.next(), given.next()) {
            (first, None) => Ok(first.unwrap_or_default()),
            _ => Err("a part holds values of one type; give each type a part of its own".into()),
        }
    }

    /// `room` is how many bytes the file may still hold.
    fn bytes(&self, offset: usize, room: &mut usize) -> Result<Vec<u8>, String> {
        let mut bytes = self.values()?;
        let given = bytes.len();
        let size = (self.repeat_to.or(self.pad_to).or(self.pattern_to)).unwrap_or(given);
        if self.address.is_some() && (self.repeat_to.is_some() || !offset.is_multiple_of(4)) {
            return Err(
                "an address must start at a multiple of 4 bytes, and cannot be repeated".into(),
            );
        }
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
        if self.pattern_to.is_some() {
            if self.repeat_to.or(self.pad_to).is_some() {
                return Err("give `pattern_to` without another size".into());
            }
            bytes.extend(pattern(offset + given..offset + size));
        }
        bytes.resize(size, 0);
        Ok(bytes)
    }
}

/// Bytes, and the offset and the id of each address among them.
#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub addresses: Vec<(u32, u32)>,
}

pub fn joined(place: &str, parts: &[Part], room: &mut usize) -> Result<Data, InputsError> {
    let mut data = Data::default();
    for (index, part) in parts.iter().enumerate() {
        let offset = data.bytes.len();
        data.addresses
            .extend(part.address.map(|id| (offset as u32, id)));
        match part.bytes(offset, room) {
            Ok(more) => data.bytes.extend(more),
            Err(fault) => return refuse(format!("{place}[{index}]"), fault),
        }
    }
    Ok(data)
}

/// The same where no address may stand.
pub fn plain(place: &str, parts: &[Part], room: &mut usize) -> Result<Vec<u8>, InputsError> {
    let data = joined(place, parts, room)?;
    match data.addresses.is_empty() {
        true => Ok(data.bytes),
        false => refuse(place, "only buffers and push constants can hold an address"),
    }
}

/// A stretch of data that gets a part of its own.
pub struct Mark {
    pub offset: usize,
    pub name: Option<String>,
    pub kind: Marked,
}

pub enum Marked {
    Address(u32),
    /// With the bytes of each, and their count.
    Numbers(Numeric, usize, usize),
    /// All up to the next mark.
    Rest,
}

impl Marked {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Address(_) => 8,
            Self::Numbers(_, size, count) => size * count,
            Self::Rest => 0,
        }
    }
}

/// `marks` are in order. One that overlaps an earlier one, or the end, is left out.
pub fn divided(bytes: &[u8], marks: impl IntoIterator<Item = Mark>) -> Vec<Part> {
    let (mut parts, mut done, mut waiting) = (Vec::new(), 0, None);
    let gap = |range: Range<usize>, name| {
        (!range.is_empty()).then(|| Part {
            name,
            ..Part::raw(&bytes[range.clone()], range.start)
        })
    };
    for Mark { offset, name, kind } in marks {
        let end = offset + kind.bytes();
        if offset < done || end > bytes.len() {
            continue;
        }
        parts.extend(gap(done..offset, waiting.take()));
        done = end;
        let part = match kind {
            Marked::Address(id) => Part {
                address: Some(id),
                ..Part::default()
            },
            Marked::Numbers(numeric, size, _) => Part::typed(&bytes[offset..end], numeric, size),
            Marked::Rest => {
                waiting = name;
                continue;
            }
        };
        parts.push(Part { name, ..part });
    }
    parts.extend(gap(done..bytes.len(), waiting));
    parts
}
