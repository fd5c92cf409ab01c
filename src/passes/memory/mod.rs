//! Passes over variables and pointers.

pub mod access_chains;
pub mod forward_stores;
pub mod initialisers;
pub mod merge_buffers;
#[cfg(test)]
mod tests;
pub mod variables;
pub mod whole_structs;
