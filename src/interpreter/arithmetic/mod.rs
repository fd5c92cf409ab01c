//! The instructions whose result depends on the values of their operands alone.

use spirv::{GlslStd450Op, Op};

use super::scalar::{Scalar, Scalars, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Core(Op),
    Glsl(GlslStd450Op),
}

/// All that is known of an instruction before it runs.
#[derive(Clone, Debug)]
pub struct Site {
    pub operation: Operation,
    /// The instruction's position, for the origin of what it leaves undefined.
    pub at: u32,
    /// The result's type, or the members of a struct such as that of `OpIAddCarry`.
    pub result: Vec<Shape>,
    /// The types of the id operands.
    pub operands: Vec<Shape>,
    pub relaxed_precision: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

/// Whether [`evaluate`] knows the operation, and the shapes fit it.
pub fn supports(_site: &Site) -> bool {
    false
}

/// The result of a supported site. What is undefined becomes an undefined scalar.
pub fn evaluate(_site: &Site, _operands: &[&[Scalar]]) -> Scalars {
    Scalars::new()
}
