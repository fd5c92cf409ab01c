//! Runs a command in a process group of its own, and leaves nothing of that group alive.

use std::fmt;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::capture::{DESCRIPTORS, Streams};
use super::excerpt::Captured;
use super::job::{Job, RawStatus};
use super::resources::{Resource, cap};
use super::supervise::{Keeping, supervise};
use super::trace::Tracer;
use super::{Cancel, Fault, janitor, signals};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(#[serde(with = "RawStatus")] ExitStatus),
    TimedOut,
    Cancelled,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(status) => match status.code() {
                Some(code) => write!(f, "exited with status {code}"),
                None => write!(f, "was ended by {status}"),
            },
            Ending::TimedOut => f.write_str("timed out"),
            Ending::Cancelled => f.write_str("was cancelled"),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    pub ending: Ending,
    pub elapsed: Duration,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Of the descriptors from 3 on.
    pub further: Vec<Captured>,
    pub fault: Fault,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub time: Option<Duration>,
    /// Bytes of address space, for each process.
    pub memory: Option<u64>,
    /// Find the [`Fault`]. A traced command cannot itself use `ptrace`, as debuggers and
    /// LeakSanitizer do.
    pub trace: bool,
    /// A bit for each descriptor from 3 to 9 that is captured, as standard error is.
    pub further_streams: u16,
}

/// Runs `command`, with no standard input, until it exits, runs out of time or is cancelled. Only
/// its program, arguments, folder and single variables count. A daemon that has left both its group
/// and its parent dies only if there is a [`Janitor`](super::Janitor).
pub fn run(command: Command, limits: Limits, cancel: &Cancel) -> io::Result<Finished> {
    let job = || Job::new(&command, limits);
    let mut finished = match run_job(job(), cancel) {
        Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {
            run_job(job().through_shell(), cancel)
        }
        result => result,
    }?;
    if matches!(finished.ending, Ending::Exited(status) if signals::ends_with_us(status, cancel)) {
        finished.ending = Ending::Cancelled;
    }
    Ok(finished)
}

fn run_job(job: Job, cancel: &Cancel) -> io::Result<Finished> {
    signals::expect_children();
    let hired = janitor::hire()
        .map_err(|error| io::Error::other(format!("cannot start a process to run it: {error}")))?;
    let Some(mut keeper) = hired else {
        return captured(job.command(), job.limits, cancel, None, |_| {});
    };
    let result = keeper.run(job, cancel)?;
    janitor::release(keeper);
    result
}

/// Starts `command`, gives its id to `started`, and reads its output until it has ended.
pub(super) fn captured(
    mut command: Command,
    limits: Limits,
    cancel: &Cancel,
    keeping: Option<Keeping>,
    started: impl FnOnce(Pid),
) -> io::Result<Finished> {
    if let Some(bytes) = limits.memory {
        // SAFETY: `cap` makes only system calls, which are allowed between fork and exec.
        unsafe {
            command.pre_exec(move || {
                cap(Resource::As, bytes);
                Ok(())
            })
        };
    }
    let mut streams = Streams::default();
    command
        .stdin(Stdio::null())
        .stdout(streams.open(1)?)
        .stderr(streams.open(2)?)
        .process_group(0);
    let tracer = limits
        .trace
        .then(|| Tracer::prepare(&mut command))
        .transpose()?;
    // After the tracer, whose socket may have one of these numbers.
    for descriptor in (3..DESCRIPTORS).filter(|it| limits.further_streams >> it & 1 == 1) {
        let writer = fcntl_dupfd_cloexec(streams.open(descriptor)?, DESCRIPTORS as RawFd)?;
        // SAFETY: `dup2` is allowed between fork and exec. `rustix` cannot name a closed descriptor.
        unsafe {
            command.pre_exec(
                move || match libc::dup2(writer.as_raw_fd(), descriptor as RawFd) {
                    -1 => Err(io::Error::last_os_error()),
                    _ => Ok(()),
                },
            )
        };
    }

    let start = Instant::now();
    let child = command.spawn()?;
    // The command holds our copies of the streams' writing ends.
    drop(command);
    started(Pid::from_child(&child));
    let (ending, fault) = supervise(child, &mut streams, tracer, limits.time, cancel, keeping)?;
    let elapsed = start.elapsed();
    let [_, stdout, stderr, further @ ..] = streams.finish()?;
    Ok(Finished {
        ending,
        fault,
        elapsed,
        stdout,
        stderr,
        further: further.into(),
    })
}

/// Whether our caller has opened this descriptor, so that the commands that we run have it too.
pub fn is_inherited(descriptor: u8) -> bool {
    // SAFETY: only reads flags, and fails for a closed descriptor, which `rustix` cannot name.
    let flags = unsafe { libc::fcntl(descriptor.into(), libc::F_GETFD) };
    flags != -1 && flags & libc::FD_CLOEXEC == 0
}

/// The absolute path of the program that `PATH` gives for a bare name.
pub fn find_program(name: impl AsRef<Path>) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(&name))
        .find(|path| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        })
        .and_then(|path| std::path::absolute(path).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(line: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }

    #[test]
    fn gives_the_status_and_both_streams() {
        let command = shell("cat; echo out; echo err >&2; exit 3");
        let finished = run(command, Limits::default(), &Cancel::default()).unwrap();
        assert_eq!(finished.ending.to_string(), "exited with status 3");
        assert_eq!(finished.stdout.to_string(), "out\n");
        assert_eq!(finished.stderr.to_string(), "err\n");
    }

    #[test]
    fn keeps_both_ends_of_long_output() {
        let command = shell("echo first; head -c 1000000 /dev/zero; echo last");
        let text = run(command, Limits::default(), &Cancel::default())
            .unwrap()
            .stdout
            .to_string();
        assert!(text.starts_with("first\n") && text.ends_with("last\n"));
        assert!(text.contains("bytes omitted") && text.len() < 40_000);
    }

    #[test]
    fn endless_output_still_times_out() {
        let finished = run(
            shell("yes"),
            Limits {
                time: Some(Duration::from_millis(50)),
                ..Limits::default()
            },
            &Cancel::default(),
        );
        assert_eq!(finished.unwrap().ending, Ending::TimedOut);
    }

    #[test]
    fn only_a_request_to_end_is_put_down_to_our_own_end() {
        let cancelled = Cancel::default();
        cancelled.cancel();
        for (line, is_request) in [
            ("kill -TERM $$", true),
            ("kill -KILL $$", true),
            ("exit 130", true),
            ("kill -SEGV $$", false),
            ("exit 15", false),
        ] {
            let finished = run(shell(line), Limits::default(), &Cancel::default());
            let Ending::Exited(status) = finished.unwrap().ending else {
                panic!("{line} did not exit");
            };
            assert_eq!(
                signals::ends_with_us(status, &cancelled),
                is_request,
                "{line}"
            );
        }
    }

    #[test]
    fn cancelling_a_parent_ends_the_command() {
        let parent = Cancel::default();
        let child = parent.child();
        let running =
            std::thread::spawn(move || run(shell("sleep 1000; true"), Limits::default(), &child));
        std::thread::sleep(Duration::from_millis(20));
        parent.cancel();
        assert_eq!(running.join().unwrap().unwrap().ending, Ending::Cancelled);
    }
}
