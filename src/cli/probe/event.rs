//! What the child tells its parent. Each event is a marked line of standard output, which the
//! driver may write to as well.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Identity;

const MARK: &str = "spv-reduce event: ";

/// Starts the verdict on a module that the driver has taken.
pub const BUILT: &str = "built: ";

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    /// In a probe, whatever goes wrong after this is the driver's answer to the module.
    Device(Identity),
    Ended(Outcome),
    Failed(String),
    /// A flag does not fit the module.
    Misused(String),
}

impl Event {
    /// It starts a line of its own, whatever the driver left unfinished.
    pub fn line(&self) -> String {
        let json = serde_json::to_string(self).expect("an event is plain data");
        format!("\n{MARK}{json}\n")
    }

    pub fn is_in(line: &str) -> bool {
        line.starts_with(MARK)
    }

    pub fn all_in(output: &str) -> impl Iterator<Item = Event> {
        (output.lines()).filter_map(|line| serde_json::from_str(line.strip_prefix(MARK)?).ok())
    }
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// With the stages of the pipeline.
    Built(String),
    /// The results are in the file that was asked for.
    Ran,
    Crash(String),
    DriverError(String),
    Hang(String),
    Lacks(String),
    Invalid(String),
    Unhandled(String),
}

impl Outcome {
    pub fn exit_code(&self) -> u8 {
        match self {
            Outcome::Built(_) | Outcome::Ran => 0,
            Outcome::Crash(_) => 3,
            Outcome::DriverError(_) => 4,
            Outcome::Hang(_) => 5,
            Outcome::Lacks(_) => 6,
            Outcome::Invalid(_) => 7,
            Outcome::Unhandled(_) => 8,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Built(stages) => write!(f, "{BUILT}{stages}"),
            Outcome::Ran => write!(f, "ran"),
            Outcome::Crash(ending) => write!(f, "crash: the driver {ending}"),
            Outcome::DriverError(cause) => write!(f, "driver error: {cause}"),
            Outcome::Hang(wait) => write!(f, "hang: {wait}"),
            Outcome::Lacks(thing) => write!(f, "unsupported: the device lacks {thing}"),
            Outcome::Invalid(cause) => write!(f, "invalid: {cause}"),
            Outcome::Unhandled(cause) => write!(f, "unhandled: {cause}"),
        }
    }
}
