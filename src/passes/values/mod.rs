//! Passes over instructions and their operands.

pub mod instructions;
pub mod to_constants;
pub mod to_undef;
