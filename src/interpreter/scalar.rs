//! The values that the interpreter computes with. A composite is its scalars in order, so a matrix
//! is its columns one after another.

use smallvec::SmallVec;

use super::Undefined;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A Boolean, integer or float that every driver must agree on, zero-extended.
    Exact(u64),
    /// A float that a driver may make anything from `low` to `high`. `bits` is the likeliest.
    /// With the bounds at zero, only the sign of the zero is open.
    Rounded { bits: u64, low: f64, high: f64 },
    /// Harmless until it reaches an output, a branch or an address.
    Undefined(Origin),
}

pub type Scalars = SmallVec<[Scalar; 4]>;

/// Where and why a value became undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The instruction's position in the module.
    pub at: u32,
    pub cause: Undefined,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    /// The opcode says whether it is signed, not the type.
    Int,
    Float,
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    /// 1 for a Boolean.
    pub bits: u8,
    pub rows: u8,
    pub columns: u8,
}
