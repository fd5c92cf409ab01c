//! Passes over variables and pointers.

pub mod access_chains;
pub mod forward_stores;
pub mod initialisers;
#[cfg(test)]
mod tests;
pub mod variables;
