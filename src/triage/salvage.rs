//! Moves a reduction's files, and makes the most of a folder that was copied without `reductions/`.

use std::path::Path;

use super::assess::size_of;
use super::disk::{self, Files};
use super::error::TriageError;
use super::managed::Managed;
use super::record::{Digest, Record, Reduction, State};
use super::store::{self, ASSEMBLY, REDUCED, START, Store};

/// What is left of a reduction. Without a module, it still says which bug its file shows.
pub struct Remains {
    pub reduction: Reduction,
    files: Files,
}

impl Remains {
    /// From its own folder, or else from that of the bug whose best it is.
    pub fn read(triage: &Path, record: &Record, digest: Digest) -> Result<Self, TriageError> {
        let mut reduction = record.reductions[&digest].clone();
        let mut files = disk::read_files(&store::reduction_folder(triage, digest), |_| true)?;
        files.retain(|_, bytes| !bytes.is_empty());
        if let Some(start) = files.get(START).cloned() {
            files.entry(REDUCED.to_owned()).or_insert(start);
        }
        if !files.contains_key(REDUCED)
            && let Some(bug) =
                (record.bugs.iter()).find(|bug| bug.reductions.first() == Some(&digest))
        {
            files = Managed::open(&store::bug_folder(triage, bug))?.unchanged()?;
            files.remove(ASSEMBLY);
        }
        match files.get(REDUCED) {
            Some(module) if module.len() == reduction.size.bytes => {}
            // A run was killed before the files had caught up with the record, or the reverse.
            Some(module) => {
                reduction.result = None;
                reduction.size = size_of(&bytemuck::pod_collect_to_vec(module));
                if reduction.state == State::Done {
                    reduction.state = State::Waiting;
                }
            }
            None => {
                reduction.size = reduction.failure.size;
                reduction.state = State::Failed {
                    reason: store::module_gone(),
                };
                files.clear();
            }
        }
        Ok(Self { reduction, files })
    }

    pub fn put_into(
        mut self,
        triage: &Path,
        record: &mut Record,
        digest: Digest,
    ) -> Result<(), TriageError> {
        if let Some(module) = self.files.remove(REDUCED) {
            let folder = store::reduction_folder(triage, digest);
            disk::create_folder(&folder)?;
            for name in disk::files_in(&folder)
                .iter()
                .filter(|name| *name != REDUCED)
            {
                disk::remove_if_there(&folder.join(name))?;
            }
            for (name, bytes) in &self.files {
                disk::write(&folder.join(name), bytes)?;
            }
            // Last, since it marks the folder as whole.
            disk::write_durably(&folder.join(REDUCED), &module)?;
        }
        record.reductions.insert(digest, self.reduction);
        Ok(())
    }
}

pub fn restore(store: &Store) -> Result<(), TriageError> {
    let mut record = store.record();
    let bare: Vec<Digest> = (record.reductions.keys().copied())
        .filter(|&digest| !store.has_module(digest))
        .collect();
    for digest in bare {
        Remains::read(&store.folder, &record, digest)?.put_into(
            &store.folder,
            &mut record,
            digest,
        )?;
    }
    Ok(())
}
