//! Who may read what is made from a file.

use std::fs::{self, Permissions};
use std::ops::BitAnd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use rustix::process::getegid;

const OWNER: u32 = 0o700;
const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;
const READ: u32 = 0o444;

/// The permissions that a copy may have at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readers(u32);

impl Readers {
    pub const ANYONE: Self = Readers(OWNER | GROUP | OTHERS);

    /// Those of a file. A pipe or a terminal says nothing on the matter.
    pub fn of(path: &Path) -> Self {
        let path = if path == Path::new("-") {
            Path::new("/dev/stdin")
        } else {
            path
        };
        match fs::metadata(path).ok().filter(|found| found.is_file()) {
            Some(file) => match Self::of_mode(file.mode()) {
                // A copy gets our group, whose members may be mere others to the original.
                Readers(mode) if mode & OTHERS == 0 && file.gid() != getegid().as_raw() => {
                    Readers(OWNER)
                }
                readers => readers,
            },
            None => Self::ANYONE,
        }
    }

    /// Those who may look into a folder.
    pub fn within(folder: &Path) -> Self {
        fs::metadata(folder).map_or(Self::ANYONE, |found| Self::of_mode(found.mode()))
    }

    fn of_mode(mode: u32) -> Self {
        match (mode & READ & GROUP != 0, mode & READ & OTHERS != 0) {
            (true, true) => Self::ANYONE,
            (true, false) => Readers(OWNER | GROUP),
            (false, _) => Readers(OWNER),
        }
    }

    pub fn limit(self, mode: u32) -> u32 {
        mode & self.0
    }

    /// Takes from a file or a folder what it has beyond them, where the file system allows that.
    pub fn enforce(self, path: &Path) {
        if let Ok(found) = fs::metadata(path)
            && found.mode() & Self::ANYONE.0 & !self.0 != 0
        {
            let mode = found.mode() & (self.0 | !Self::ANYONE.0);
            let _ = fs::set_permissions(path, Permissions::from_mode(mode));
        }
    }
}

impl Default for Readers {
    fn default() -> Self {
        Self::ANYONE
    }
}

impl BitAnd for Readers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Readers(self.0 & other.0)
    }
}
