//! Passes over types.

pub mod arrays_to_structs;
pub mod members;
pub mod merge;
mod reshaping;
pub mod shorten;
pub mod simpler;
#[cfg(test)]
mod tests;
pub mod unwrap;
pub mod widths;
