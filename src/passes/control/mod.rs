//! Passes over control flow.

pub mod branches;
pub mod constructs;
