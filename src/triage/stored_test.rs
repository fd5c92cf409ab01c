//! The test that a triage folder belongs to.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use crate::oracle::shell;
use crate::session::Request;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredTest {
    /// The flags that decide what fails and what is valid.
    pub arguments: Vec<String>,
    /// Of the folder's `inputs.json`.
    pub inputs: Option<Digest>,
    /// Where the last run started, for the relative paths in `arguments`.
    pub folder: String,
}

impl StoredTest {
    /// Other machines may keep the same test in another folder.
    pub fn is_same_as(&self, other: &StoredTest) -> bool {
        (self.meaning(), self.inputs) == (other.meaning(), other.inputs)
    }

    /// The arguments in today's spelling.
    pub fn meaning(&self) -> Vec<String> {
        let request = Request::from_arguments(&self.arguments);
        request.map_or(self.arguments.clone(), |it| it.to_arguments())
    }

    /// Two programs for which the same words stand, as `./tool` does in two builds' folders.
    pub fn differing_programs(&self, other: &StoredTest) -> Option<[PathBuf; 2]> {
        let folders = [&self.folder, &other.folder].map(Path::new);
        let differ = |[ours, theirs]: &[PathBuf; 2]| {
            ours != theirs && matches!((fs::read(ours), fs::read(theirs)), (Ok(a), Ok(b)) if a != b)
        };
        self.local_programs()
            .map(|program| folders.map(|folder| folder.join(&program)))
            .find(differ)
    }

    /// Follows a project that has moved, but not a run that has strayed from its programs.
    pub fn move_to(&mut self, folder: &Path) {
        let is_left = |program: String| {
            Path::new(&self.folder).join(&program).exists() && !folder.join(&program).exists()
        };
        if !self.local_programs().any(is_left) {
            self.folder = folder.to_string_lossy().into_owned();
        }
    }

    fn local_programs(&self) -> impl Iterator<Item = String> {
        (self.arguments.iter())
            .filter_map(|argument| argument.split_once('='))
            .flat_map(|(_, command)| shell::programs(command, Path::new(&self.folder)))
            .filter_map(|program| program.is_local.then_some(program.name))
    }
}

/// As a user would type it.
impl fmt::Display for StoredTest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = self
            .arguments
            .iter()
            .flat_map(|argument| match argument.split_once('=') {
                Some((flag, value)) if !value.starts_with('-') => vec![flag, value],
                _ => vec![argument.as_str()],
            });
        out.write_str(&shlex::try_join(words).unwrap_or_default())?;
        self.inputs
            .iter()
            .try_for_each(|digest| write!(out, " --inputs (with digest {digest})"))
    }
}
