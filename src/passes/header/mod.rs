//! Passes over what comes before the functions.

pub mod capabilities;
pub mod compact_ids;
pub mod core_extensions;
pub mod debug_info;
pub mod debug_operands;
pub mod decorations;
pub mod entry_points;
pub mod execution_model;
pub mod execution_modes;
pub mod globals;
pub mod groups;
pub mod imports;
pub mod interface_entries;
pub mod memory_model;
pub mod short_names;
pub mod source_text;
#[cfg(test)]
mod tests;
pub mod version;
pub mod workgroup_size;
