//! A thread that traces one command. When the thread ends, the kernel kills all that it traced.

mod crashes;
mod memory;
mod ptrace;
mod registers;
mod stack;
#[cfg(test)]
mod tests;

use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread::JoinHandle;

use libc::{SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU, c_int, pid_t};

use super::Fault;
use crate::process::wait;
use crashes::Crashes;

/// Every thread that this thread traces, and no other thread's children.
const TRACEES: c_int = libc::__WALL | libc::__WNOTHREAD;

pub struct Tracer(JoinHandle<io::Result<Fault>>);

impl Tracer {
    /// Makes the child of `command` name itself to the tracer and wait for it, before it runs
    /// the program. `PTRACE_TRACEME` needs no handshake, but cannot leave a stopped process stopped.
    pub fn prepare(command: &mut Command) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let inherited = ours.as_raw_fd();
        // SAFETY: makes only system calls. `inherited` is open until the child has written.
        unsafe {
            command.pre_exec(move || {
                rustix::io::close(inherited);
                (&theirs).write_all(&std::process::id().to_ne_bytes())?;
                (&theirs).read_exact(&mut [0])
            })
        };
        std::thread::Builder::new()
            .spawn(|| attach(ours))
            .map(Tracer)
    }

    /// Returns once the command has ended, or at once if it is not traced. Leaves it unreaped.
    pub fn finish(self) -> io::Result<Fault> {
        (self.0.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn attach(mut child: UnixStream) -> io::Result<Fault> {
    let mut id = [0; size_of::<pid_t>()];
    child.read_exact(&mut id)?;
    let leader = pid_t::from_ne_bytes(id);
    let seized = ptrace::seize(leader);
    child.write_all(&[0])?;
    if seized {
        follow(leader)
    } else {
        Ok(Fault::TracingDenied)
    }
}

fn follow(leader: pid_t) -> io::Result<Fault> {
    let mut crashes = Crashes::default();
    loop {
        let change = wait::peek(None, libc::WEXITED | libc::WSTOPPED | TRACEES)?;
        let thread = change.process;
        let Some(stop) = change.stop else {
            if thread == leader {
                return Ok(crashes.first());
            }
            crashes.forget(thread);
            // Only now does its parent learn of its end.
            let _ = wait::collect(Some(thread), libc::WEXITED | libc::WNOHANG | TRACEES);
            continue;
        };
        let _ = wait::collect(Some(thread), libc::WSTOPPED | libc::WNOHANG | TRACEES);
        match (stop >> 8, stop & 0xff) {
            (0, signal) => {
                crashes.note(thread, signal);
                ptrace::resume(thread, signal);
            }
            (libc::PTRACE_EVENT_STOP, SIGSTOP | SIGTSTP | SIGTTIN | SIGTTOU) => {
                ptrace::leave_stopped(thread);
            }
            _ => ptrace::resume(thread, 0),
        }
    }
}
