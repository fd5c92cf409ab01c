//! Passes over control flow.

pub mod branches;
pub mod bypass;
pub mod constructs;
pub mod early_returns;
pub mod flatten;
pub mod hoist;
pub mod loops_to_selections;
pub mod merge_blocks;
pub mod phis;
pub mod reconnect;
pub mod switch_cases;
#[cfg(test)]
mod tests;
pub mod unreachable_blocks;
