//! Writes what follows from the facts: the bugs' folders, `triage.json` and the page.

use std::fs;
use std::path::{Path, PathBuf};

use super::record::{Bug, Record};
use super::reduce::{REPORT, SCRIPT, START, VERDICTS};
use super::store::{self, INPUTS, REDUCED, Store};
use super::{TriageError, groups, page};
use crate::khronos::Tools;

const ASSEMBLY: &str = "reduced.spvasm";

fn bug_folder(triage: &Path, bug: &Bug) -> PathBuf {
    triage.join("bugs").join(&bug.name)
}

pub fn publish(store: &Store, tools: &Tools) -> Result<(), TriageError> {
    let mut record = store.record();
    let bugs = groups::bugs(&record, &record.bugs);
    for bug in &bugs {
        fill_folder(&store.folder, &record, bug, tools)?;
    }
    for gone in record
        .bugs
        .iter()
        .filter(|old| bugs.iter().all(|bug| bug.name != old.name))
    {
        clear_folder(&bug_folder(&store.folder, gone))?;
    }
    record.bugs = bugs;
    store.save(&record)?;
    let assembly =
        |bug: &Bug| fs::read_to_string(bug_folder(&store.folder, bug).join(ASSEMBLY)).ok();
    store::write(
        &store.folder.join("index.html"),
        page::page(&record, assembly).as_bytes(),
    )
}

/// Files that the user has changed stay as they are, until there is a better module.
fn fill_folder(
    triage: &Path,
    record: &Record,
    bug: &Bug,
    tools: &Tools,
) -> Result<(), TriageError> {
    let Some(&best) = bug
        .reductions
        .first()
        .filter(|_| record.best(bug).is_some())
    else {
        return Ok(());
    };
    let (from, to) = (
        store::reduction_folder(triage, best),
        bug_folder(triage, bug),
    );
    let Some(words) = store::read_words(&from.join(REDUCED))? else {
        return Ok(());
    };
    let is_current = store::read_words(&to.join(REDUCED))?.as_ref() == Some(&words);
    let is_newer = |name: &str| {
        let changed = |folder: &Path| {
            fs::metadata(folder.join(name))
                .and_then(|file| file.modified())
                .ok()
        };
        !is_current || changed(&from) > changed(&to)
    };
    if !is_current {
        store::remove_if_there(&to.join(REPORT))?;
    }
    store::copy_files(&from, &to, |name| {
        ![START, VERDICTS, REDUCED].contains(&name) && is_newer(name)
    })?;
    if !is_current || !to.join(ASSEMBLY).exists() {
        let text = tools.disassemble_exactly(&words).unwrap_or_else(|error| {
            format!(
                "; cannot be disassembled: {}\n",
                error.to_string().replace('\n', " ")
            )
        });
        store::write(&to.join(ASSEMBLY), text.as_bytes())?;
        // Last, since it marks the folder as current.
        store::write(&to.join(REDUCED), bytemuck::cast_slice(&words))?;
    }
    Ok(())
}

/// A bug goes when it turns out to be another. Its reductions stay, and so does what the user added.
fn clear_folder(folder: &Path) -> Result<(), TriageError> {
    for name in [REDUCED, ASSEMBLY, REPORT, SCRIPT, INPUTS] {
        store::remove_if_there(&folder.join(name))?;
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}
