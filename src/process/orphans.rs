//! Supervision for a process that runs one command at a time, and has no other children.

use std::io;
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{Cancel, Ending, kill};

/// How long to wait for killed orphans. One that is stuck in a driver, or belongs to another user,
/// may never die.
const PATIENCE: Duration = Duration::from_millis(250);

/// From now on a descendant whose parent ends becomes our child. Only Linux has this.
pub(super) fn adopt() {
    #[cfg(target_os = "linux")]
    // SAFETY: takes no pointers.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong)
    };
}

/// Waits until `child` exits, reaches `limit` or is cancelled, and then kills all our descendants.
pub(super) fn supervise(
    child: &mut Child,
    limit: Option<Duration>,
    cancel: &Cancel,
) -> io::Result<Ending> {
    let leader = child.id();
    let timed_out = std::thread::scope(|scope| {
        let _watch = cancel.watch(move || kill::tree(leader));
        let (running, ended) = mpsc::channel::<()>();
        let timer = std::thread::Builder::new().spawn_scoped(scope, move || {
            let late = ended.recv_timeout(limit?) == Err(RecvTimeoutError::Timeout);
            late.then(|| kill::tree(leader))
        })?;
        reap_until_end_of(leader)?;
        drop(running);
        io::Result::Ok(matches!(timer.join(), Ok(Some(()))))
    });
    kill::group(leader);
    let status = child.wait();
    kill_orphans();
    Ok(match (timed_out?, status?) {
        _ if cancel.is_cancelled() => Ending::Cancelled,
        (true, _) => Ending::TimedOut,
        (false, status) => Ending::Exited(status),
    })
}

/// Orphans are reaped as they end, since a command may be waiting for its daemon to be gone. The
/// leader is not, so that its id cannot pass to another process while we may still signal it.
fn reap_until_end_of(leader: u32) -> io::Result<()> {
    loop {
        // SAFETY: all zeroes are a valid `siginfo_t`, and a successful call fills in its process.
        let ended = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let result = libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOWAIT);
            (result == 0).then(|| info.si_pid())
        };
        match ended.ok_or_else(io::Error::last_os_error) {
            Ok(process) if process as u32 == leader => return Ok(()),
            Ok(orphan) => _ = reap(orphan),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn kill_orphans() {
    let start = Instant::now();
    loop {
        match reap(-1) {
            1.. => {}
            0 if start.elapsed() < PATIENCE => {
                kill::own_children();
                std::thread::sleep(Duration::from_micros(200));
            }
            _ => return,
        }
    }
}

/// The id of a child that had ended, 0 if they all live, or -1 if there is none.
fn reap(process: libc::pid_t) -> libc::pid_t {
    // SAFETY: a null status is allowed.
    unsafe { libc::waitpid(process, std::ptr::null_mut(), libc::WNOHANG) }
}
