//! A long-lived child that answers requests over a socket, seen from both sides.

use std::io::{self, BufReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::Pid;

use super::resources::{Resource, cap};
use super::{Cancel, kill, signals, wait};

/// Why a worker gave no answer.
pub enum Death {
    Cancelled,
    TimedOut,
    Crashed(ExitStatus),
}

/// The parent's side. Dropping it kills the worker.
pub struct WorkerProcess {
    child: Child,
    channel: BufReader<UnixStream>,
}

impl WorkerProcess {
    /// The socket is the child's standard input, so nothing that it prints can corrupt an answer.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        signals::expect_children();
        let (ours, theirs) = UnixStream::pair()?;
        let child = command
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(WorkerProcess {
            child,
            channel: BufReader::new(ours),
        })
    }

    /// Lends the channel to `exchange`. Cancelling kills the worker, which makes the exchange fail.
    pub fn talk<T>(
        &mut self,
        cancel: &Cancel,
        exchange: impl FnOnce(&mut BufReader<UnixStream>) -> T,
    ) -> T {
        let leader = Pid::from_child(&self.child);
        let _watch = cancel.watch(move || kill::group(leader));
        exchange(&mut self.channel)
    }

    /// Ends a worker that failed to answer, and says what became of it.
    pub fn bury(mut self, cancel: &Cancel) -> io::Result<Death> {
        kill::group(Pid::from_child(&self.child));
        Ok(match self.child.wait()? {
            status if cancel.is_cancelled() || signals::ends_with_us(status, cancel) => {
                Death::Cancelled
            }
            status if status.signal() == Some(libc::SIGALRM) => Death::TimedOut,
            status => Death::Crashed(status),
        })
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The child's side. It enforces its own limits, and ends with its parent even in the midst of work.
pub struct WorkerSide {
    pub channel: BufReader<UnixStream>,
}

fn exit_with_parent() {
    while !matches!(wait::hang_up(io::stdin().as_fd(), None), Ok(true)) {}
    // It leads its group, which holds any program that it is waiting for.
    kill::group(rustix::process::getpid());
    signal_hook::low_level::exit(0);
}

impl WorkerSide {
    /// Connects to the parent, caps this process at `memory` bytes, and turns core dumps off.
    pub fn connect(memory: u64) -> io::Result<Self> {
        cap(Resource::As, memory);
        cap(Resource::Core, 0);
        // `within` relies on it.
        signals::restore(libc::SIGALRM);
        signals::unblock(libc::SIGALRM);
        std::thread::Builder::new().spawn(exit_with_parent)?;
        let socket = io::stdin().as_fd().try_clone_to_owned()?;
        Ok(WorkerSide {
            channel: BufReader::new(socket.into()),
        })
    }

    /// Does `work`; the process dies, as [`Death::TimedOut`], if that takes more than `seconds`.
    pub fn within<T>(seconds: u32, work: impl FnOnce() -> T) -> T {
        // SAFETY: only sets this process's timer.
        unsafe { libc::alarm(seconds) };
        let result = work();
        // SAFETY: only clears that timer.
        unsafe { libc::alarm(0) };
        result
    }
}
