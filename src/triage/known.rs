//! The tests that this user has given on this machine. A triage folder can come from anyone, so the
//! command in it is only run unasked if it is one of these.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::digest::Digest;

/// If this fails, a recheck has to be given its test.
pub fn remember(arguments: &[String], folder: &Path) -> Option<()> {
    let (path, text) = entry(arguments, folder)?;
    (DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path.parent()?))
    .ok()?;
    fs::write(path, text).ok()
}

pub fn is_known(arguments: &[String], folder: &Path) -> bool {
    // The digest in the name could be forged, so the whole text counts.
    entry(arguments, folder).is_some_and(|(path, text)| fs::read(path).is_ok_and(|it| it == text))
}

/// Machines may share a home folder.
fn entry(arguments: &[String], folder: &Path) -> Option<(PathBuf, Vec<u8>)> {
    let given = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let state = (given.filter(|path| path.is_absolute()))
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
    let machine = rustix::system::uname().nodename().to_owned();
    let folder = folder.canonicalize().ok()?.into_os_string();
    let text = serde_json::to_vec(&(machine, folder, arguments)).ok()?;
    let name = Digest::of(&text).to_string();
    Some((state.join("spv-reduce/known-tests").join(name), text))
}
