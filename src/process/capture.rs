//! Reads a child's output streams into bounded memory.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use super::excerpt::{Captured, Sieve};
use super::wait;

const CHUNK: usize = 16 * 1024;

const FULL_PIPE: usize = 64 * 1024;

/// How long to wait for the streams to close once the process group is killed. Only a daemon that
/// left the group holds them for longer.
const GRACE: Duration = Duration::from_millis(50);

/// A command's standard output and error, until each has closed.
pub(super) struct Streams {
    open: [Option<File>; 2],
    captured: [Sieve; 2],
}

impl Streams {
    pub fn new(streams: [OwnedFd; 2]) -> Self {
        Streams {
            open: streams.map(|stream| Some(stream.into())),
            captured: Default::default(),
        }
    }

    /// Waits until anything is readable or `deadline` passes, and says which of `others` are.
    pub fn read(
        &mut self,
        others: [Option<BorrowedFd>; 2],
        deadline: Option<Instant>,
    ) -> io::Result<[bool; 2]> {
        let [stdout, stderr] = self
            .open
            .each_ref()
            .map(|open| open.as_ref().map(File::as_fd));
        let [ready @ .., first, second] =
            wait::readable([stdout, stderr, others[0], others[1]], deadline)?;
        for ((open, captured), is_ready) in self.open.iter_mut().zip(&mut self.captured).zip(ready)
        {
            if let Some(stream) = open.as_mut().filter(|_| is_ready) {
                let mut buffer = [0; CHUNK];
                match stream.read(&mut buffer)? {
                    0 => *open = None,
                    count => captured.push(&buffer[..count]),
                }
            }
        }
        Ok([first, second])
    }

    /// Reads what is left of a command that has ended.
    pub fn finish(mut self) -> io::Result<[Captured; 2]> {
        let deadline = Instant::now() + GRACE;
        // A pipe may be full, however late we get to it.
        let mut reads = 0;
        while self.open.iter().any(Option::is_some)
            && (reads < FULL_PIPE / CHUNK || Instant::now() < deadline)
        {
            self.read([None, None], Some(deadline))?;
            reads += 1;
        }
        Ok(self.captured.map(Sieve::finish))
    }
}
