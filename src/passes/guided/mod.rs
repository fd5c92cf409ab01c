//! Passes that use what the module did when it ran.

pub mod held_contents;
pub mod held_values;
pub mod iterations;
pub mod never_ran;
pub mod one_invocation;
pub mod replay;
pub mod taken_branches;
pub mod taps;

mod dependence;
mod outputs;
mod values;

#[cfg(test)]
mod tests;
