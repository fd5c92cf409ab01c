//! What the layer tells the command: lines in a file, which all of the program's processes append to.
//! Both sides compile this file, so it needs nothing but the standard library.

use std::fmt;

/// The environment variable that names the archive.
pub const ARCHIVE_VARIABLE: &str = "SPV_REDUCE_CAPTURE_ARCHIVE";
/// The one that names the folder of the two files below.
pub const FOLDER_VARIABLE: &str = "SPV_REDUCE_CAPTURE_FOLDER";
pub const JOURNAL_FILE: &str = "journal";
/// Starts as zeroes, so that even a full disk has room for why the recording stopped.
pub const STOP_FILE: &str = "stop";
pub const STOP_BYTES: usize = 256;

/// Something that a driver may compile, by its hash in the archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Pipeline(u64),
    Module(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// A device was opened.
    Device(DeviceName),
    /// The driver is about to get it. The number is the hash of the archive's application entry.
    Started(Object, u64, DeviceName),
    /// With its `VkResult`.
    Ended(Object, i32, DeviceName),
    /// A structure that was left out.
    Unknown(String),
    /// Why a pipeline was left out.
    Skipped(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceName {
    pub name: String,
    /// Such as `1.3.230`. It tells two releases of a driver apart.
    pub vulkan: String,
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Object::Pipeline(hash) => write!(f, "pipeline {hash:016x}"),
            Object::Module(hash) => write!(f, "module {hash:016x}"),
        }
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, Vulkan {}", self.name, self.vulkan)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Device(DeviceName { name, vulkan }) => write!(f, "device {vulkan} {name}"),
            Note::Started(object, application, DeviceName { name, vulkan }) => {
                write!(f, "started {object} {application:x} {vulkan} {name}")
            }
            Note::Ended(object, result, DeviceName { name, vulkan }) => {
                write!(f, "ended {object} {result} {vulkan} {name}")
            }
            Note::Unknown(name) => write!(f, "unknown {name}"),
            Note::Skipped(cause) => write!(f, "skipped {cause}"),
        }
    }
}

impl Note {
    pub fn parse(line: &str) -> Option<Note> {
        let words = Vec::from_iter(line.split(' '));
        let hash = |digits| u64::from_str_radix(digits, 16).ok();
        let object = |kind, digits| match kind {
            "pipeline" => hash(digits).map(Object::Pipeline),
            _ => hash(digits).map(Object::Module),
        };
        let device = |vulkan: &str, name: &[&str]| DeviceName {
            name: name.join(" "),
            vulkan: vulkan.to_owned(),
        };
        Some(match words[..] {
            ["device", vulkan, ref name @ ..] => Note::Device(device(vulkan, name)),
            ["started", kind, digits, application, vulkan, ref name @ ..] => Note::Started(
                object(kind, digits)?,
                hash(application)?,
                device(vulkan, name),
            ),
            ["ended", kind, digits, result, vulkan, ref name @ ..] => Note::Ended(
                object(kind, digits)?,
                result.parse().ok()?,
                device(vulkan, name),
            ),
            ["unknown", ref name @ ..] => Note::Unknown(name.join(" ")),
            ["skipped", ref cause @ ..] => Note::Skipped(cause.join(" ")),
            _ => return None,
        })
    }
}
