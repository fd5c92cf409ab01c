//! Gives each new module one test.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::assess::{self, Examiner};
use super::discover::Found;
use super::record::{Digest, File, Finding};
use super::store::{Entry, locked};
use super::{Event, Session, TriageError};
use crate::formats::{self, DecodeError};
use crate::khronos::ToolError;
use crate::process::Cancel;

/// While one thread has a test in the slot, another reads the next file or validates the last.
const THREADS_PER_SLOT: usize = 2;
/// A file with no module this far in is not read on, since fuzzers leave huge logs and core dumps.
const TELLING_BYTES: usize = 1 << 20;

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
    session.on_threads(THREADS_PER_SLOT, |stop| {
        let mut screener = Screener {
            session,
            known: &known,
            examiner: Examiner::new(session, false),
        };
        while let Some(file) = found.get(next.fetch_add(1, Ordering::Relaxed)) {
            screener.examine(file, stop)?;
            if stop.is_cancelled() {
                break;
            }
            (session.observe)(Event::Screened {
                done: done.fetch_add(1, Ordering::Relaxed) + 1,
                total: found.len(),
            });
        }
        Ok(())
    })
}

/// The module in a file, or why there is none.
pub fn module_in(session: &Session, path: &Path) -> Result<Result<Vec<u32>, Finding>, TriageError> {
    let head = formats::head(path, TELLING_BYTES).map(|head| formats::decode(&head, session.tools));
    if let Some(Err(error @ (DecodeError::Unknown | DecodeError::Foreign { .. }))) = head {
        let reason = error.to_string();
        return Ok(Err(Finding::NotAModule { reason }));
    }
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

struct Screener<'a> {
    session: &'a Session<'a>,
    known: &'a Mutex<FxHashMap<Digest, Finding>>,
    examiner: Examiner<'a>,
}

impl Screener<'_> {
    fn examine(&mut self, Found { name, path }: &Found, stop: &Cancel) -> Result<(), TriageError> {
        let session = self.session;
        let module = match path {
            Ok(path) => module_in(session, path)?,
            Err(reason) => Err(Finding::Unreadable {
                reason: reason.clone(),
            }),
        };
        let words = match module {
            Ok(words) => words,
            // The cancellation may be the cause.
            Err(_) if stop.is_cancelled() => return Ok(()),
            Err(finding) => return self.note(name, None, finding),
        };
        let digest = Digest::of_words(&words);

        // What a test shows is on record before the next one starts in its slot.
        let lease = session.pool.acquire();
        let unvalidated = session.store.record().unvalidated.get(&digest).cloned();
        if let Some(finding) = self.earlier(digest, &words) {
            return self.note(name, Some(digest), finding);
        }
        let failure = match unvalidated {
            Some(failure) => failure,
            None => match self.examiner.test(&words, lease.slot(), stop)? {
                Some(Finding::Failing(failure)) => {
                    session
                        .store
                        .note(Entry::Unvalidated(digest, failure.clone()))?;
                    failure
                }
                Some(finding) => return self.note(name, Some(digest), finding),
                None => return Ok(()),
            },
        };
        drop(lease);

        let failure = assess::validate(session, &words, failure, None, stop)?;
        failure.map_or(Ok(()), |failure| {
            self.note(name, Some(digest), Finding::Failing(failure))
        })
    }

    /// A timeout holds only until the test has more time.
    fn earlier(&mut self, digest: Digest, words: &[u32]) -> Option<Finding> {
        let finding = locked(self.known).get(&digest).cloned()?;
        let Finding::TimedOut { seconds } = finding else {
            return Some(finding);
        };
        let limit = self.examiner.time_limit(words);
        limit
            .is_none_or(|limit| limit.as_secs_f64() <= seconds)
            .then_some(finding)
    }

    fn note(
        &self,
        name: &str,
        digest: Option<Digest>,
        finding: Finding,
    ) -> Result<(), TriageError> {
        locked(self.known).extend(digest.map(|digest| (digest, finding.clone())));
        let (store, file) = (self.session.store, File { digest, finding });
        let is_on_record = store.record().files.get(name) == Some(&file);
        match is_on_record {
            true => Ok(()),
            false => store.note(Entry::File(name.to_owned(), file)),
        }
    }
}
