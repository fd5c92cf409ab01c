//! The signals that we receive.

use std::io;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGXFSZ, c_int};
use signal_hook::iterator::Signals;

use super::Cancel;

/// A repeat this soon is the same request: `timeout` signals its child and then its group.
const ECHO: Duration = Duration::from_secs(1);
/// How long after a child's signal ours may come.
const STRAGGLE: Duration = Duration::from_millis(200);

/// Turns the signals that ask a program to end into a cancellation. Children have process groups
/// of their own, so the terminal's Ctrl-C reaches them in no other way. A later signal ends us
/// at once, since no cancellation frees a write to a pipe that nobody reads.
pub struct Interrupts {
    first: Arc<OnceLock<c_int>>,
}

impl Interrupts {
    pub fn forward_to(cancel: Cancel) -> io::Result<Self> {
        // Once handled, a limit on file size fails the write, as a full disk does, and not us.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let first = Arc::new(OnceLock::new());
        let record = first.clone();
        let mut since = None;
        intercept(move |signal| {
            if since.get_or_insert_with(Instant::now).elapsed() > ECHO {
                signal_hook::low_level::exit(128 + signal);
            }
            record.get_or_init(|| signal);
            cancel.cancel();
        })?;
        Ok(Interrupts { first })
    }

    /// The conventional exit code for the first signal received, if there was one.
    pub fn exit_code(&self) -> Option<u8> {
        self.first.get().map(|&signal| 128 + signal as u8)
    }
}

/// Calls `handle`, on a thread of its own, with each signal that asks this process to end.
pub(super) fn intercept(handle: impl FnMut(c_int) + Send + 'static) -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT])?;
    // `nohup` asks us to outlive the terminal.
    if !is_ignored(SIGHUP) {
        signals.add_signal(SIGHUP)?;
    }
    std::thread::Builder::new().spawn(move || signals.forever().for_each(handle))?;
    Ok(())
}

/// A socket that gets a byte when a child of this process changes.
pub(super) fn of_children() -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    signal_hook::low_level::pipe::register(SIGCHLD, writer)?;
    unblock(SIGCHLD);
    Ok(reader)
}

/// Whatever started us may have blocked it, and that is inherited.
pub(super) fn unblock(signal: c_int) {
    // SAFETY: the set is a local that `sigemptyset` initialises, and only this thread's mask changes.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}

/// Whether a child died of a request to end that reaches us too. Slurm and systemd signal a job's
/// processes one by one, and the child's death must not pass for its answer.
pub(super) fn ends_with_us(child: ExitStatus, cancel: &Cancel) -> bool {
    let signal = child.signal().or(child.code().map(|code| code - 128));
    matches!(signal, Some(SIGHUP | SIGINT | SIGKILL | SIGTERM)) && cancel.comes_within(STRAGGLE)
}

pub(super) fn raise(signal: c_int) {
    let _ = signal_hook::low_level::raise(signal);
}

/// With `SIGCHLD` inherited as ignored, exit statuses are lost.
pub(super) fn expect_children() {
    static RESET: Once = Once::new();
    RESET.call_once(|| {
        if is_ignored(SIGCHLD) {
            restore(SIGCHLD);
        }
    });
}

pub(super) fn restore(signal: c_int) {
    // SAFETY: restores the default action; no handler is involved.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

pub(super) fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and a null new action only queries.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
