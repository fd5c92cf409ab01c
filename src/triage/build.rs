//! Which build of the tools a test means just now, so that verdicts on another are not taken for its own.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use xxhash_rust::xxh3::Xxh3;

use super::digest::Digest;
use crate::oracle::{CommandLine, Test, shell};
use crate::process::{self, Cancel, Limits, find_program};
use crate::session::{Session, Validation};

/// How the libraries of C and C++ themselves start. They change with every update of the system.
const RUNTIMES: [&str; 9] = [
    "ld-",
    "libc.",
    "libm.",
    "libdl.",
    "librt.",
    "libpthread.",
    "libgcc_s.",
    "libstdc++.",
    "libc++",
];

/// A digest of the driver's identity, of the programs in the commands and their scripts, of their
/// libraries, and of the other stages. Paths play no part, so it is the same on machines that have the same tools.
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
        let mut names = shell::names_in_scripts(&programs);
        names.extend(shell::names_in(&command));
        names.extend(programs.iter().map(|program| program.name.clone()));
        // A command may enter any folder that it names, and a script its own.
        let scripts = programs
            .iter()
            .filter_map(|program| Some(program.path()?.parent()?.to_owned()));
        let named = names.iter().map(PathBuf::from).filter(|path| path.is_dir());
        let folders = BTreeSet::from_iter(named.chain(scripts).chain(request.options.cwd.clone()));
        for name in &names {
            let below = folders
                .iter()
                .map(|folder| folder.join(name.trim_start_matches('/')));
            let places = below.chain([PathBuf::from(name)]).chain(find_program(name));
            let found = Vec::from_iter(places.filter(|path| is_program(path)));
            let own = programs.iter().find(|program| program.name == *name);
            if found.is_empty() && name.contains('/') && own.is_some_and(|it| it.path().is_none()) {
                return None;
            }
            files.extend(found.into_iter().chain(own.and_then(shell::Program::path)));
        }
    }
    let programs = Vec::from_iter(files.iter().filter(|path| is_program(path)).cloned());
    files.extend(programs.iter().flat_map(|program| libraries(program)));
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

/// Those that it is linked to, where `ldd` can tell.
fn libraries(program: &Path) -> Vec<PathBuf> {
    let mut ldd = Command::new("ldd");
    ldd.arg(Path::new(".").join(program));
    let limits = Limits {
        time: Some(Duration::from_secs(60)),
        ..Limits::default()
    };
    let listing = process::run(ldd, limits, &Cancel::default()).map(|it| it.stdout.to_string());
    let library = |line: &str| {
        let (name, place) = line.trim_start().split_once(" => ")?;
        let is_runtime = RUNTIMES.iter().any(|start| name.starts_with(start));
        Some(PathBuf::from(place.rsplit_once(" (0x")?.0)).filter(|_| !is_runtime)
    };
    Vec::from_iter(listing.unwrap_or_default().lines().filter_map(library))
}

fn contents(path: &Path) -> Option<u64> {
    let mut hasher = Xxh3::new();
    std::io::copy(&mut File::open(path).ok()?, &mut hasher).ok()?;
    Some(hasher.digest())
}
