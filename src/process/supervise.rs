//! Waits for a command while reading its output, and kills what is left of it.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::capture::Streams;
use super::trace::Tracer;
use super::{Cancel, Ending, Fault, kill, orphans, wait};

/// What only a keeper has. Its other children are all the command's own [orphans].
#[derive(Clone, Copy)]
pub(super) struct Keeping<'a> {
    /// Anything to read here cancels the command.
    pub orders: BorrowedFd<'a>,
    /// Gets a byte for each `SIGCHLD`.
    pub child_signals: &'a UnixStream,
}

/// Waits until `child` exits, reaches `limit` or is cancelled.
pub(super) fn supervise(
    mut child: Child,
    streams: &mut Streams,
    tracer: Option<Tracer>,
    limit: Option<Duration>,
    cancel: &Cancel,
    keeping: Option<Keeping>,
) -> io::Result<(Ending, Fault)> {
    let leader = Pid::from_child(&child);
    let mut supervisor = Supervisor {
        leader,
        streams,
        deadline: limit.and_then(|limit| Instant::now().checked_add(limit)),
        timed_out: false,
        cancel,
        keeping,
    };
    let watch = cancel.watch(move || kill::tree(leader));
    let fault = match (tracer, keeping) {
        // Starting a thread would add a tenth to the cost of a quick test.
        (None, Some(keeping)) => supervisor.by_signals(keeping.child_signals),
        (tracer, _) => supervisor.by_thread(tracer),
    };
    drop(watch);
    // The command may have left something in the background.
    kill::group(leader);
    let status = child.wait();
    if keeping.is_some() {
        orphans::kill_all();
    }
    let fault = fault?;
    let ending = match (supervisor.timed_out, status?) {
        _ if cancel.is_cancelled() => Ending::Cancelled,
        (true, _) => Ending::TimedOut,
        (false, status) => Ending::Exited(status),
    };
    Ok((ending, fault))
}

struct Supervisor<'a> {
    leader: Pid,
    streams: &'a mut Streams,
    deadline: Option<Instant>,
    timed_out: bool,
    cancel: &'a Cancel,
    keeping: Option<Keeping<'a>>,
}

impl Supervisor<'_> {
    fn by_signals(&mut self, mut child_signals: &UnixStream) -> io::Result<Fault> {
        loop {
            self.until_readable(child_signals.as_fd())?;
            let _count = child_signals.read(&mut [0; 1024])?;
            if orphans::reap_until_end_of(self.leader, libc::WNOHANG)? {
                return Ok(Fault::None);
            }
        }
    }

    fn by_thread(&mut self, tracer: Option<Tracer>) -> io::Result<Fault> {
        let (leader, has_orphans) = (self.leader, self.keeping.is_some());
        let (ended, running) = io::pipe()?;
        let waiter = std::thread::Builder::new().spawn(move || {
            let _running = running;
            // Until the tracer is done, a wait here would take the stops that are meant for it.
            let fault = tracer.map_or(Ok(Fault::None), Tracer::finish)?;
            match has_orphans {
                true => _ = orphans::reap_until_end_of(leader, 0)?,
                false => _ = wait::peek(Some(leader.as_raw_pid()), libc::WEXITED)?,
            }
            Ok(fault)
        })?;
        let watched = self.until_readable(ended.as_fd());
        let fault = waiter.join();
        watched.and(fault.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }

    /// Meanwhile it reads the streams, and kills the command when that is due or we fail.
    fn until_readable(&mut self, news: BorrowedFd) -> io::Result<()> {
        loop {
            let keeping = self.keeping.filter(|_| !self.cancel.is_cancelled());
            let others = [Some(news), keeping.map(|keeping| keeping.orders)];
            let ready = self.streams.read(others, self.deadline);
            let [has_news, has_orders] = ready.inspect_err(|_| kill::tree(self.leader))?;
            if has_orders {
                self.cancel.cancel();
            }
            if has_news {
                return Ok(());
            }
            if self
                .deadline
                .take_if(|due| *due <= Instant::now())
                .is_some()
            {
                self.timed_out = true;
                kill::tree(self.leader);
            }
        }
    }
}
