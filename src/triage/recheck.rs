//! Runs each bug's module again, to see which are fixed.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::assess::Examiner;
use super::record::{Bug, Failure, Finding, Recheck, Status};
use super::store::{self, Entry, REDUCED};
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
    let expect = (arguments.iter()).find_map(|argument| argument.strip_prefix("--expect="));
    let checked = session.on_threads(1, |stop| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let status = match bugs
                .get(index)
                .map(|bug| status(session, bug, expect, stop))
            {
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
fn status(
    session: &Session,
    bug: &Bug,
    expect: Option<&str>,
    stop: &Cancel,
) -> Result<Option<Status>, TriageError> {
    let unknown = |reason: String| Ok(Some(Status::Unknown { reason }));
    let best = session
        .store
        .record()
        .best(bug)
        .cloned()
        .zip(bug.reductions.first());
    let Some((mut reduction, &digest)) = best else {
        return unknown("it has no module yet".to_owned());
    };
    let Some(words) =
        disk::read_words(&store::reduction_folder(&session.store.folder, digest).join(REDUCED))?
    else {
        return unknown(store::module_gone());
    };
    let before = reduction.failure.clone();
    let (seeks_crash, lease) = (before.signature.is_some(), session.pool.acquire());
    let mut examiner = Examiner::new(session, seeks_crash);
    Ok(Some(match examiner.test(&words, lease.slot(), stop)? {
        None => return Ok(None),
        Some(Finding::Failing(now)) => {
            let is_same = groups::persists(&before, &now)
                || expect.is_some_and(|pattern| ends_alike(&before, &now, pattern));
            if let Some(signature) = now.signature.filter(|_| !is_same) {
                return Ok(Some(Status::FailsDifferently { signature }));
            }
            if std::mem::take(&mut reduction.doubtful) {
                session.store.note(Entry::Reduction(digest, reduction))?;
            }
            Status::StillFails
        }
        Some(Finding::NotFailing { .. }) => match examiner.other_signature {
            Some(signature) => Status::FailsDifferently { signature },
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
fn ends_alike(before: &Failure, now: &Failure, pattern: &str) -> bool {
    let rest = || {
        let ending = now
            .signature
            .as_ref()?
            .strip_suffix(&format!(": /{pattern}/"))?;
        before.signature.as_ref()?.strip_prefix(ending)
    };
    rest().is_some_and(|rest| rest.is_empty() || rest.starts_with(": ") || rest.starts_with(" at "))
}
