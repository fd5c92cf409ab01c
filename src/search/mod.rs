//! What to try next. Pure logic over indices and hashes: no SPIR-V and no processes.

mod beliefs;
mod boundary;
mod halving;
mod odds;
mod profile;
mod spread;
#[cfg(test)]
mod tests;

pub use beliefs::{Beliefs, Doubt};
pub use boundary::Boundary;
pub use halving::{Fit, take_by_halving};
pub use odds::{Edit, Odds, Stake};
pub use profile::{Difference, Profile, Trait};
pub use spread::spread;
