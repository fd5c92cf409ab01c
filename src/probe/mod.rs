//! Gives modules to the Vulkan driver, in a child that it is free to crash.

mod answer;
#[cfg(feature = "vulkan")]
mod child;
mod order;
mod parent;
mod subgroups;
mod wanted;

pub use answer::{Answer, DeviceInfo, Message};
#[cfg(feature = "vulkan")]
pub use child::serve_if_asked;
pub use order::{Target, specialisation};
pub use parent::{Probe, ProbeError, Reply};
pub use subgroups::divided_workgroup;
pub use wanted::{Condition, WantedCode};
