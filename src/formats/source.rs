//! The bytes of an input.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

pub const MAX_BYTES: usize = 256 << 20;

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_within_limit(io::stdin().lock());
    }
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    read_within_limit(file)
}

/// The start of a file that has at least `length` bytes.
pub fn head(path: &Path, length: usize) -> Option<Vec<u8>> {
    (path.metadata().ok()?.len() >= length as u64).then_some(())?;
    let mut bytes = vec![0; length];
    File::open(path).ok()?.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

/// A pipe or a device states no length, and may have no end.
fn read_within_limit(mut source: impl Read) -> io::Result<Vec<u8>> {
    const STEP: usize = 1 << 20;
    let mut bytes = Vec::new();
    let mut piece = Vec::with_capacity(STEP / 16);
    while source.by_ref().take(STEP as u64).read_to_end(&mut piece)? > 0 {
        if bytes.len() + piece.len() > MAX_BYTES {
            return Err(too_large());
        }
        bytes.try_reserve(piece.len())?;
        // Asking again after the end would make a terminal wait for a second Ctrl-D.
        let ended = piece.len() < STEP;
        bytes.append(&mut piece);
        if ended {
            break;
        }
    }
    Ok(bytes)
}

fn too_large() -> io::Error {
    let message = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
    io::Error::new(ErrorKind::FileTooLarge, message)
}
