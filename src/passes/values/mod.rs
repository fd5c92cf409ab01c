//! Passes over instructions and their operands.

pub mod alike;
pub mod by_operand;
pub mod constants;
pub mod equal;
pub mod handles;
pub mod instructions;
pub mod optional_operands;
pub mod spec_constants;
#[cfg(test)]
mod tests;
pub mod to_constants;
pub mod to_existing;
pub mod to_undef;
