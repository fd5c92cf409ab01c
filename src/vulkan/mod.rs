//! Gives a module to the real Vulkan driver.
//!
//! A driver may crash or hang, so this code runs only in a child that ends straight afterwards. It
//! destroys no Vulkan object: a fault in tearing down would not be the compiler's.

mod adapter;
mod bindings;
mod caches;
mod commands;
mod device;
mod driver;
mod executables;
mod execute;
mod images;
mod layout;
mod limits;
mod marshal;
mod memory;
mod messages;
mod offer;
mod pipeline;
mod render_pass;
mod target;

pub use adapter::Adapter;
pub use caches::CACHES_OFF;
pub use device::Device;
pub use driver::Driver;
pub use executables::executables;
pub use execute::execute;
use layout::Layout;
pub use messages::{Message, Source};
pub use pipeline::build_pipeline;

use crate::pipeline::PlanError;
use crate::pipeline::rules::Unfit;

/// Why there is no pipeline, or no result.
#[derive(Debug, thiserror::Error)]
pub enum VulkanError {
    /// There is no loader, no driver or no such device, whatever the module.
    #[error("{0}")]
    NoDevice(String),
    #[error("the device lacks {0}")]
    Lacks(String),
    #[error("{0}")]
    Invalid(String),
    /// The shortcoming is ours.
    #[error("{0}")]
    Unhandled(String),
    /// The driver refused, with this cause.
    #[error("{0}")]
    Driver(String),
}

impl From<Unfit> for VulkanError {
    fn from(unfit: Unfit) -> Self {
        match unfit {
            Unfit::Invalid(cause) => VulkanError::Invalid(cause),
            Unfit::Lacks(thing) => VulkanError::Lacks(thing),
            Unfit::Unhandled(cause) => VulkanError::Unhandled(cause),
        }
    }
}

impl From<PlanError> for VulkanError {
    fn from(error: PlanError) -> Self {
        Unfit::from(error).into()
    }
}
