//! The data that a shader runs on. The driver and the interpreter both take it from here.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

const PATTERN_WORDS: u32 = 16 * 1024;

/// Where a buffer is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The index in an array of descriptors, and otherwise 0.
    pub element: u32,
}

impl fmt::Display for Binding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "set {} binding {}", self.set, self.binding)?;
        match self.element {
            0 => Ok(()),
            element => write!(out, " element {element}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    /// The entry point to run. Without a name, the first.
    pub entry: Option<String>,
    /// The bytes of a value for each `SpecId`; four for a Boolean. An id that the module lacks is
    /// ignored, as a reduction may have removed it. A value of another size is an error.
    pub specialisation: BTreeMap<u32, Vec<u8>>,
    /// How many workgroups a compute shader gets.
    pub groups: [u32; 3],
    /// The width and height that a fragment shader is drawn over.
    pub size: [u32; 2],
    /// Zeros follow these.
    pub push_constants: Vec<u8>,
    pub buffers: BTreeMap<Binding, Vec<u8>>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            entry: None,
            specialisation: BTreeMap::new(),
            groups: [1; 3],
            size: [16; 2],
            push_constants: Vec::new(),
            buffers: BTreeMap::new(),
        }
    }
}

impl Inputs {
    /// What a buffer holds before the run: the user's bytes, or else the fixed pattern.
    pub fn buffer(&self, binding: Binding) -> &[u8] {
        static PATTERN: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
            let word = |count: u32| count.wrapping_mul(2_654_435_761).to_le_bytes();
            (1..=PATTERN_WORDS).flat_map(word).collect()
        });
        self.buffers.get(&binding).unwrap_or(&PATTERN)
    }
}

/// `FragCoord.z` at every pixel. `FragCoord.w` is 1, and the one triangle faces the front.
pub const DEPTH: f32 = 0.5;

/// An interpolated input of a fragment shader. `across` is the place on the target, from (0, 0) in
/// its top left corner to (1, 1).
pub fn interpolated_input(location: u32, component: u32, across: [f64; 2]) -> f64 {
    let [u, v] = across;
    f64::from(location) + [u, v, 1.0 - u, 1.0 - v][component as usize % 4]
}

/// A `Flat` input of a fragment shader, as a number of the input's type. `component` counts in
/// units of 32 bits, like the decoration.
pub fn flat_input(location: u32, component: u32) -> u32 {
    (location % 16) * 4 + component + 1
}
