//! A command's orphans, in a process that runs one command at a time and has no other children.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, WaitOptions};

use super::{kill, wait};

/// How long to wait for killed orphans. One that is stuck in a driver, or belongs to another user,
/// may never die.
const PATIENCE: Duration = Duration::from_millis(250);

/// From now on a descendant whose parent ends becomes our child. Only Linux has this.
pub(super) fn adopt() {
    #[cfg(target_os = "linux")]
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Whether the leader has ended; without `WNOHANG` among the `options`, it waits for that.
///
/// Orphans are reaped as they end, since a command may be waiting for its daemon to be gone. The
/// leader is not, so that its id cannot pass to another process while we may still signal it.
pub(super) fn reap_until_end_of(leader: Pid, options: libc::c_int) -> io::Result<bool> {
    loop {
        match Pid::from_raw(wait::peek(None, libc::WEXITED | options)?.process) {
            None => return Ok(false),
            Some(process) if process == leader => return Ok(true),
            orphan => _ = process::waitpid(orphan, WaitOptions::NOHANG),
        }
    }
}

pub(super) fn kill_all() {
    let start = Instant::now();
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            Ok(None) if start.elapsed() < PATIENCE => {
                kill::own_children();
                std::thread::sleep(Duration::from_micros(200));
            }
            _ => return,
        }
    }
}
