//! Assembly text, as spirv-dis writes it and spirv-as reads it.

use std::cmp::Reverse;

use super::copied;
use super::decoded::{DecodeError, Decoded};
use super::embedded::Found;
use crate::ir::Version;
use crate::khronos::{self, Rules, ToolError, Tools};

/// `is_lossy` says that some bytes of the file were not text, which only matters outside comments.
pub fn decode(
    found: &Found,
    is_lossy: bool,
    newest: Version,
    tools: &Tools,
) -> Result<Decoded, DecodeError> {
    let text = copied::with_plain_spaces(&found.text);
    let mut words = tools
        .assemble(&text)
        .map_err(|cause| DecodeError::Assembler(cause, tools.name(&Rules::universal())))?;
    if is_lossy {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        if bytes.windows(3).any(|three| three == "\u{fffd}".as_bytes()) {
            return Err(DecodeError::Encoding);
        }
    }
    let mut notes = Vec::new();
    if let Some((first, last)) = found.lines {
        notes.push(format!("Reading the assembly in lines {first} to {last}"));
    }
    if !khronos::states_version(&text) && words.len() > 1 {
        let version = fitting_version(&mut words, newest, tools);
        words[1] = version.0;
        notes.push(format!(
            "The assembly states no version; taking it as SPIR-V {version}"
        ));
    }
    Ok(Decoded { words, notes })
}

/// The latest version up to `newest` at which the module is valid, for its client API if it can be.
/// For an invalid module, the one at which the validator gets furthest, since what a version
/// lacks or forbids is mostly declared early.
fn fitting_version(words: &mut [u32], newest: Version, tools: &Tools) -> Version {
    let versions = (0..=6).rev().map(Version::minor).filter(|&it| it <= newest);
    let universal = Rules::universal();
    let mut best = None;
    for version in versions {
        words[1] = version.0;
        let passes = |rules: Rules| tools.validate(words, &rules).is_ok();
        if universal.loosest_of_client(words).is_some_and(passes) {
            return version;
        }
        let reach = match tools.complaint(words, &universal.loosest()) {
            Ok(complaint) => complaint.map(|it| Reverse(it.at.unwrap_or(usize::MAX))),
            Err(ToolError::Crashed(_)) => Some(Reverse(0)),
            Err(_) => break,
        };
        best = best.into_iter().chain([(reach, Reverse(version))]).min();
    }
    best.map_or(newest, |(_, Reverse(version))| version)
}
