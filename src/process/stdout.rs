//! Standard output as the place for a file.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

/// Writes `bytes`, and sends whatever is printed later to standard error, where it spoils nothing.
pub fn finish_stdout(bytes: &[u8]) -> io::Result<()> {
    take_stdout()?.write_all(bytes)
}

/// Gives standard output to the caller alone. Whatever is printed goes to standard error from now on.
pub fn take_stdout() -> io::Result<File> {
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let taken = stdout.as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(taken.into())
}
