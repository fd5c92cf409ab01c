//! The pool of worker processes, and the loop that each of them runs.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::{Refusal, ToolError};
use super::installed::Installed;
use super::message::{self, Operation, Reply, Request};
use super::programs;
use crate::process::{Cancel, Death, WorkerProcess, WorkerSide};

/// The first argument of a worker. It holds the version, since the protocol may differ between them.
/// The installed validator and its banner follow, if there is one.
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

    pub fn ask(&self, request: &Request, installed: Option<&Installed>, stop: &Cancel) -> Reply {
        if stop.is_cancelled() {
            return Err(Refusal::Failed(ToolError::Cancelled));
        }
        let mut worker = self.take(installed).map_err(Refusal::unavailable)?;
        let reply = worker.talk(stop, |channel| {
            request.send(channel.get_mut())?;
            message::receive_reply(channel)
        });
        if let Ok(reply) = reply {
            self.idle().push(worker);
            return reply;
        }
        let death = worker.bury(stop).map_err(Refusal::unavailable)?;
        Err(Refusal::Failed(match death {
            Death::Cancelled => ToolError::Cancelled,
            Death::TimedOut => ToolError::TimedOut,
            Death::Crashed(status) => ToolError::Crashed(status),
        }))
    }

    fn take(&self, installed: Option<&Installed>) -> io::Result<WorkerProcess> {
        if let Some(worker) = self.idle().pop() {
            return Ok(worker);
        }
        let mut command = programs::command(&self.program);
        command.arg(WORKER_FLAG);
        if let Some(installed) = installed {
            command.arg(&installed.validator).arg(&installed.banner);
        }
        WorkerProcess::spawn(command)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<WorkerProcess>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Answers the parent's requests until it hangs up.
pub fn serve() -> io::Result<()> {
    let mut side = WorkerSide::connect(MEMORY_LIMIT)?;
    let mut arguments = std::env::args_os().skip(2);
    let installed = (arguments.next().zip(arguments.next())).and_then(|(validator, banner)| {
        Installed::new(validator.into(), banner.into_string().ok()?)
    });
    loop {
        let answer = |request: Request| {
            WorkerSide::within(seconds_allowed(&request), || {
                request.perform(installed.as_ref())
            })
        };
        let reply = match message::receive_request(&mut side.channel, answer) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            reply => reply?,
        };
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
