//! Finds a file that a test looks for in its private folder, and that only the caller's folder has.
//!
//! Such a test may well pass, for the wrong reason. So it runs once more, among copies of the files that
//! its text and its output name, and those that it then reads give it away.

use std::collections::BTreeSet;
use std::fs::{self, File, FileTimes};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::shell;
use crate::process::Temporary;

const MOST_FILES: usize = 64;
/// A larger file gets a few bytes in its place.
const LARGEST_COPY: u64 = 64 << 20;
/// How many steps up a path may take, and so how deep the folder lies among the copies.
const DEPTH: usize = 4;

pub struct Copies {
    _root: Temporary,
    pub folder: PathBuf,
    names: BTreeSet<String>,
}

impl Copies {
    /// There are none if neither `command`, nor its scripts, nor `output` names a file of ours.
    pub fn of_files_named_by(command: &str, output: &str) -> io::Result<Option<Self>> {
        let real = |name: &str| Path::new(name).canonicalize().ok();
        let programs = shell::programs(command, Path::new("."));
        // These are found from any folder.
        let found: Vec<_> = programs.iter().map(|program| real(&program.name)).collect();
        let mut names = shell::names_in_scripts(&programs);
        names.extend(shell::names_in(command).chain(shell::names_in(output)));
        names.extend(shlex::split(command).unwrap_or_default());
        names.retain(|name| {
            is_near(name) && Path::new(name).is_file() && !found.contains(&real(name))
        });
        if names.is_empty() {
            return Ok(None);
        }
        let root = Temporary::folder()?;
        let folder = root.path().join("in/".repeat(DEPTH));
        fs::create_dir_all(&folder)?;
        let names = names.into_iter().take(MOST_FILES);
        Ok(Some(Copies {
            names: names
                .filter(|name| copy(name, &folder.join(name)).is_ok())
                .collect(),
            folder,
            _root: root,
        }))
    }

    pub fn first(&self) -> Option<&String> {
        self.names.first()
    }

    /// A file that the run among the copies read and did not write, or no longer complained of.
    pub fn missed(&self, output_without: &str, output_with: &str) -> Option<&String> {
        let is_named = |name: &str, output: &str| shell::names_in(output).any(|word| word == name);
        self.names.iter().find(|name| {
            fs::metadata(self.folder.join(name)).is_ok_and(|copy| {
                let is_old =
                    |time: io::Result<_>| time.is_ok_and(|it| it == SystemTime::UNIX_EPOCH);
                let is_mended = is_named(name, output_without) && !is_named(name, output_with);
                is_old(copy.modified()) && (!is_old(copy.accessed()) || is_mended)
            })
        })
    }
}

fn is_near(name: &str) -> bool {
    let steps_up = Path::new(name)
        .components()
        .filter(|step| *step == Component::ParentDir);
    Path::new(name).is_relative() && steps_up.count() <= DEPTH
}

fn copy(name: &str, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    match fs::metadata(name)?.len() {
        ..=LARGEST_COPY => fs::copy(name, to).map(drop),
        _ => fs::write(to, "too large to copy"),
    }?;
    let long_ago = SystemTime::UNIX_EPOCH;
    File::open(to)?.set_times(
        FileTimes::new()
            .set_accessed(long_ago)
            .set_modified(long_ago),
    )
}
