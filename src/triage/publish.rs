//! Writes what follows from the facts: the bugs' folders, `triage.json` and the page.

use std::fs;
use std::path::Path;

use super::managed::Managed;
use super::record::Bug;
use super::store::{self, ASSEMBLY, PAGE, REDUCED, START, Store, VERDICTS, bug_folder};
use super::{TriageError, disk, groups, page};
use crate::khronos::Tools;
use crate::pipeline::archive::is_archive;
use crate::report::listings;

pub fn publish(store: &Store, tools: &Tools) -> Result<(), TriageError> {
    publish_merged(store, &[], tools)
}

/// `merged` are the bugs of the folders whose facts have been added.
pub fn publish_merged(store: &Store, merged: &[Bug], tools: &Tools) -> Result<(), TriageError> {
    let mut record = store.record();
    let bugs = groups::bugs(&record, &record.bugs, merged);
    for bug in &bugs {
        fill_folder(&store.folder, bug, tools)?;
    }
    for gone in record
        .bugs
        .iter()
        .filter(|old| bugs.iter().all(|bug| bug.name != old.name))
    {
        // It has turned out to be another bug, which has its reductions.
        Managed::open(&bug_folder(&store.folder, gone))?.close()?;
    }
    record.bugs = bugs;
    store.save(&record)?;
    let assembly =
        |bug: &Bug| fs::read_to_string(bug_folder(&store.folder, bug).join(ASSEMBLY)).ok();
    disk::write(
        &store.folder.join(PAGE),
        page::page(&record, assembly).as_bytes(),
    )
}

fn fill_folder(triage: &Path, bug: &Bug, tools: &Tools) -> Result<(), TriageError> {
    let Some(&best) = bug.reductions.first() else {
        return Ok(());
    };
    let is_result = |name: &str| ![START, VERDICTS].contains(&name);
    let files = disk::read_files(&store::reduction_folder(triage, best), is_result)?;
    let Some(module) = files.get(REDUCED) else {
        return Ok(());
    };
    let mut folder = Managed::open(&bug_folder(triage, bug))?;
    if !(folder.is_current(REDUCED, module) && folder.keep(ASSEMBLY)) {
        let words = bytemuck::pod_collect_to_vec(module);
        let text = listings(&words, |it| tools.disassemble_exactly(it)).unwrap_or_else(|error| {
            format!(
                "; cannot be disassembled: {}\n",
                error.to_string().replace('\n', " ")
            )
        });
        folder.put(ASSEMBLY, text.as_bytes())?;
    }
    // Fossilize's tools go by the name.
    if is_archive(module) {
        folder.put("reduced.foz", module)?;
    }
    for (name, bytes) in &files {
        folder.put(name, bytes)?;
    }
    folder.close()
}
