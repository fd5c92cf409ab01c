//! Reads a child's output streams into bounded memory.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::{Duration, Instant};

/// Bytes kept from each end of a stream.
const KEPT: usize = 16 * 1024;

/// How long to wait for the streams to close once the process group is killed. Only a daemon that
/// left the group holds them for longer.
const GRACE: Duration = Duration::from_millis(50);

/// The start and the end of a stream.
#[derive(Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: usize,
}

impl Captured {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.omitted += excess;
    }
}

impl fmt::Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.head.clone();
        if self.omitted > 0 {
            bytes.extend(format!("\n[{} bytes omitted]\n", self.omitted).bytes());
        }
        bytes.extend(&self.tail);
        f.write_str(&String::from_utf8_lossy(&bytes))
    }
}

/// Reads both streams until they close, or until shortly after `ended` does.
pub(super) fn capture(streams: [OwnedFd; 2], ended: PipeReader) -> io::Result<[Captured; 2]> {
    // poll() skips negative descriptors.
    const CLOSED: i32 = -1;
    let mut streams = streams.map(File::from);
    let mut watched = [
        streams[0].as_raw_fd(),
        streams[1].as_raw_fd(),
        ended.as_raw_fd(),
    ]
    .map(|fd| libc::pollfd {
        fd,
        events: libc::POLLIN,
        revents: 0,
    });
    let mut captured = <[Captured; 2]>::default();
    let mut deadline: Option<Instant> = None;
    let mut buffer = [0; KEPT];

    while watched[..2].iter().any(|stream| stream.fd != CLOSED) {
        let wait = deadline.map_or(-1, |deadline| {
            deadline
                .saturating_duration_since(Instant::now())
                .as_millis() as i32
        });
        // SAFETY: the pointer and the length describe `watched`.
        if unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, wait) } < 0 {
            match io::Error::last_os_error() {
                error if error.kind() == ErrorKind::Interrupted => continue,
                error => return Err(error),
            }
        }
        for ((stream, watch), captured) in streams.iter_mut().zip(&mut watched).zip(&mut captured) {
            if watch.revents != 0 {
                match stream.read(&mut buffer)? {
                    0 => watch.fd = CLOSED,
                    count => captured.push(&buffer[..count]),
                }
            }
        }
        if watched[2].revents != 0 {
            watched[2].fd = CLOSED;
            deadline = Some(Instant::now() + GRACE);
        }
        if wait == 0 {
            break;
        }
    }
    Ok(captured)
}
