//! Runs an unchanged program under our Vulkan layer, which records its pipelines.
//!
//! The layer is a library of its own, in `layer/`. It shares `append.rs`, `journal.rs` and the
//! description of a pipeline with us.

mod append;
mod error;
mod install;
mod journal;
mod record;
mod recording;

pub use error::CaptureError;
pub use journal::{DeviceName, Object};
pub use record::record;
pub use recording::{Recording, Suspect};
