//! Carries a folder over to a new build of its tools. No bug or reduction goes.

use super::record::Status;
use super::store::{self, VERDICTS};
use super::{Triage, TriageError, build, disk, recheck};

/// Rechecks the bugs and has all files tested again, unless the tools are those of the last run. Says
/// whether they were not.
pub fn catch_up(triage: &Triage) -> Result<bool, TriageError> {
    let (store, build) = (triage.store, build::current(triage.session));
    let mut record = store.record();
    if record.build == build || build.is_none() {
        return Ok(false);
    }
    if !record.has_verdicts() {
        record.build = build;
        return store.save(&record).map(|()| false);
    }
    triage.note(match record.build {
        Some(_) => "A program of the test or the driver has changed, so all is tested again",
        None => "The folder does not say which build it was made with, so all is tested again",
    });
    drop(record);
    recheck::recheck(triage)?;
    if triage.context.abort.is_cancelled() {
        return Ok(false);
    }
    let mut record = store.record();
    for &digest in record.reductions.keys() {
        disk::remove_if_there(&store::reduction_folder(&store.folder, digest).join(VERDICTS))?;
    }
    record.outdated = record.files.keys().cloned().collect();
    record.unvalidated.clear();
    record.build = build;
    store.save(&record).map(|()| true)
}

/// A fix may cover the reduced module, and not the files.
pub fn doubt_fixes(triage: &Triage) {
    let record = &mut *triage.store.record();
    for bug in &mut record.bugs {
        let files = bug.files.iter();
        let failing = files
            .filter(|path| !record.outdated.contains(*path))
            .count();
        if let Some(recheck) = &mut bug.recheck
            && recheck.status == Status::Fixed
            && failing > 0
        {
            let reason = format!("its reduced module passes now, but {failing} of its files fail");
            recheck.status = Status::Unknown { reason };
        }
    }
}
