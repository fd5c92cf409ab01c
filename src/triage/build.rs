//! Which build of the tools a test means just now, so that verdicts on another are not taken for its own.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::digest::Digest;
use crate::oracle::{CommandLine, Test, shell};
use crate::process::find_program;
use crate::session::{Session, Validation};

/// A digest of the driver's identity, of the programs in the commands and their scripts, and of the
/// other stages. Paths play no part, so it is the same on machines that have the same tools.
/// There is none while a program is missing, as it is for a run from the wrong folder.
pub fn current(session: &Session) -> Option<Digest> {
    let request = &session.request;
    let mut commands = request.test.tools().to_vec();
    if let Test::Script(CommandLine::Text(command)) = &request.test {
        commands.push(command.clone());
    }
    if let Validation::Command(command) = &request.validation {
        commands.push(command.clone());
    }
    let mut files = BTreeSet::from_iter(request.target.with.iter().map(PathBuf::from));
    for command in commands {
        let programs = shell::programs(&command, Path::new("."));
        if (programs.iter()).any(|program| program.name.contains('/') && program.path().is_none()) {
            return None;
        }
        files.extend(programs.iter().filter_map(shell::Program::path));
        for name in shell::names_in_scripts(&programs) {
            // A script may name a tool from its own folder, as in `"$(dirname "$0")/tool"`.
            let folders = programs.iter().filter_map(|program| program.path());
            let beside = folders.map(|path| path.with_file_name(name.trim_start_matches('/')));
            let places = beside
                .chain([PathBuf::from(&name)])
                .chain(find_program(&name));
            files.extend(places.filter(|path| is_program(path)));
        }
    }
    let mut digests = BTreeSet::from_iter(files.iter().filter_map(|path| contents(path)));
    let device = session
        .device()
        .map(|it| format!("{} {}", it.description, it.build));
    digests.extend(device.map(|identity| Digest::of(identity.as_bytes()).0));
    let bytes = Vec::from_iter(digests.into_iter().flat_map(u64::to_le_bytes));
    Some(Digest::of(&bytes))
}

fn is_program(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

fn contents(path: &Path) -> Option<u64> {
    let mut hasher = Xxh3::new();
    std::io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
    Some(hasher.digest())
}
