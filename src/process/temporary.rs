//! Files and folders that go when dropped, or, if we are killed first, when the janitor sees it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::janitor::{self, Chore};

const OWNER_ONLY: u32 = 0o700;

pub struct Temporary(PathBuf);

impl Temporary {
    /// A private folder among the system's temporary files.
    pub fn folder() -> io::Result<Self> {
        let create = |path: &Path| DirBuilder::new().mode(OWNER_ONLY).create(path);
        Ok(Self::create(&std::env::temp_dir(), "spv-reduce", create)?.0)
    }

    /// A hidden file in `folder`, with a new file's usual permissions unless others are given.
    pub fn file(folder: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<Self> {
        let (temporary, mut file) = Self::create(folder, ".spv-reduce", |at| File::create_new(at))?;
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set.
            let _ = file.set_permissions(permissions);
        }
        file.write_all(bytes)?;
        // A network file system may report a full disk only now, and dropping would ignore that.
        // SAFETY: the descriptor is ours, and is not used again.
        match unsafe { libc::close(file.into_raw_fd()) } {
            0 => Ok(temporary),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// The janitor learns the name first, so that the file never exists without its knowing.
    fn create<T>(
        parent: &Path,
        prefix: &str,
        create: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<(Self, T)> {
        let name = format!("{prefix}-{}-{:08x}", std::process::id(), fastrand::u32(..));
        let path = std::path::absolute(parent.join(name))?;
        janitor::tell(Chore::Remove, &path);
        let created = create(&path).inspect_err(|_| janitor::tell(Chore::Forget, &path))?;
        Ok((Temporary(path), created))
    }

    /// An absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if remove(&self.0).is_ok() {
            janitor::tell(Chore::Forget, &self.0);
        }
    }
}

/// Removes whatever a test has made of `path`, and follows no link.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock(path);
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    }
}

fn unlock(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(OWNER_ONLY));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        folders.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
}
