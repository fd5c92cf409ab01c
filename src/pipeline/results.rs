//! What a run leaves behind, on the driver or in the interpreter.

use std::collections::BTreeMap;

use super::{Binding, Numeric};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// Every storage buffer that the entry point uses, whole.
    pub buffers: BTreeMap<Binding, Vec<u8>>,
    /// A fragment shader's colour outputs, by location.
    pub pictures: BTreeMap<u32, Picture>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: [u32; 2],
    pub numeric: Numeric,
    /// Row by row from the top, 32 bits for each component. A discarded pixel is zero, and so is a
    /// component that the shader does not declare.
    pub pixels: Vec<[u32; 4]>,
}
