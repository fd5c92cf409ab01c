//! What a run leaves behind, on the driver or in the interpreter.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Numeric, Resource};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    /// Every buffer and image that the entry point could write to, whole. Texels are decoded.
    pub buffers: BTreeMap<Resource, Vec<u8>>,
    /// A fragment shader's colour outputs, by location.
    pub pictures: BTreeMap<u32, Picture>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Picture {
    pub size: [u32; 2],
    pub numeric: Numeric,
    /// Row by row from the top, 32 bits for each component. A discarded pixel is zero, and so is a
    /// component that the shader does not declare.
    pub pixels: Vec<[u32; 4]>,
}

impl Results {
    /// For the way from the driver's process to its parent. The format is no promise.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("results are plain data")
    }

    /// `None` unless the bytes are all that `to_bytes` gave, and no more.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (results, rest) = postcard::take_from_bytes::<Self>(bytes).ok()?;
        let is_whole = |Picture { size, pixels, .. }: &Picture| {
            !pixels.is_empty() && pixels.len() as u64 == u64::from(size[0]) * u64::from(size[1])
        };
        (rest.is_empty() && results.pictures.values().all(is_whole)).then_some(results)
    }
}
