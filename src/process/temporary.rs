//! Files and folders that go when dropped, or, if we are killed first, when the janitor sees it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::janitor::{self, Chore};

const OWNER_ONLY: u32 = 0o700;

const FOLDER_PREFIX: &str = "spv-reduce";

pub struct Temporary {
    path: PathBuf,
    /// Whether it is a folder in use, which may serve again under a new name.
    is_reusable: bool,
}

impl Temporary {
    /// A private folder among the system's temporary files.
    pub fn folder() -> io::Result<Self> {
        let spare = janitor::with_spare_folders(Vec::pop).flatten();
        let create = |path: &Path| DirBuilder::new().mode(OWNER_ONLY).create(path);
        let mut folder = match spare.filter(|spare| spare.path.is_dir()) {
            Some(spare) => spare,
            None => Self::create(&std::env::temp_dir(), FOLDER_PREFIX, create)?.0,
        };
        folder.is_reusable = janitor::with_spare_folders(|_| ()).is_some();
        Ok(folder)
    }

    /// A new, hidden file in `folder`, with what the umask leaves of `mode`.
    pub fn file(folder: &Path, mode: u32) -> io::Result<(Self, File)> {
        let create = |at: &Path| {
            File::options()
                .write(true)
                .create_new(true)
                .mode(mode)
                .open(at)
        };
        Self::create(folder, ".spv-reduce", create)
    }

    /// Takes charge of a file that is there already, by its absolute path.
    pub fn adopt(path: PathBuf) -> Self {
        janitor::tell(Chore::Remove, &path);
        let is_reusable = false;
        Temporary { path, is_reusable }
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
        let is_reusable = false;
        Ok((Temporary { path, is_reusable }, created))
    }

    /// An absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves nothing in a folder.
    pub fn empty(&self) -> io::Result<()> {
        fs::read_dir(&self.path)?.try_for_each(|entry| {
            let entry = entry?;
            match entry.file_type()?.is_dir() {
                true => fs::remove_dir_all(entry.path()),
                false => fs::remove_file(entry.path()),
            }
        })
    }

    /// Renaming a folder costs far less than removing it and making another, which may wait for the disk.
    fn as_spare(&self) -> Option<Self> {
        let found = fs::symlink_metadata(&self.path).ok()?;
        (found.is_dir() && found.permissions().mode() & 0o7777 == OWNER_ONLY).then_some(())?;
        self.empty().ok()?;
        let rename = |path: &Path| fs::rename(&self.path, path);
        Some(
            Self::create(self.path.parent()?, FOLDER_PREFIX, rename)
                .ok()?
                .0,
        )
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(spare) = self.is_reusable.then(|| self.as_spare()).flatten() {
            janitor::with_spare_folders(|spares| spares.push(spare));
        }
        if remove(&self.path).is_ok() {
            janitor::tell(Chore::Forget, &self.path);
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
