//! Gives each new module one test.

use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::archives::Archives;
use super::assess::{self, DEFAULT_LIMIT};
use super::discover::Found;
use super::record::{Digest, File, Finding, Record, StoredFailure};
use super::store::Entry;
use super::{Triage, TriageError, disk};
use crate::formats::{self, DecodeError, Readers};
use crate::khronos::ToolError;
use crate::oracle::Slot;
use crate::pipeline::archive::Archive;
use crate::process::{Cancel, locked};
use crate::session::{Case, Event, SessionError};

/// While one thread has a test in the slot, another reads the next file or validates the last.
const THREADS_PER_SLOT: usize = 2;
/// A file with no module this far in is not read on, since fuzzers leave huge logs and core dumps.
const TELLING_BYTES: usize = 1 << 20;
/// A test that has started for none of this many modules is broken.
const MOST_UNSTARTED: usize = 100;

pub fn screen_all(triage: &Triage, found: &[Found]) -> Result<(), TriageError> {
    let known = Mutex::new(findings(&triage.store.record()));
    let before = (triage.store.record().files.values())
        .filter_map(|file| Some((file.digest?, file.failure()?.clone())))
        .collect();
    let (unstarted, archives) = (Mutex::default(), Archives::default());
    triage.test_each(found.len(), THREADS_PER_SLOT, || {
        let mut screener = Screener {
            triage,
            archives: &archives,
            known: &known,
            before: &before,
            unstarted: &unstarted,
            case: None,
        };
        move |index, stop: &Cancel| screener.examine(&found[index], stop)
    })?;
    let mut errors = locked(&unstarted);
    match errors.first() {
        Some(_) if !triage.store.record().has_verdicts() => return Err(errors.swap_remove(0)),
        Some(error) => {
            let warning = format!("files left untested: {}; {error}", errors.len());
            (triage.observe)(Event::Warning(&warning));
        }
        None => {}
    }
    Ok(())
}

/// Merged folders may disagree on a module. Its failure then counts. What kept a module from its test
/// may have passed.
fn findings(record: &Record) -> FxHashMap<Digest, Finding> {
    let current = (record.files.iter()).filter(|(path, _)| !record.outdated.contains(*path));
    let (failing, others): (Vec<_>, Vec<_>) =
        (current.map(|(_, file)| file)).partition(|file| file.failure().is_some());
    (others.into_iter().chain(failing))
        .filter(|file| !matches!(file.finding, Finding::Untested { .. }))
        .filter_map(|file| Some((file.digest?, file.finding.clone())))
        .collect()
}

/// The module in a file, or why there is none.
pub fn module_in(
    triage: &Triage,
    archives: &Archives,
    name: &str,
    path: &Path,
) -> Result<Result<Vec<u32>, Finding>, TriageError> {
    if Archive::is_at(path) {
        let takes_pipelines = triage.session.request.takes_pipelines();
        return Ok(match archives.read(name, path, takes_pipelines) {
            Ok(words) => Ok(words),
            Err(finding) => Err(*finding),
        });
    }
    let tools = &triage.context.tools;
    let head = formats::head(path, TELLING_BYTES).map(|head| formats::decode(&head, tools));
    if let Some(Err(error @ (DecodeError::Unknown | DecodeError::Foreign { .. }))) = head {
        let reason = error.to_string();
        return Ok(Err(Finding::NotAModule { reason }));
    }
    // Fuzzers cut files anywhere, and tools mostly ignore the last few bytes.
    let decode = |bytes: Vec<u8>| match formats::decode(&bytes, tools) {
        Err(DecodeError::PartialWord(length)) if length == bytes.len() => {
            formats::decode(&bytes[..length - length % 4], tools)
        }
        decoded => decoded,
    };
    Ok(match formats::read(path).map(decode) {
        Ok(Ok(words)) => Ok(words),
        Ok(Err(DecodeError::Assembler(error @ ToolError::Unavailable(_), _))) => {
            return Err(SessionError::Validator(error).into());
        }
        Ok(Err(error)) => Err(Finding::NotAModule {
            reason: error.to_string(),
        }),
        Err(error) => Err(Finding::Unreadable {
            reason: error.to_string(),
        }),
    })
}

struct Screener<'a> {
    triage: &'a Triage<'a>,
    archives: &'a Archives,
    known: &'a Mutex<FxHashMap<Digest, Finding>>,
    /// How modules had failed when this run began.
    before: &'a FxHashMap<Digest, StoredFailure>,
    unstarted: &'a Mutex<Vec<TriageError>>,
    /// The last module's, which suits the next too unless it has inputs.
    case: Option<Case<'a>>,
}

impl<'a> Screener<'a> {
    fn examine(&mut self, Found { name, path }: &Found, stop: &Cancel) -> Result<(), TriageError> {
        let triage = self.triage;
        let module = match path {
            Ok(path) => module_in(triage, self.archives, name, path)?,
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
        // What the folder holds of a failing module must be as private as its file.
        let hide = || {
            (path.iter()).for_each(|path| disk::restrict(&triage.store.folder, Readers::of(path)))
        };

        // What a test shows is on record before the next one starts in its slot.
        let lease = triage.session.pool.acquire();
        let unvalidated = triage.store.record().unvalidated.get(&digest).cloned();
        if let Some(finding) = self.earlier(digest, &words) {
            matches!(finding, Finding::Failing(_)).then(hide);
            return self.note(name, Some(digest), finding);
        }
        let failure = match unvalidated {
            Some(failure) => failure,
            None => match self.test(&words, lease.slot(), stop) {
                Ok(Some(Finding::Failing(failure))) => {
                    hide();
                    triage
                        .store
                        .note(Entry::Unvalidated(digest, failure.clone()))?;
                    failure
                }
                Ok(Some(finding)) => return self.note(name, Some(digest), finding),
                Ok(None) => return Ok(()),
                Err(error @ TriageError::Unstarted(_)) => return self.note_unstarted(name, error),
                Err(error) => return Err(error),
            },
        };
        drop(lease);

        let failure = assess::validate(triage, &words, failure, None, stop)?;
        failure.map_or(Ok(()), |failure| {
            self.note(name, Some(digest), Finding::Failing(failure))
        })
    }

    fn case(&mut self, words: &[u32]) -> Result<Case<'a>, SessionError> {
        let anew = || self.triage.case(words, false, Some(DEFAULT_LIMIT));
        self.case.take().map_or_else(anew, Ok)
    }

    fn test(
        &mut self,
        words: &[u32],
        slot: Slot,
        stop: &Cancel,
    ) -> Result<Option<Finding>, TriageError> {
        let case = self.case(words);
        let finding = assess::test(
            self.triage.session.request.retries,
            &case,
            words,
            self.before.get(&Digest::of_words(words)),
            slot,
            stop,
        );
        self.case = case.ok().filter(|case| case.inputs.is_none());
        (self.case.iter()).for_each(|case| drop(case.oracle.take_other_failures()));
        finding
    }

    /// A verdict holds only until the test has more time or more chances.
    fn earlier(&mut self, digest: Digest, words: &[u32]) -> Option<Finding> {
        let finding = locked(self.known).get(&digest).cloned()?;
        let holds = match finding {
            Finding::TimedOut { seconds } => {
                let limit = self.case(words).ok()?.oracle.time_limit();
                limit.is_none_or(|limit| limit.as_secs_f64() <= seconds)
            }
            Finding::NotFailing { retries, .. } => self.triage.session.request.retries <= retries,
            // New files can join its bug only once it has an alias.
            Finding::Failing(ref it) => !it.is_by_earlier_rules() || it.alias.is_some(),
            _ => true,
        };
        holds.then_some(finding)
    }

    /// Without a digest it is no verdict, so the next run tries again.
    fn note_unstarted(&self, name: &str, error: TriageError) -> Result<(), TriageError> {
        let (reason, mut errors) = (error.to_string(), locked(self.unstarted));
        if errors.len() >= MOST_UNSTARTED && !self.triage.store.record().has_verdicts() {
            return Err(error);
        }
        errors.push(error);
        self.note(name, None, Finding::Untested { reason })
    }

    fn note(
        &self,
        name: &str,
        digest: Option<Digest>,
        finding: Finding,
    ) -> Result<(), TriageError> {
        locked(self.known).extend(digest.map(|digest| (digest, finding.clone())));
        let (store, file) = (self.triage.store, File { digest, finding });
        let record = store.record();
        let is_on_record = record.files.get(name) == Some(&file) && !record.outdated.contains(name);
        drop(record);
        match is_on_record {
            true => Ok(()),
            false => store.note(Entry::File(name.to_owned(), file)),
        }
    }
}
