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
    /// One of the two above that is all but certain, though Vulkan does not promise it: what comes
    /// of an infinity, or of the sign of a zero. The run goes on with it, and no driver is held to it.
    Presumed {
        bits: u64,
        low: f64,
        high: f64,
        is_exact: bool,
    },
    /// A place in a buffer, whose bits the driver chooses.
    Address(Address),
    /// Harmless until it reaches an output, a branch or an address.
    Undefined(Origin),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Address {
    pub view: u16,
    pub offset: i64,
    /// Which 32 bits it is, if not all 64.
    pub half: Option<u8>,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Qualifiers {
    pub read_only: bool,
    pub coherent: bool,
}

impl Scalar {
    pub fn likeliest(self) -> u64 {
        match self {
            Self::Exact(bits) | Self::Rounded { bits, .. } | Self::Presumed { bits, .. } => bits,
            Self::Address(_) | Self::Undefined(_) => 0,
        }
    }

    #[inline]
    pub fn is_presumed(&self) -> bool {
        matches!(self, Self::Presumed { .. })
    }

    /// The value as if it were promised.
    #[inline]
    pub fn granted(self) -> Self {
        match self {
            Self::Presumed {
                bits,
                is_exact: true,
                ..
            } => Self::Exact(bits),
            Self::Presumed {
                bits, low, high, ..
            } => Self::Rounded { bits, low, high },
            _ => self,
        }
    }

    #[inline]
    pub fn presumed_if(self, is_presumed: bool) -> Self {
        let (bits, low, high, is_exact) = match self {
            Self::Exact(bits) if is_presumed => (bits, 0.0, 0.0, true),
            Self::Rounded { bits, low, high } if is_presumed => (bits, low, high, false),
            _ => return self,
        };
        Self::Presumed {
            bits,
            low,
            high,
            is_exact,
        }
    }
}

/// Computes with the values as if they were promised, and presumes the result if any is not.
pub fn granting<const N: usize>(
    values: [Scalar; N],
    compute: impl FnOnce([Scalar; N]) -> Scalar,
) -> Scalar {
    compute(values.map(Scalar::granted)).presumed_if(values.iter().any(Scalar::is_presumed))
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
