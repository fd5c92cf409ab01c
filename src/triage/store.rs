//! A triage folder on disk: `triage.json`, and a journal of what has happened since it was written.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::disk::{has_contents, read_if_there, restrict, write_durably};
use super::error::{TriageError, at};
use super::record::{Bug, Digest, File, Record, Reduction, StoredFailure, StoredTest, VERSION};
use crate::formats::Readers;
use crate::process::locked;

pub const RECORD: &str = "triage.json";
pub const PAGE: &str = "index.html";
pub const JOURNAL: &str = "journal.jsonl";
pub const REDUCTIONS: &str = "reductions";
pub const INPUTS: &str = "inputs.json";
/// In a reduction's folder, and in a bug's.
pub const REDUCED: &str = "reduced.spv";
pub const FOR_SHORT_COMMAND: &str = "short-command.spv";
pub const ASSEMBLY: &str = "reduced.spvasm";
pub const SCRIPT: &str = "reproduce.sh";
pub const REPORT: &str = "report.md";
/// Where a turn started, and its verdicts. They go when it ends.
pub const START: &str = "start.spv";
pub const VERDICTS: &str = "verdicts.log";

/// A power cut loses the entries of about this long.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

/// Why a reduction can neither go on nor be rechecked.
pub fn module_gone() -> String {
    format!("its {REDUCED} is gone")
}

/// Each replaces what was known, so one that is read twice does no harm.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Unvalidated(Digest, StoredFailure),
    File(String, File),
    Reduction(Digest, Reduction),
}

impl Entry {
    fn apply(self, record: &mut Record) {
        match self {
            Self::Unvalidated(digest, failure) => drop(record.unvalidated.insert(digest, failure)),
            Self::File(path, file) => {
                record
                    .unvalidated
                    .retain(|&digest, _| Some(digest) != file.digest);
                let is_replaced =
                    (record.files.get(&path)).is_some_and(|old| old.digest != file.digest);
                // Its bug must count it as a new file, which outdates a recheck.
                if is_replaced {
                    (record.bugs.iter_mut()).for_each(|bug| bug.files.retain(|held| *held != path));
                }
                record.outdated.remove(&path);
                record.files.insert(path, file);
            }
            Self::Reduction(digest, reduction) => drop(record.reductions.insert(digest, reduction)),
        }
    }
}

pub struct Store {
    pub folder: PathBuf,
    record: Mutex<Record>,
    /// Locked for as long as we use the folder, and written only under `record`'s lock.
    journal: fs::File,
    synced: Mutex<Instant>,
}

impl Store {
    /// Opens or starts the folder of this test.
    pub fn open_for(folder: &Path, test: &StoredTest) -> Result<Self, TriageError> {
        fs::create_dir_all(folder).map_err(at(folder))?;
        if !folder.join(RECORD).exists() {
            // Only what a run that was killed at its start leaves may be there.
            let is_ours = |name: &str| name == JOURNAL || name.starts_with('.');
            let mut entries = fs::read_dir(folder).map_err(at(folder))?.flatten();
            if !entries.all(|entry| is_ours(&entry.file_name().to_string_lossy())) {
                return Err(TriageError::Occupied(folder.to_owned()));
            }
        }
        let store = Self::lock(folder, Some(test))?;
        let mut record = store.record();
        // A test that never gave a verdict, such as a misspelt one, has no claim to the folder.
        if !record.has_verdicts() {
            record.test = test.clone();
        }
        check_same_test(folder, &record.test, test)?;
        drop(record);
        Ok(store)
    }

    pub fn open(folder: &Path) -> Result<Self, TriageError> {
        match folder.join(RECORD).exists() {
            true => Self::lock(folder, None),
            false => Err(TriageError::NoTriage(folder.to_owned())),
        }
    }

    fn lock(folder: &Path, test: Option<&StoredTest>) -> Result<Self, TriageError> {
        let path = folder.join(JOURNAL);
        // The record may be another program's, in whose folder we must leave nothing.
        if !path.exists() && folder.join(RECORD).exists() {
            load(folder)?;
        }
        let journal = fs::File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(at(&path))?;
        // A file system without locks is still usable.
        if let Err(fs::TryLockError::WouldBlock) = journal.try_lock() {
            return Err(TriageError::Busy(folder.to_owned()));
        }
        let record = match (load(folder), test) {
            (Err(TriageError::NoTriage(_)), Some(test)) => Record::new(test.clone()),
            (record, _) => record?,
        };
        let store = Self {
            folder: std::path::absolute(folder).map_err(at(folder))?,
            record: Mutex::new(record),
            journal,
            synced: Mutex::new(Instant::now()),
        };
        // This also drops a last line that a kill cut short, before anything is added to it.
        store.save(&store.record())?;
        Ok(store)
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        locked(&self.record)
    }

    /// Keeps the inputs that were read from `file`.
    pub fn save_inputs(&self, text: &str, file: &Path) -> Result<(), TriageError> {
        restrict(&self.folder, Readers::of(file));
        write_durably(&self.folder.join(INPUTS), text.as_bytes())
    }

    pub(super) fn has_module(&self, digest: Digest) -> bool {
        has_contents(&reduction_folder(&self.folder, digest).join(REDUCED))
    }

    /// What a run that did not come to its end found is still new to the user.
    pub(super) fn begin_run(&self) -> Result<(), TriageError> {
        let mut record = self.record();
        if std::mem::take(&mut record.complete) {
            record.bugs.iter_mut().for_each(|bug| bug.new = false);
        }
        self.save(&record)
    }

    pub(super) fn note(&self, entry: Entry) -> Result<(), TriageError> {
        let mut line = serde_json::to_vec(&entry).expect("an entry is plain data");
        line.push(b'\n');
        let mut record = self.record();
        (&self.journal)
            .write_all(&line)
            .map_err(at(&self.folder.join(JOURNAL)))?;
        entry.apply(&mut record);
        drop(record);
        if let Ok(mut synced) = self.synced.try_lock()
            && synced.elapsed() > SYNC_INTERVAL
        {
            (self.journal.sync_data()).map_err(at(&self.folder.join(JOURNAL)))?;
            *synced = Instant::now();
        }
        Ok(())
    }

    pub(super) fn save(&self, record: &Record) -> Result<(), TriageError> {
        let mut text = serde_json::to_vec_pretty(record).expect("a record is plain data");
        text.push(b'\n');
        write_durably(&self.folder.join(RECORD), &text)?;
        self.journal
            .set_len(0)
            .map_err(at(&self.folder.join(JOURNAL)))
    }
}

pub fn check_same_test(
    folder: &Path,
    held: &StoredTest,
    given: &StoredTest,
) -> Result<(), TriageError> {
    let path = folder.to_owned();
    if !held.is_same_as(given) {
        let (held, given) = (held.clone().into(), given.clone().into());
        return Err(TriageError::OtherTest { path, held, given });
    }
    match held.differing_programs(given) {
        Some([held, given]) => Err(TriageError::OtherProgram { path, held, given }),
        None => Ok(()),
    }
}

pub fn bug_folder(triage: &Path, bug: &Bug) -> PathBuf {
    triage.join("bugs").join(&bug.name)
}

pub fn reduction_folder(triage: &Path, digest: Digest) -> PathBuf {
    triage.join(REDUCTIONS).join(digest.to_string())
}

pub fn load(folder: &Path) -> Result<Record, TriageError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    // The journal comes first: a run that saves in between has put all of it into the record.
    let journal = read_if_there(&folder.join(JOURNAL))?.unwrap_or_default();
    let path = folder.join(RECORD);
    let bytes = read_if_there(&path)?.ok_or_else(|| TriageError::NoTriage(folder.to_owned()))?;
    let damaged = |path: &Path, cause: String| TriageError::Damaged {
        path: path.to_owned(),
        cause,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let Versioned { version } =
        serde_json::from_str(&text).map_err(|cause| damaged(&path, cause.to_string()))?;
    if version > VERSION.into() {
        return Err(TriageError::Newer { path, version });
    }
    let mut record: Record =
        serde_json::from_str(&text).map_err(|cause| damaged(&path, cause.to_string()))?;
    let is_plain = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    if let Some(bug) = record.bugs.iter().find(|bug| !is_plain(&bug.name)) {
        return Err(damaged(
            &path,
            format!(
                "a bug's name has more than letters, digits and hyphens: {:?}",
                bug.name
            ),
        ));
    }
    for (index, line) in journal.split_inclusive(|&byte| byte == b'\n').enumerate() {
        match serde_json::from_slice::<Entry>(line) {
            Ok(entry) => entry.apply(&mut record),
            // A kill cuts the last line short, and a power cut can leave zeros in place of some.
            Err(_) if !line.ends_with(b"\n") || line.contains(&0) => {}
            Err(cause) => {
                let cause = format!(
                    "entry {}: {cause}; delete that line, and its work is done again",
                    index + 1
                );
                return Err(damaged(&folder.join(JOURNAL), cause));
            }
        }
    }
    Ok(record)
}
