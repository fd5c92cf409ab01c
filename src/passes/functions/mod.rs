//! Passes over functions and calls.

pub mod bodies;
pub mod calls;
pub mod unneeded;
