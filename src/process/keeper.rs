//! A child that runs commands for us, one at a time, seen from both sides.
//!
//! It adopts a command's orphans, so whatever descends from it belongs to that command and to no
//! other. It kills them all when the command ends, when we say so, or when we die.

use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, PoisonError};

use rustix::process::Pid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::job::{Job, RemoteError};
use super::supervise::Keeping;
use super::{Cancel, Finished, kill, orphans, run, signals};

#[derive(Serialize, Deserialize)]
enum Order {
    Run(Job),
    Stop,
}

#[derive(Serialize, Deserialize)]
enum News {
    Started {
        leader: i32,
    },
    /// A command that signals its parent means us.
    Signal(i32),
    Done(Result<Finished, RemoteError>),
}

/// Our side. Dropping it hangs up, and waits for the keeper.
pub(super) struct Keeper {
    child: Child,
    orders: Sender,
    news: BufReader<UnixStream>,
}

impl Keeper {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        Ok(Keeper {
            orders: Sender::new(&ours)?,
            news: BufReader::new(ours),
            child: command.stdin(OwnedFd::from(theirs)).spawn()?,
        })
    }

    /// The outer error is the keeper's, and the inner one the command's.
    pub fn run(&mut self, job: Job, cancel: &Cancel) -> io::Result<io::Result<Finished>> {
        self.orders.send(&Order::Run(job));
        let orders = self.orders.clone();
        let _watch = cancel.watch(move || orders.send(&Order::Stop));
        let mut running = None;
        while let Some(news) = receive(&mut self.news) {
            match news {
                News::Started { leader } => running = Pid::from_raw(leader),
                News::Signal(signal) => signals::raise(signal),
                News::Done(result) => return Ok(result.map_err(io::Error::from)),
            }
        }
        if let Some(leader) = running {
            kill::group(leader);
        }
        Err(io::Error::other("the process that runs it was killed"))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.news.get_ref().shutdown(std::net::Shutdown::Both);
        let _ = self.child.wait();
    }
}

/// The keeper's side: takes orders until we hang up.
pub(super) fn serve() -> io::Result<()> {
    signals::expect_children();
    orphans::adopt();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let news = Sender::new(&socket)?;
    let relay = news.clone();
    signals::intercept(move |signal| relay.send(&News::Signal(signal)))?;
    let child_signals = signals::of_children()?;

    let mut orders = BufReader::new(&socket);
    while let Some(order) = receive(&mut orders) {
        // A stop may come too late. While a command runs, nothing else comes.
        let Order::Run(job) = order else { continue };
        let cancel = Cancel::default();
        if !orders.buffer().is_empty() {
            cancel.cancel();
        }
        let keeping = Keeping {
            orders: socket.as_fd(),
            child_signals: &child_signals,
        };
        let started = |leader: Pid| {
            news.send(&News::Started {
                leader: leader.as_raw_pid(),
            })
        };
        let result = run::captured(job.command(), job.limits, &cancel, Some(keeping), started);
        news.send(&News::Done(result.map_err(RemoteError::from)));
    }
    Ok(())
}

/// Writes whole messages, each after its length, from any thread.
#[derive(Clone)]
struct Sender(Arc<Mutex<UnixStream>>);

impl Sender {
    fn new(socket: &UnixStream) -> io::Result<Self> {
        Ok(Sender(Arc::new(Mutex::new(socket.try_clone()?))))
    }

    /// If the other side is gone, the next [`receive`] says so.
    fn send(&self, message: &impl Serialize) {
        let bytes = postcard::to_allocvec(message).expect("messages are plain data");
        let frame = [&bytes.len().to_ne_bytes(), &bytes[..]].concat();
        let mut socket = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = socket.write_all(&frame);
    }
}

/// `None` once the other side is gone.
fn receive<T: DeserializeOwned>(socket: &mut impl Read) -> Option<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length).ok()?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut bytes).ok()?;
    postcard::from_bytes(&bytes).ok()
}
