//! Reads a child's output streams into bounded memory.

use std::fs::File;
use std::io::{self, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use super::excerpt::{Captured, Sieve};
use super::wait;

const CHUNK: usize = 16 * 1024;

const FULL_PIPE: usize = 64 * 1024;

/// How long to wait for the streams to close once the process group is killed. Only a daemon that
/// left the group holds them for longer.
const GRACE: Duration = Duration::from_millis(50);

/// A shell can name only the descriptors below this one.
pub(super) const DESCRIPTORS: usize = 10;

/// What a command writes to, by descriptor, until each has closed.
#[derive(Default)]
pub(super) struct Streams {
    open: [Option<File>; DESCRIPTORS],
    captured: [Sieve; DESCRIPTORS],
}

impl Streams {
    /// Gives the end that the command is to have as `descriptor`.
    pub fn open(&mut self, descriptor: usize) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        self.open[descriptor] = Some(OwnedFd::from(reader).into());
        Ok(writer)
    }

    /// Waits until anything is readable or `deadline` passes, and says which of `others` are.
    pub fn read(
        &mut self,
        others: [Option<BorrowedFd>; 2],
        deadline: Option<Instant>,
    ) -> io::Result<[bool; 2]> {
        let sources: [_; DESCRIPTORS + 2] = std::array::from_fn(|at| match self.open.get(at) {
            Some(open) => open.as_ref().map(File::as_fd),
            None => others[at - DESCRIPTORS],
        });
        let [ready @ .., first, second] = wait::readable(sources, deadline)?;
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
    pub fn finish(mut self) -> io::Result<[Captured; DESCRIPTORS]> {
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
