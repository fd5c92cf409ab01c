//! Runs each bug's module again, to see which are fixed.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::assess::Examiner;
use super::record::{Bug, Failure, Finding, Recheck, Status};
use super::store::{self, REDUCED};
use super::{Event, Session, TriageError, disk, groups, publish, salvage};
use crate::process::Cancel;

/// `arguments` describe the session's test, which need not be the folder's.
pub fn recheck(session: &Session, arguments: &[String]) -> Result<(), TriageError> {
    salvage::restore(session.store)?;
    // If this run ends early, an earlier answer must not pass for its own.
    (session.store.record().bugs.iter_mut()).for_each(|bug| bug.recheck = None);
    publish::publish(session.store, session.saving_tools)?;
    let bugs = session.store.record().bugs.clone();
    let (next, done, unstarted) = (
        AtomicUsize::new(0),
        AtomicUsize::new(0),
        AtomicUsize::new(0),
    );
    let checked = session.on_threads(1, |stop| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let status = match bugs.get(index).map(|bug| status(session, bug, stop)) {
                None | Some(Ok(None)) => return Ok(()),
                Some(Ok(Some(status))) => status,
                Some(Err(TriageError::Unstarted(error)))
                    if unstarted.fetch_add(1, Ordering::Relaxed) + 1 < bugs.len() =>
                {
                    Status::Unknown {
                        reason: error.to_string(),
                    }
                }
                Some(Err(error)) => return Err(error),
            };
            session.store.record().bugs[index].recheck = Some(Recheck {
                arguments: arguments.to_vec(),
                status,
            });
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (session.observe)(Event::Screened {
                done,
                total: bugs.len(),
            });
        }
    });
    checked.and(publish::publish(session.store, session.saving_tools))
}

/// `None` if it was cancelled.
fn status(session: &Session, bug: &Bug, stop: &Cancel) -> Result<Option<Status>, TriageError> {
    let unknown = |reason: String| Ok(Some(Status::Unknown { reason }));
    let best = session
        .store
        .record()
        .best(bug)
        .cloned()
        .zip(bug.reductions.first());
    let Some((reduction, &digest)) = best else {
        return unknown("it has no module yet".to_owned());
    };
    let Some(words) =
        disk::read_words(&store::reduction_folder(&session.store.folder, digest).join(REDUCED))?
    else {
        return unknown(store::module_gone());
    };
    let (failed_only_once, before) = (reduction.failed_only_once(), reduction.failure);
    let (seeks_crash, lease) = (before.signature.is_some(), session.pool.acquire());
    let mut examiner = Examiner::new(session, seeks_crash);
    Ok(Some(match examiner.test(&words, lease.slot(), stop)? {
        None => return Ok(None),
        Some(Finding::Failing(now)) => {
            // Whether it is valid may have changed as it shrank.
            let now = Failure {
                invalid: before.invalid.clone(),
                ..now
            };
            match now
                .signature
                .clone()
                .filter(|_| !groups::resemble(&before, &now))
            {
                Some(signature) => Status::FailsDifferently { signature },
                None => Status::StillFails,
            }
        }
        Some(Finding::NotFailing { .. }) => match examiner.other_signature {
            Some(signature) => Status::FailsDifferently { signature },
            None if failed_only_once => {
                return unknown("it has failed only once, so a pass proves nothing".to_owned());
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
