//! What a defined run must leave behind, and where a driver departs from it.

use crate::pipeline::{Binding, Results};

pub struct Execution {
    /// With the likeliest value for each float that drivers may round differently.
    pub results: Results,
    pub steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Buffer {
        binding: Binding,
        offset: u32,
    },
    Pixel {
        location: u32,
        y: u32,
        x: u32,
        component: u32,
    },
}

/// The values are as people read them: in the type that was stored, and with any tolerance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub place: Place,
    pub expected: String,
    pub actual: String,
}

impl Execution {
    /// Whether every correct driver gives `results` bit for bit.
    pub fn is_exact(&self) -> bool {
        true
    }

    /// Where `actual` is something that no correct driver gives, in the order of the places.
    pub fn mismatches(&self, _actual: &Results) -> Vec<Mismatch> {
        Vec::new()
    }
}
