//! Appends to files that several processes write, any of which may be killed in mid-write.
//! The layer compiles this file too, so it needs nothing but the standard library.

use std::ffi::{c_int, c_ulong};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

const FILE_HEADER: u64 = 16;
const ENTRY_HEADER: u64 = 56;
/// Where the length of its payload lies in an entry.
const LENGTH_OFFSET: u64 = 40;

/// It is opened anew for each write, since a program may close descriptors that are not its own.
pub struct SharedArchive {
    path: PathBuf,
    /// Up to here the file is known to hold whole entries.
    whole: u64,
}

impl SharedArchive {
    /// The file must have its header.
    pub fn new(path: PathBuf) -> Self {
        let whole = FILE_HEADER;
        SharedArchive { path, whole }
    }

    pub fn append(&mut self, entries: &[u8]) -> io::Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let file = File::options().read(true).append(true).open(&self.path)?;
        // Some file systems have no locks. Then what looks cut off may be another's write.
        if file.lock().is_err() {
            return append(&file, entries);
        }
        let appended = self.trim(&file).and_then(|()| append(&file, entries));
        // Closing would not do, if another thread has forked.
        appended.and(file.unlock())
    }

    /// A reader forgives a cut-off entry only at the end.
    fn trim(&mut self, file: &File) -> io::Result<()> {
        let length = file.metadata()?.len();
        while self.whole + ENTRY_HEADER <= length {
            let mut payload = [0; 4];
            file.read_exact_at(&mut payload, self.whole + LENGTH_OFFSET)?;
            match self.whole + ENTRY_HEADER + u64::from(u32::from_le_bytes(payload)) {
                end if end <= length => self.whole = end,
                _ => break,
            }
        }
        match self.whole < length {
            true => file.set_len(self.whole),
            false => Ok(()),
        }
    }
}

pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    check_size_limit(file.metadata()?.len() + bytes.len() as u64)?;
    file.write_all(bytes)
}

/// A write past the limit would kill the program with `SIGXFSZ`.
pub fn check_size_limit(length: u64) -> io::Result<()> {
    const RLIMIT_FSIZE: c_int = 1;
    unsafe extern "C" {
        fn getrlimit(resource: c_int, limits: *mut c_ulong) -> c_int;
    }
    let mut limits = [c_ulong::MAX; 4];
    // SAFETY: there is room for the two limits at any width. The soft one comes first.
    unsafe { getrlimit(RLIMIT_FSIZE, limits.as_mut_ptr()) };
    match u128::from(length) <= u128::from(limits[0]) {
        true => Ok(()),
        false => Err(io::ErrorKind::FileTooLarge.into()),
    }
}
