//! What the child tells its parent, in marked lines among what the driver prints.

use std::fmt;

use serde::{Deserialize, Serialize};

const MARK: &str = "spv-reduce message: ";

#[derive(Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The device's name, its driver and their versions.
    pub description: String,
    /// The `x` of Vulkan 1.x.
    pub minor_version: u32,
    /// Differs between builds of the driver that have one version.
    pub build: String,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// In a probe, whatever goes wrong after this is the driver's answer to the module.
    Device(DeviceInfo),
    Answer(Answer),
    Failed(String),
    /// A flag does not fit the module.
    Misused(String),
}

impl Message {
    /// It starts a line of its own, whatever the driver left unfinished.
    pub fn line(&self) -> String {
        let json = serde_json::to_string(self).expect("a message is plain data");
        format!("\n{MARK}{json}\n")
    }

    /// The messages in `output`, and the rest of it.
    pub fn split(output: &str) -> (Vec<Message>, String) {
        let (mut messages, mut rest) = (Vec::new(), String::new());
        for line in output.split_inclusive('\n') {
            match line.strip_prefix(MARK).map(serde_json::from_str) {
                Some(Ok(message)) => {
                    messages.push(message);
                    // The line break that came with it.
                    rest.pop();
                }
                _ => rest += line,
            }
        }
        (messages, rest)
    }
}

/// How the driver took a module.
#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// With the stages of the pipeline.
    Built(String),
    /// The results are in the file that was asked for.
    Ran,
    /// The compiled code is as the order wanted it.
    AsWanted,
    Crash(String),
    DriverError(String),
    Hang(String),
    Lacks(String),
    Invalid(String),
    Unhandled(String),
}

impl Answer {
    pub fn exit_code(&self) -> u8 {
        match self {
            Answer::Built(_) | Answer::Ran | Answer::AsWanted => 0,
            Answer::Crash(_) => 3,
            Answer::DriverError(_) => 4,
            Answer::Hang(_) => 5,
            Answer::Lacks(_) => 6,
            Answer::Invalid(_) => 7,
            Answer::Unhandled(_) => 8,
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Answer::Built(stages) => write!(f, "built: {stages}"),
            Answer::Ran => write!(f, "ran"),
            Answer::AsWanted => write!(f, "the code is as wanted"),
            Answer::Crash(ending) => write!(f, "crash: the driver {ending}"),
            Answer::DriverError(cause) => write!(f, "driver error: {cause}"),
            Answer::Hang(wait) => write!(f, "hang: {wait}"),
            Answer::Lacks(thing) => write!(f, "unsupported: the device lacks {thing}"),
            Answer::Invalid(cause) => write!(f, "invalid: {cause}"),
            Answer::Unhandled(cause) => write!(f, "unhandled: {cause}"),
        }
    }
}
