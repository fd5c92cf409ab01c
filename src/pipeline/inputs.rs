//! The data that a shader runs on. The driver and the interpreter both take it from here.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Image, Sampler, Subgroups};

/// The length that an unsized array of descriptors gets.
pub const RUNTIME_ARRAY_LENGTH: u32 = 16;
const SUBGROUP_SIZE: u32 = 32;
const PATTERN_BYTES: usize = 64 << 10;

/// Where a buffer, an image or a sampler is bound.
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

/// Something that holds data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Resource {
    PushConstants,
    /// A buffer or an image.
    Bound(Binding),
    /// A buffer that is reached through its address, by its id.
    Addressed(u32),
}

impl Resource {
    pub fn binding(self) -> Option<Binding> {
        match self {
            Self::Bound(binding) => Some(binding),
            _ => None,
        }
    }
}

impl From<Binding> for Resource {
    fn from(binding: Binding) -> Self {
        Self::Bound(binding)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::PushConstants => write!(out, "the push constants"),
            Self::Bound(binding) => binding.fmt(out),
            Self::Addressed(id) => write!(out, "addressed buffer {id}"),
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
    /// Without one, the device's.
    pub subgroup_size: Option<u32>,
    /// What a device was found to do with workgroups of one size. It is never saved.
    pub subgroups: Option<Subgroups>,
    /// Zeros follow these.
    pub push_constants: Vec<u8>,
    /// Those that are bound, and those that are addressed.
    pub buffers: BTreeMap<Resource, Vec<u8>>,
    /// Each offset at which eight bytes are the address of a buffer, with the id of that.
    pub addresses: BTreeMap<(Resource, u32), u32>,
    pub images: BTreeMap<Binding, Image>,
    pub samplers: BTreeMap<Binding, Sampler>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            entry: None,
            specialisation: BTreeMap::new(),
            groups: [1; 3],
            size: [16; 2],
            subgroup_size: None,
            subgroups: None,
            push_constants: Vec::new(),
            buffers: BTreeMap::new(),
            addresses: BTreeMap::new(),
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
        }
    }
}

impl Inputs {
    pub fn with_subgroups(&self, found: Subgroups) -> Self {
        Self {
            subgroup_size: Some(found.size),
            subgroups: Some(found),
            ..self.clone()
        }
    }

    pub fn subgroups_of(&self, workgroup_size: [u32; 3]) -> Cow<'_, Subgroups> {
        match &self.subgroups {
            Some(known) if known.workgroup_size == workgroup_size => Cow::Borrowed(known),
            _ => {
                let size = self.subgroup_size.unwrap_or(SUBGROUP_SIZE);
                Cow::Owned(Subgroups::in_order(workgroup_size, size))
            }
        }
    }

    /// What it holds before the run: the user's bytes, an image's texels, or else the fixed pattern.
    pub fn contents(&self, resource: Resource) -> &[u8] {
        static PATTERN: LazyLock<Vec<u8>> = LazyLock::new(|| pattern(0..PATTERN_BYTES).collect());
        match resource.binding().and_then(|it| self.images.get(&it)) {
            _ if resource == Resource::PushConstants => &self.push_constants,
            Some(image) => &image.texels,
            None => self.buffers.get(&resource).unwrap_or(&PATTERN),
        }
    }

    /// The offset and the id of each address that it holds.
    pub fn addresses_in(&self, holder: Resource) -> impl Iterator<Item = (u32, u32)> {
        let own = self.addresses.range((holder, 0)..=(holder, u32::MAX));
        own.map(|(&(_, offset), &id)| (offset, id))
    }

    /// The ids of the buffers whose addresses are taken.
    pub fn addressed(&self) -> BTreeSet<u32> {
        self.addresses.values().copied().collect()
    }
}

/// The bytes of the fixed pattern at these offsets.
pub fn pattern(offsets: Range<usize>) -> impl Iterator<Item = u8> {
    offsets.map(|at| {
        (at as u32 / 4 + 1)
            .wrapping_mul(2_654_435_761)
            .to_le_bytes()[at % 4]
    })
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
