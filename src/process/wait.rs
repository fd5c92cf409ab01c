//! Waits for news of a child.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Instant;

use libc::{c_int, pid_t};
use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;

pub(super) struct Change {
    pub process: pid_t,
    /// The signal, with any `ptrace` event above its low byte. `None` if the process has ended.
    pub stop: Option<c_int>,
}

/// The next change in `process`, or in any child. It stays there for a later call to collect.
pub(super) fn peek(process: Option<pid_t>, options: c_int) -> io::Result<Change> {
    collect(process, options | libc::WNOWAIT)
}

/// `rustix` has `waitid`, but does not say which child changed.
pub(super) fn collect(process: Option<pid_t>, options: c_int) -> io::Result<Change> {
    let (kind, id) = process.map_or((libc::P_ALL, 0), |id| (libc::P_PID, id as libc::id_t));
    loop {
        // SAFETY: all zeroes are a valid `siginfo_t`, and the call fills in the fields read here.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            if libc::waitid(kind, id, &mut info, options) == 0 {
                return Ok(Change {
                    process: info.si_pid(),
                    stop: (info.si_code == libc::CLD_TRAPPED).then(|| info.si_status()),
                });
            }
        }
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
}

/// Which of these can be read or have closed. None, if `deadline` or a signal comes first.
pub(super) fn readable<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    deadline: Option<Instant>,
) -> io::Result<[bool; N]> {
    poll(sources, PollFlags::IN, deadline)
}

/// Waits until the other side hangs up or `deadline` passes, whatever it writes.
pub(super) fn hang_up(source: BorrowedFd, deadline: Option<Instant>) -> io::Result<bool> {
    // Asked for no event, poll() still reports a hang-up.
    poll([Some(source)], PollFlags::empty(), deadline).map(|[has_closed]| has_closed)
}

fn poll<const N: usize>(
    sources: [Option<BorrowedFd>; N],
    events: PollFlags,
    deadline: Option<Instant>,
) -> io::Result<[bool; N]> {
    let mut watched: Vec<_> = (sources.iter().flatten())
        .map(|source| PollFd::new(source, events))
        .collect();
    let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let left = left.and_then(|left| left.try_into().ok());
    match rustix::event::poll(&mut watched, left.as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut ready = watched.iter().map(|source| !source.revents().is_empty());
    Ok(sources.map(|source| source.is_some() && ready.next() == Some(true)))
}
