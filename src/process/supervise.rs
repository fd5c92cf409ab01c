//! Waits for a command, and kills what is left of it.

use std::io;
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::trace::Tracer;
use super::{Cancel, Ending, Fault, kill, orphans, wait};

/// Whose the other children of this process are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Children {
    /// Other commands', or the library caller's.
    Shared,
    /// The command's own [orphans].
    Adopted,
}

/// Waits until `child` exits, reaches `limit` or is cancelled.
pub(super) fn supervise(
    mut child: Child,
    tracer: Option<Tracer>,
    limit: Option<Duration>,
    cancel: &Cancel,
    children: Children,
) -> io::Result<(Ending, Fault)> {
    let leader = child.id();
    let outcome = std::thread::scope(|scope| {
        let _watch = cancel.watch(move || kill::tree(leader));
        let (running, ended) = mpsc::channel::<()>();
        let timer = std::thread::Builder::new().spawn_scoped(scope, move || {
            let late = ended.recv_timeout(limit?) == Err(RecvTimeoutError::Timeout);
            late.then(|| kill::tree(leader))
        })?;
        // Until the tracer is done, a wait here would take the stops that are meant for it.
        let fault = tracer.map_or(Ok(Fault::None), Tracer::finish)?;
        match children {
            Children::Shared => _ = wait::peek(Some(leader as libc::pid_t), libc::WEXITED)?,
            Children::Adopted => orphans::reap_until_end_of(leader)?,
        }
        drop(running);
        io::Result::Ok((matches!(timer.join(), Ok(Some(()))), fault))
    });
    // The command may have left something in the background.
    kill::group(leader);
    let status = child.wait();
    if children == Children::Adopted {
        orphans::kill_all();
    }
    let (timed_out, fault) = outcome?;
    let ending = match (timed_out, status?) {
        _ if cancel.is_cancelled() => Ending::Cancelled,
        (true, _) => Ending::TimedOut,
        (false, status) => Ending::Exited(status),
    };
    Ok((ending, fault))
}
