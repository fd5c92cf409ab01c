//! Fossilize archives as input.

use std::path::Path;

use super::context::read;
use super::error::SessionError;
use crate::pipeline::archive::{Archive, ObjectHash, is_archive};
use crate::probe::Target;

pub enum Input {
    /// A module in any form, not yet decoded.
    Module(Vec<u8>),
    Archive(Box<Archive>),
}

impl Input {
    /// An archive is known by its content. Only one that comes through a pipe is held in memory.
    pub fn read(path: &Path) -> Result<Self, SessionError> {
        let archive = match Archive::is_at(path) {
            true => Archive::open(path),
            false => match read(path)? {
                bytes if is_archive(&bytes) => Archive::from_bytes(bytes),
                bytes => return Ok(Input::Module(bytes)),
            },
        };
        (archive.map(Box::new).map(Input::Archive))
            .map_err(|cause| SessionError::Archive(path.to_owned(), cause))
    }
}

/// The one that is wanted, or else all. There is at least one.
pub fn choose_pipelines(
    archive: &Archive,
    wanted: Option<ObjectHash>,
    target: &Target,
) -> Result<Vec<ObjectHash>, SessionError> {
    if let Some(flag) = target.flag_for_modules() {
        let cause = format!("{flag} is for a bare module; an archive has its own state");
        return Err(SessionError::Misused(cause));
    }
    match (archive.pipelines(), wanted) {
        (all, None) if all.is_empty() => Err(SessionError::NoPipeline),
        (all, None) => Ok(all),
        (all, Some(hash)) if all.contains(&hash) => Ok(vec![hash]),
        (_, Some(hash)) => Err(SessionError::Misused(format!(
            "the archive has no pipeline {hash}"
        ))),
    }
}
