//! Passes over what comes before the functions.

pub mod capabilities;
pub mod debug_info;
pub mod decorations;
pub mod entry_points;
pub mod globals;
