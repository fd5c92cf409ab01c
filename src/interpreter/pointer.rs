//! Pointers, and how one fits in a register.

use super::program::Qualifiers;
use super::scalar::Scalar;

#[derive(Clone, Copy, Default)]
pub struct Pointer {
    pub offset: u32,
    /// Of a buffer.
    pub view: u16,
    pub qualifiers: Qualifiers,
}

impl Pointer {
    pub const OFFSET_BITS: u64 = u32::MAX as u64;
    pub const VIEW_BITS: u64 = (u16::MAX as u64) << 32;

    pub fn pack(self) -> Scalar {
        Scalar::Exact(
            u64::from(self.offset)
                | u64::from(self.view) << 32
                | u64::from(self.qualifiers.read_only) << 48
                | u64::from(self.qualifiers.coherent) << 49,
        )
    }

    pub fn unpack(bits: u64) -> Self {
        Self {
            offset: bits as u32,
            view: (bits >> 32) as u16,
            qualifiers: Qualifiers {
                read_only: bits >> 48 & 1 != 0,
                coherent: bits >> 49 & 1 != 0,
            },
        }
    }
}

impl std::ops::BitOrAssign for Qualifiers {
    fn bitor_assign(&mut self, other: Self) {
        self.read_only |= other.read_only;
        self.coherent |= other.coherent;
    }
}
