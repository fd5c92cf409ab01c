//! A command's orphans, in a process that runs one command at a time and has no other children.

use std::io;
use std::time::{Duration, Instant};

use super::{kill, wait};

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

/// Whether the leader has ended; without `WNOHANG` among the `options`, it waits for that.
///
/// Orphans are reaped as they end, since a command may be waiting for its daemon to be gone. The
/// leader is not, so that its id cannot pass to another process while we may still signal it.
pub(super) fn reap_until_end_of(leader: u32, options: libc::c_int) -> io::Result<bool> {
    loop {
        match wait::peek(None, libc::WEXITED | options)?.process {
            0 => return Ok(false),
            process if process as u32 == leader => return Ok(true),
            orphan => _ = reap(orphan),
        }
    }
}

pub(super) fn kill_all() {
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
