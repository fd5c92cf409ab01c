//! Gives each new module one test.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::discover::Found;
use super::record::{Digest, Failure, File, Finding, Size};
use super::store::{Entry, locked};
use super::{Event, Session, TriageError};
use crate::formats::{self, DecodeError};
use crate::ir::Module;
use crate::khronos::ToolError;
use crate::oracle::{Oracle, Screening, Slot, Symptom, Verdict};
use crate::process::Cancel;
use crate::start::{self, StartError};

/// There is no earlier run to go by, and a file that hangs must not stop the others.
const DEFAULT_LIMIT: Duration = Duration::from_secs(60);

pub fn screen_all(session: &Session, found: &[Found]) -> Result<(), TriageError> {
    let known = |file: &File| Some((file.digest?, file.finding.clone()));
    let known = Mutex::new(
        session
            .store
            .record()
            .files
            .values()
            .filter_map(known)
            .collect(),
    );
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    session.on_each_slot(|stop| {
        while let Some(Found { name, path }) = found.get(next.fetch_add(1, Ordering::Relaxed)) {
            let file = match path {
                Ok(path) => examine(session, path, &known, stop)?,
                Err(reason) => Some(File {
                    digest: None,
                    finding: Finding::Unreadable {
                        reason: reason.clone(),
                    },
                }),
            };
            let Some(file) = file.filter(|file| file.digest.is_some() || !stop.is_cancelled())
            else {
                break;
            };
            if session.store.record().files.get(name) != Some(&file) {
                session.store.note(Entry::File(name.clone(), file))?;
            }
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (session.observe)(Event::Screened {
                done,
                total: found.len(),
            });
            if stop.is_cancelled() {
                break;
            }
        }
        Ok(())
    })
}

/// The module in a file, or why there is none.
pub fn module_in(session: &Session, path: &Path) -> Result<Result<Vec<u32>, Finding>, TriageError> {
    Ok(
        match formats::read(path).map(|bytes| formats::decode(&bytes, session.tools)) {
            Ok(Ok(words)) => Ok(words),
            Ok(Err(DecodeError::Assembler(error @ ToolError::Unavailable(_)))) => {
                return Err(TriageError::Validator(error));
            }
            Ok(Err(error)) => Err(Finding::NotAModule {
                reason: error.to_string(),
            }),
            Err(error) => Err(Finding::Unreadable {
                reason: error.to_string(),
            }),
        },
    )
}

/// `None` if it was cancelled.
fn examine(
    session: &Session,
    path: &Path,
    known: &Mutex<FxHashMap<Digest, Finding>>,
    stop: &Cancel,
) -> Result<Option<File>, TriageError> {
    let words = match module_in(session, path)? {
        Ok(words) => words,
        Err(finding) => {
            return Ok(Some(File {
                digest: None,
                finding,
            }));
        }
    };
    let digest = Digest::of_words(&words);
    let has_more_time = |seconds: f64| {
        let judge = session.tester.judge(&words, false, Some(DEFAULT_LIMIT));
        judge.is_ok_and(|judge| {
            judge
                .oracle
                .time_limit()
                .is_some_and(|limit| limit.as_secs_f64() > seconds)
        })
    };
    let earlier = locked(known).get(&digest).cloned();
    let finding = match earlier {
        Some(Finding::TimedOut { seconds }) if has_more_time(seconds) => None,
        earlier => earlier,
    };
    let Some(finding) = finding.map_or_else(
        || screen(session, &words, false, stop),
        |finding| Ok(Some(finding)),
    )?
    else {
        return Ok(None);
    };
    locked(known).insert(digest, finding.clone());
    Ok(Some(File {
        digest: Some(digest),
        finding,
    }))
}

/// What the test says of a module, unless it is cancelled.
pub fn screen(
    session: &Session,
    words: &[u32],
    seeks_crash: bool,
    stop: &Cancel,
) -> Result<Option<Finding>, TriageError> {
    let untested = |reason| Ok((!stop.is_cancelled()).then_some(Finding::Untested { reason }));
    let judge = match session
        .tester
        .judge(words, seeks_crash, Some(DEFAULT_LIMIT))
    {
        Ok(judge) => judge,
        Err(reason) => return untested(reason),
    };
    if let Some(inputs) = &judge.defined {
        let module = Module::from_words(words).map_err(StartError::from);
        if let Err(error) =
            module.and_then(|module| start::check_defined(&module, Some(inputs), stop))
        {
            return untested(error.to_string());
        }
    }
    let lease = session.pool.acquire();
    match judge.oracle.screen(words, lease.slot(), stop)? {
        Screening::Fails(symptom) => {
            Ok(failure(session, words, symptom, lease.slot(), stop)?.map(Finding::Failing))
        }
        Screening::Passes(reason) => Ok(Some(Finding::NotFailing {
            reason: reason.to_owned(),
        })),
        Screening::TimedOut => {
            let seconds = judge.oracle.time_limit().unwrap_or_default().as_secs_f64();
            Ok(Some(Finding::TimedOut { seconds }))
        }
        Screening::Cancelled => Ok(None),
    }
}

/// Describes a module that fails, unless it is cancelled.
pub fn failure(
    session: &Session,
    words: &[u32],
    symptom: Option<Symptom>,
    slot: Slot,
    stop: &Cancel,
) -> Result<Option<Failure>, TriageError> {
    let (size, mut invalid) =
        match start::prepare(words, session.tester.validation(words), session.tools) {
            Ok((module, _)) => (
                Size {
                    instructions: Some(module.instructions.len()),
                    bytes: words.len() * 4,
                },
                None,
            ),
            Err(StartError::Stopped) => return Ok(None),
            Err(StartError::Validator(error @ ToolError::Unavailable(_))) => {
                return Err(TriageError::Validator(error));
            }
            Err(StartError::Invalid { message, .. }) => (
                size_of(words),
                message.lines().next().map(str::to_owned).or(Some(message)),
            ),
            Err(error) => (size_of(words), Some(error.to_string())),
        };
    if let Some(validator) = session.tester.validator().filter(|_| invalid.is_none()) {
        match validator.test(words, slot, stop)? {
            Verdict::Interesting => {}
            Verdict::Cancelled => return Ok(None),
            Verdict::Boring | Verdict::TimedOut => {
                invalid = Some("the validator does not accept it".to_owned())
            }
        }
    }
    let (signature, names) = symptom.map_or((None, Vec::new()), |symptom| {
        (Some(symptom.text), symptom.names)
    });
    Ok(Some(Failure {
        signature,
        names,
        invalid,
        size,
    }))
}

pub fn size_of(words: &[u32]) -> Size {
    Size {
        instructions: Module::from_words(words)
            .ok()
            .map(|module| module.instructions.len()),
        bytes: words.len() * 4,
    }
}
