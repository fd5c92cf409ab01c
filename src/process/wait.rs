//! Waits for news of a child.

use std::io;

use libc::{c_int, pid_t};

pub(super) struct Change {
    pub process: pid_t,
    /// The signal, with any `ptrace` event above its low byte. `None` if the process has ended.
    pub stop: Option<c_int>,
}

/// The next change in `process`, or in any child. It stays there for a later call to collect.
pub(super) fn peek(process: Option<pid_t>, options: c_int) -> io::Result<Change> {
    collect(process, options | libc::WNOWAIT)
}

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
