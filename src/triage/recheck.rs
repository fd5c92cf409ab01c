//! Runs each bug's module again, to see which are fixed.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::assess::{self, DEFAULT_LIMIT};
use super::record::{Bug, Finding, Recheck, Status, StoredFailure};
use super::store::{self, Entry, REDUCED};
use super::{Triage, TriageError, disk, groups, publish, salvage};
use crate::process::Cancel;

/// This run's test need not be the folder's.
pub fn recheck(triage: &Triage) -> Result<(), TriageError> {
    salvage::restore(triage.store)?;
    // If this run ends early, an earlier answer must not pass for its own.
    (triage.store.record().bugs.iter_mut()).for_each(|bug| bug.recheck = None);
    publish::publish(triage.store, &triage.context.saving_tools)?;
    let bugs = triage.store.record().bugs.clone();
    let unstarted = AtomicUsize::new(0);
    let (expect, _) = triage.session.request.test.details();
    let expect = expect.as_ref().map(regex::Regex::as_str);
    let check = |index: usize, stop: &Cancel| {
        let status = match status(triage, &bugs[index], expect, stop) {
            Err(TriageError::Unstarted(error))
                if unstarted.fetch_add(1, Ordering::Relaxed) + 1 < bugs.len() =>
            {
                let reason = error.to_string();
                Some(Status::Unknown { reason })
            }
            status => status?,
        };
        let arguments = triage.session.request.to_arguments();
        triage.store.record().bugs[index].recheck =
            status.map(|status| Recheck { arguments, status });
        Ok(())
    };
    let checked = triage.test_each(bugs.len(), 1, || check);
    checked.and(publish::publish(triage.store, &triage.context.saving_tools))
}

/// `None` if it was cancelled.
fn status(
    triage: &Triage,
    bug: &Bug,
    expect: Option<&str>,
    stop: &Cancel,
) -> Result<Option<Status>, TriageError> {
    let unknown = |reason: String| Ok(Some(Status::Unknown { reason }));
    let best = triage
        .store
        .record()
        .best(bug)
        .cloned()
        .zip(bug.reductions.first());
    let Some((mut reduction, &digest)) = best else {
        return unknown("it has no module yet".to_owned());
    };
    let Some(words) =
        disk::read_words(&store::reduction_folder(&triage.store.folder, digest).join(REDUCED))?
    else {
        return unknown(store::module_gone());
    };
    let before = reduction.failure.clone();
    let (seeks_crash, lease) = (before.signature.is_some(), triage.session.pool.acquire());
    let case = triage.case(&words, seeks_crash, Some(DEFAULT_LIMIT));
    let retries = (triage.store.record().retries).max(triage.session.request.retries);
    let finding = assess::test(retries, &case, &words, Some(&before), lease.slot(), stop)?;
    Ok(Some(match finding {
        None => return Ok(None),
        Some(Finding::Failing(now)) => {
            let is_same = groups::persists(&before, &now)
                || expect.is_some_and(|pattern| ends_alike(&before, &now, pattern));
            if let Some(signature) = now.signature.clone().filter(|_| !is_same) {
                return Ok(Some(Status::FailsDifferently { signature }));
            }
            let has_new_alias = now.alias.is_some() && now.alias != before.alias;
            if std::mem::take(&mut reduction.doubtful) || has_new_alias {
                reduction.failure.alias = now.alias.or(before.alias);
                triage.store.note(Entry::Reduction(digest, reduction))?;
            }
            Status::StillFails
        }
        Some(Finding::NotFailing { .. }) => match case?.oracle.take_other_failures().pop() {
            Some(other) => Status::FailsDifferently {
                signature: other.symptom.text,
            },
            None if reduction.doubtful => {
                return unknown(
                    "its module never failed twice, so a pass proves nothing".to_owned(),
                );
            }
            None => Status::Fixed,
        },
        Some(Finding::TimedOut { seconds }) => {
            return unknown(format!("it timed out after {seconds} s"));
        }
        Some(
            Finding::Untested { reason }
            | Finding::Unreadable { reason }
            | Finding::NotAModule { reason },
        ) => return unknown(reason),
    }))
}

/// `now` has the pattern in place of a site and a message, so only what precedes those can be compared.
fn ends_alike(before: &StoredFailure, now: &StoredFailure, pattern: &str) -> bool {
    let rest = || {
        let ending = now
            .signature
            .as_ref()?
            .strip_suffix(&format!(": /{pattern}/"))?;
        before.signature.as_ref()?.strip_prefix(ending)
    };
    rest().is_some_and(|rest| rest.is_empty() || rest.starts_with(": ") || rest.starts_with(" at "))
}
