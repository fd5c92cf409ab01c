//! Limits on what this process and its future children may use.

pub(super) use rustix::process::Resource;
use rustix::process::{Rlimit, setrlimit};

pub(super) fn cap(resource: Resource, bytes: u64) {
    let (current, maximum) = (Some(bytes), Some(bytes));
    // A failure means that a lower cap is in force.
    let _ = setrlimit(resource, Rlimit { current, maximum });
}
