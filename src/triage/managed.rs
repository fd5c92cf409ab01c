//! A folder that we keep up to date, and in which the user writes too.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::digest::Digest;
use super::disk::{self, Files};
use super::error::{TriageError, at};

/// What we last wrote to each file. Without it, a file that differs counts as the user's. It is not
/// hidden, since some ways to share a folder leave such files out.
const MANIFEST: &str = "checksums.json";

type Written = BTreeMap<String, Digest>;

pub struct Managed {
    folder: PathBuf,
    before: Written,
    now: Written,
}

impl Managed {
    pub fn open(folder: &Path) -> Result<Self, TriageError> {
        let manifest = disk::read_if_there(&folder.join(MANIFEST))?.unwrap_or_default();
        Ok(Self {
            folder: folder.to_owned(),
            before: serde_json::from_slice(&manifest).unwrap_or_default(),
            now: Written::new(),
        })
    }

    /// Whether the file is there and was made from these bytes, whatever the user has done to it.
    pub fn is_current(&self, name: &str, bytes: &[u8]) -> bool {
        self.before.get(name) == Some(&Digest::of(bytes))
            && disk::has_contents(&self.folder.join(name))
    }

    /// The files that are still as we wrote them.
    pub fn unchanged(&self) -> Result<Files, TriageError> {
        let mut files = disk::read_files(&self.folder, |name| self.before.contains_key(name))?;
        files.retain(|name, bytes| self.is_current(name, bytes));
        Ok(files)
    }

    /// Keeps a file that we wrote, if it is still there.
    pub fn keep(&mut self, name: &str) -> bool {
        let digest = self
            .before
            .get(name)
            .filter(|_| disk::has_contents(&self.folder.join(name)));
        self.now
            .extend(digest.map(|&digest| (name.to_owned(), digest)));
        digest.is_some()
    }

    /// Writes the file if we have something new for it. The user's version then gets another name.
    pub fn put(&mut self, name: &str, bytes: &[u8]) -> Result<(), TriageError> {
        self.now.insert(name.to_owned(), Digest::of(bytes));
        if self.is_current(name, bytes) {
            return Ok(());
        }
        let path = self.folder.join(name);
        match self.on_disk(name)? {
            Some(found) if found == Digest::of(bytes) => return Ok(()),
            Some(found) if Some(&found) != self.before.get(name) => {
                let aside = self.folder.join(format!("edited-{found}-{name}"));
                fs::rename(&path, aside).map_err(at(&path))?;
            }
            _ => disk::create_folder(&self.folder)?,
        }
        disk::write(&path, bytes)
    }

    /// Removes what we wrote earlier and have no more use for, unless the user has changed it.
    pub fn close(self) -> Result<(), TriageError> {
        if self.now == self.before {
            return Ok(());
        }
        for name in disk::files_in(&self.folder) {
            let stale = self
                .before
                .get(&name)
                .filter(|_| !self.now.contains_key(&name));
            if stale.is_some() && stale == self.on_disk(&name)?.as_ref() {
                disk::remove_if_there(&self.folder.join(name))?;
            }
        }
        let manifest = self.folder.join(MANIFEST);
        if self.now.is_empty() {
            disk::remove_if_there(&manifest)?;
            // It stays if the user has anything in it.
            let _ = fs::remove_dir(&self.folder);
            return Ok(());
        }
        disk::write(
            &manifest,
            &serde_json::to_vec(&self.now).expect("names and digests are plain data"),
        )
    }

    fn on_disk(&self, name: &str) -> Result<Option<Digest>, TriageError> {
        let bytes = disk::read_if_there(&self.folder.join(name))?;
        Ok(bytes.filter(|it| !it.is_empty()).map(|it| Digest::of(&it)))
    }
}
