//! Finds where a command crashes, by tracing it and all that it starts.

mod frame;
#[cfg_attr(
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    path = "linux/mod.rs"
)]
mod platform;
mod site;

use serde::{Deserialize, Serialize};

pub use frame::Frame;
pub(super) use platform::Tracer;
pub use site::Site;

/// Where the first of a command's processes to crash did so.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// Nothing crashed, or the command was not traced.
    #[default]
    None,
    /// `signal` killed a process.
    Site {
        signal: i32,
        site: Site,
        frames: Vec<Frame>,
    },
    /// The command ran, but the system would not let us look into it.
    TracingDenied,
}
