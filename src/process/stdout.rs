//! Standard output as the place for a file.

use std::io::{self, Write};

/// Writes `bytes`, and sends whatever is printed later to standard error, where it spoils nothing.
pub fn finish_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()?;
    // SAFETY: takes no pointers, and both descriptors stay open.
    match unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
