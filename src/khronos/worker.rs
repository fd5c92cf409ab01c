//! The pool of worker processes, and the loop that each of them runs.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ToolError;
use super::message::{self, Operation, Reply, Request};
use crate::process::{Cancel, Death, WorkerProcess, WorkerSide};

/// The only argument of a worker. It holds the version, since the protocol may differ between them.
pub const WORKER_FLAG: &str = concat!("--spirv-tools-worker-", env!("CARGO_PKG_VERSION"));

const MEMORY_LIMIT: u64 = 4 << 30;

/// Starts a worker whenever none is idle, so it grows to the number of simultaneous callers.
pub struct Workers {
    program: PathBuf,
    idle: Mutex<Vec<WorkerProcess>>,
}

impl Workers {
    pub fn new(program: PathBuf) -> Self {
        Workers {
            program,
            idle: Mutex::default(),
        }
    }

    pub fn ask(&self, request: &Request, stop: &Cancel) -> Result<Reply, ToolError> {
        if stop.is_cancelled() {
            return Err(ToolError::Cancelled);
        }
        let mut worker = self.take().map_err(ToolError::Unavailable)?;
        let reply = worker.talk(stop, |channel| {
            request.send(channel.get_mut())?;
            message::receive_reply(channel)
        });
        match reply {
            Ok(reply) => {
                self.idle().push(worker);
                Ok(reply)
            }
            Err(_) => Err(match worker.bury(stop).map_err(ToolError::Unavailable)? {
                Death::Cancelled => ToolError::Cancelled,
                Death::TimedOut => ToolError::TimedOut,
                Death::Crashed(status) => ToolError::Crashed(status),
            }),
        }
    }

    fn take(&self) -> io::Result<WorkerProcess> {
        if let Some(worker) = self.idle().pop() {
            return Ok(worker);
        }
        let mut command = Command::new(&self.program);
        command.arg(WORKER_FLAG);
        WorkerProcess::spawn(command)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<WorkerProcess>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Answers the parent's requests until it hangs up.
pub fn serve() -> io::Result<()> {
    let mut side = WorkerSide::connect(MEMORY_LIMIT)?;
    loop {
        let (operation, text, words) = match message::receive_request(&mut side.channel) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            received => received?,
        };
        let request = Request {
            operation,
            text: &text,
            words: &words,
        };
        let reply = side.within(seconds_allowed(&request), || request.perform());
        message::send_reply(side.channel.get_mut(), &reply)?;
    }
}

/// Giving up on the optimiser costs one candidate. Giving up on the validator can cost the run,
/// and it needs most of a minute for very deep nesting.
fn seconds_allowed(request: &Request) -> u32 {
    let base = if request.operation == Operation::Optimise {
        20
    } else {
        300
    };
    let megabytes = (size_of_val(request.words) + request.text.len()) >> 20;
    base + 30 * megabytes as u32
}
