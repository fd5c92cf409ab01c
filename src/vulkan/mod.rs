//! Gives a module to the real Vulkan driver.
//!
//! A driver may crash or hang, so this code runs only in a child that ends straight afterwards. It
//! destroys no Vulkan object: a fault in tearing down would not be the compiler's.

mod adapter;
mod bindings;
mod caches;
mod capabilities;
mod commands;
mod device;
mod driver;
mod execute;
mod extensions;
mod features;
mod graphics;
mod images;
mod layout;
mod limits;
mod memory;
mod messages;
mod pipeline;
mod ray_tracing;
mod render_pass;
mod requirements;
mod stages;
mod target;

pub use adapter::Adapter;
pub use caches::CACHES_OFF;
pub use device::Device;
pub use driver::Driver;
pub use execute::execute;
pub use layout::Layout;
pub use messages::{Message, Source};
pub use pipeline::build_pipeline;

/// Why there is no pipeline, or no result.
#[derive(Debug, thiserror::Error)]
pub enum VulkanError {
    /// There is no loader, no driver or no such device, whatever the module.
    #[error("{0}")]
    NoDevice(String),
    #[error("the device lacks {0}")]
    Lacks(String),
    /// The shortcoming is ours.
    #[error("{0}")]
    Unhandled(String),
    /// The driver refused, with this cause.
    #[error("{0}")]
    Driver(String),
}
