//! Stands between the search and a test that may lie, so that the search can take every answer as true.
//!
//! A test is taken for steady until it contradicts itself. It gets the chance after a long run of
//! failures, after a timeout, and at the end, when the best module is asked about again.

mod confidence;
mod early;
mod first;
mod history;
mod inquiry;
mod odds;
mod pace;
mod retreat;
#[cfg(test)]
mod tests;
mod wary;

pub use confidence::Confidence;
pub use first::{Chances, first_pass};
pub use inquiry::Change;
pub use odds::{CONFIRMATIONS, Claim, Tally};
pub use retreat::reduce;
pub use wary::Wary;
