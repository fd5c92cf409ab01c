//! The Vulkan layer of `spv-reduce capture`. It is a library of its own, with no dependencies,
//! which `build.rs` compiles and the executable carries.

#[path = "../append.rs"]
pub mod append;
#[path = "../../pipeline/description/mod.rs"]
pub mod description;
#[path = "../journal.rs"]
pub mod journal;

mod device;
mod features;
mod graphics;
mod hooks;
mod loader;
mod reader;
mod recorder;
mod shader_objects;
#[cfg(test)]
mod tests;
