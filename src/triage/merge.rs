//! Joins triage folders.

use std::path::{Path, PathBuf};

use super::record::{File, Record};
use super::salvage::Remains;
use super::store::{self, INPUTS, Store};
use super::{TriageError, disk, publish, salvage};
use crate::formats::Readers;
use crate::khronos::Tools;

/// Adds `sources` to `target`, which may be new, or one of them. Only `target` changes.
pub fn merge(sources: &[PathBuf], target: &Path, tools: &Tools) -> Result<Store, TriageError> {
    let records: Vec<Record> = sources
        .iter()
        .map(|source| store::load(source))
        .collect::<Result<_, _>>()?;
    let test = &records
        .first()
        .ok_or_else(|| TriageError::NoTriage(target.to_owned()))?
        .test;
    for (source, record) in sources.iter().zip(&records) {
        store::check_same_test(source, &record.test, test)?;
    }
    let store = Store::open_for(target, test)?;
    (sources.iter()).for_each(|source| disk::restrict(&store.folder, Readers::within(source)));
    salvage::restore(&store)?;
    let is_target = |source: &PathBuf| source.canonicalize().ok() == target.canonicalize().ok();
    let complete = records.iter().all(|record| record.complete) && !store.record().interrupted;
    if !sources.iter().any(is_target) {
        store.begin_run()?;
    }
    let mut bugs = Vec::new();
    for (source, record) in sources
        .iter()
        .zip(records)
        .filter(|(source, _)| !is_target(source))
    {
        bugs.extend_from_slice(&record.bugs);
        add(&mut store.record(), &store.folder, source, record)?;
    }
    store.record().complete = complete;
    publish::publish_merged(&store, &bugs, tools)?;
    Ok(store)
}

fn add(all: &mut Record, target: &Path, source: &Path, record: Record) -> Result<(), TriageError> {
    // With verdicts of several builds, the next run tests all files again.
    all.build = record
        .build
        .filter(|_| all.build == record.build || !all.has_verdicts());
    all.outdated.extend(record.outdated.iter().cloned());
    if let Some(inputs) = disk::read_if_there(&source.join(INPUTS))? {
        disk::write_durably(&target.join(INPUTS), &inputs)?;
    }
    for &digest in record.reductions.keys() {
        let remains = Remains::read(source, &record, digest)?;
        if (all.reductions.get(&digest)).is_none_or(|known| remains.reduction.rank() < known.rank())
        {
            remains.put_into(target, all, digest)?;
        }
    }
    for (path, file) in record.files {
        add_file(all, path, file);
    }
    all.shards.extend(record.shards);
    all.retries = all.retries.max(record.retries);
    Ok(())
}

fn add_file(all: &mut Record, mut path: String, file: File) {
    // Two machines may have different modules under one path.
    let known = all.files.get(&path).and_then(|known| known.digest);
    if let Some((known, digest)) = known.zip(file.digest)
        && known != digest
    {
        path = format!("{path} ({digest})");
    }
    // A failure on one machine outweighs a timeout or a success on another.
    let weight = |file: &File| (file.failure().is_some(), file.digest.is_some());
    if all
        .files
        .get(&path)
        .is_none_or(|known| weight(known) <= weight(&file))
    {
        all.files.insert(path, file);
    }
}
