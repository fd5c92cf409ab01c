//! Sees to it that nothing outlives a run, even one that is killed.
//!
//! Commands run under [keepers](super::keeper), which kill them when we hang up. One more child
//! reads the names of our temporary files from a pipe. We and every keeper hold that pipe open, so
//! it ends once nothing can make another file, and the child then removes those that are left.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::keeper::{self, Keeper};
use super::{Temporary, locked, signals, temporary, wait};

const JANITOR_FLAG: &str = concat!("--janitor-", env!("CARGO_PKG_VERSION"));
const KEEPER_FLAG: &str = concat!("--keeper-", env!("CARGO_PKG_VERSION"));

/// The janitor lets chores pile up, since waking it for each would slow quick tests.
const NAP: Duration = Duration::from_millis(20);
const CHORES_AT_ONCE: usize = 64 * 1024;

/// There is one for the whole process, as there is one SIGKILL.
static SERVICE: Mutex<Option<Service>> = Mutex::new(None);

struct Service {
    executable: PathBuf,
    chores: PipeWriter,
    idle: Vec<Keeper>,
    spare_folders: Vec<Temporary>,
}

/// Covers every command and [`Temporary`] that begins while it is held.
/// Dropping it waits until all is clean.
pub struct Janitor(Child);

impl Janitor {
    /// `executable` is an `spv-reduce` of this version.
    pub fn start(executable: &Path) -> io::Result<Janitor> {
        signals::expect_children();
        let mut service = locked(&SERVICE);
        if service.is_some() {
            return Err(io::Error::other("a janitor is already running"));
        }
        let (reader, chores) = io::pipe()?;
        let child = hidden_mode(executable, JANITOR_FLAG)
            .stdin(reader)
            .spawn()?;
        *service = Some(Service {
            executable: executable.to_owned(),
            chores,
            idle: Vec::new(),
            spare_folders: Vec::new(),
        });
        Ok(Janitor(child))
    }

    /// Does the work of the janitor or of a keeper, if this process was started as one.
    pub fn serve_if_asked() -> Option<ExitCode> {
        let serve = match std::env::args_os().nth(1)?.to_str()? {
            JANITOR_FLAG => clean_up,
            KEEPER_FLAG => keeper::serve,
            _ => return None,
        };
        // `killall -9 spv-reduce` must not reach those who clean up after it.
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::set_name(c"spv-janitor");
        Some(serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        // Dropping its folders takes the lock again.
        let ended = locked(&SERVICE).take();
        drop(ended);
        let _ = self.0.wait();
    }
}

/// In a group of its own, it survives a signal to ours.
fn hidden_mode(executable: &Path, flag: &str) -> Command {
    let mut command = Command::new(executable);
    command
        .arg(flag)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    command
}

/// An idle keeper or a new one, if there is a janitor.
pub(super) fn hire() -> io::Result<Option<Keeper>> {
    let mut guard = locked(&SERVICE);
    let Some(service) = guard.as_mut() else {
        return Ok(None);
    };
    if let Some(keeper) = service.idle.pop() {
        return Ok(Some(keeper));
    }
    let mut command = hidden_mode(&service.executable, KEEPER_FLAG);
    command.stdout(service.chores.try_clone()?);
    drop(guard);
    Keeper::spawn(command).map(Some)
}

pub(super) fn release(keeper: Keeper) {
    if let Some(service) = locked(&SERVICE).as_mut() {
        service.idle.push(keeper);
    }
}

/// Runs `change` on the empty folders that wait for a test, if there is a janitor. Without one, a
/// daemon of an earlier test could still be writing to such a folder.
pub(super) fn with_spare_folders<T>(change: impl FnOnce(&mut Vec<Temporary>) -> T) -> Option<T> {
    // Dropping a folder takes the lock, so an unused `change` must outlive it.
    let mut service = locked(&SERVICE);
    Some(change(&mut service.as_mut()?.spare_folders))
}

/// The first byte of a message, which goes on with a path and ends in 0.
#[derive(Clone, Copy)]
pub(super) enum Chore {
    Remove = 1,
    Forget = 2,
}

pub(super) fn tell(chore: Chore, path: &Path) {
    if let Some(service) = locked(&SERVICE).as_mut() {
        let message = [&[chore as u8], path.as_os_str().as_bytes(), &[0]].concat();
        // Without the janitor the run is still sound, and cleans up itself unless it is killed.
        let _ = service.chores.write_all(&message);
    }
}

fn clean_up() -> io::Result<()> {
    signals::intercept(|_| {})?;
    let mut paths = HashSet::new();
    let mut chores = BufReader::with_capacity(CHORES_AT_ONCE, io::stdin());
    loop {
        if chores.buffer().is_empty() {
            let _ = wait::hang_up(io::stdin().as_fd(), Some(Instant::now() + NAP));
        }
        let mut message = Vec::new();
        chores.read_until(0, &mut message)?;
        // A message that was cut short could name a parent folder.
        let [chore, path @ .., 0] = &message[..] else {
            break;
        };
        let path = PathBuf::from(OsStr::from_bytes(path));
        if *chore == Chore::Remove as u8 {
            paths.insert(path);
        } else {
            paths.remove(&path);
        }
    }
    for path in paths {
        let _ = temporary::remove(&path);
    }
    Ok(())
}
