//! Finds where a command crashes, by tracing it and all that it starts.

#[cfg_attr(
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    path = "linux/mod.rs"
)]
mod platform;

use serde::{Deserialize, Serialize};

pub(super) use platform::Tracer;

/// Where the first of a command's processes to crash did so.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// Nothing crashed, or the command was not traced.
    #[default]
    None,
    /// `signal` killed a process. `site` is the same in every run: an object and an address in
    /// it, as in `libfoo.so+0x1234`, or one of the labels `stack overflow`, `generated code`,
    /// `wild jump` and `another process` (which sent the signal).
    Site { signal: i32, site: String },
    /// The command ran, but the system would not let us look into it.
    TracingDenied,
}
