//! Passes over functions and calls.

pub mod bodies;
pub mod calls;
pub mod entry_body;
pub mod inline;
pub mod parameters;
pub mod return_values;
pub mod splice;
#[cfg(test)]
mod tests;
pub mod unneeded;
