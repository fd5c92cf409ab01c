//! Fossilize archives as input.

use std::panic::resume_unwind;
use std::path::Path;
use std::time::{Duration, Instant};

use super::context::read;
use super::error::SessionError;
use super::event::Event;
use super::files::Files;
use super::open::Session;
use super::request::Request;
use super::timer::stop_after;
use crate::oracle::{OracleError, Screening};
use crate::passes::Selection;
use crate::pipeline::archive::{Archive, ObjectHash, is_archive};
use crate::probe::Target;
use crate::process::Cancel;
use crate::trust::{Chances, first_pass};

/// There is no earlier run to go by, and a pipeline that hangs must not stop the search.
const SCREENING_LIMIT: Duration = Duration::from_secs(60);
/// Between two notes on how far the search has come.
const PATIENCE: Duration = Duration::from_secs(10);
/// Of the pipelines that are passed over.
const NAMED: usize = 5;

pub enum Input {
    /// A module in any form, not yet decoded.
    Module(Vec<u8>),
    Archive(Box<Archive>),
}

impl Input {
    /// An archive is known by its content. Only one that comes through a pipe is held in memory.
    pub fn read(path: &Path) -> Result<Self, SessionError> {
        let archive = match Archive::is_at(path) {
            true => Archive::open(path),
            false => match read(path)? {
                bytes if is_archive(&bytes) => Archive::from_bytes(bytes),
                bytes => return Ok(Input::Module(bytes)),
            },
        };
        (archive.map(Box::new).map(Input::Archive))
            .map_err(|cause| SessionError::Archive(path.to_owned(), cause))
    }
}

/// The one that is wanted, or else all. There is at least one.
pub fn choose_pipelines(
    archive: &Archive,
    wanted: Option<ObjectHash>,
    target: &Target,
) -> Result<Vec<ObjectHash>, SessionError> {
    if let Some(flag) = target.flag_for_modules() {
        let cause = format!("{flag} is for a bare module; an archive has its own state");
        return Err(SessionError::Misused(cause));
    }
    match (archive.pipelines(), wanted) {
        (all, None) if all.is_empty() => Err(SessionError::NoPipeline),
        (all, None) => Ok(all),
        (all, Some(hash)) if all.contains(&hash) => Ok(vec![hash]),
        (_, Some(hash)) => Err(SessionError::Misused(format!(
            "the archive has no pipeline {hash}"
        ))),
    }
}

/// Fails on the mistakes that would spoil any pipeline's reduction, so that they cost neither the
/// search for one nor the run of a program that is recorded.
pub fn check_for_archive(request: &Request, files: Option<&Files>) -> Result<(), SessionError> {
    Selection::new(&request.only, &request.skip)?;
    let cause = match (request.takes_pipelines(), &request.target_function) {
        (true, None) => return files.map_or(Ok(()), Files::check_for_archive),
        (true, Some(_)) => "--target-function is for a bare module",
        _ if request.uses_interpreter() => {
            "an archive holds no data to run on, so it cannot be kept defined or show a wrong result"
        }
        _ => {
            "an archive needs --driver, or --test-format foz for a test that takes one; `triage` gives a command each of its modules"
        }
    };
    Err(SessionError::Misused(cause.to_owned()))
}

/// The first of these pipelines that is valid and fails the test, as words to reduce. The time that
/// this takes comes off the session's limit, whose request has passed [`check_for_archive`].
pub fn find_failing(
    session: &mut Session,
    archive: &mut Archive,
    hashes: &[ObjectHash],
    observe: &mut dyn FnMut(Event),
) -> Result<Vec<u32>, SessionError> {
    let (abort, limit) = (&session.context.abort, session.request.time_limit);
    let (stop, started) = (abort.child(), Instant::now());
    let _time_limit = limit.map(|time| stop_after(time, &stop));
    let words = match first_failing(session, archive, hashes, &stop, observe) {
        Err(SessionError::Stopped) if !abort.is_cancelled() => Err(SessionError::OutOfTime),
        found => found,
    }?;
    session.request.time_limit = limit.map(|time| time.saturating_sub(started.elapsed()));
    Ok(words)
}

fn first_failing(
    session: &Session,
    archive: &mut Archive,
    hashes: &[ObjectHash],
    stop: &Cancel,
    observe: &mut dyn FnMut(Event),
) -> Result<Vec<u32>, SessionError> {
    let request = &session.request;
    let mut read = |hash| match archive.pipeline(hash) {
        Ok(pipeline) => Ok(pipeline.to_archive()),
        Err(cause) => Err(SessionError::Pipeline(hash, cause)),
    };
    // Then the reduction itself says why it will not do.
    if let [only] = hashes {
        return read(*only);
    }
    let oracle = session.oracle(&request.test, &request.target, None, Some(SCREENING_LIMIT))?;
    // Says why a pipeline is passed over, if it may yet have a bug.
    let screen = |words: Result<Vec<u32>, SessionError>| -> Result<_, SessionError> {
        let (words, lease) = match words {
            Ok(words) => (words, session.pool.acquire()),
            Err(SessionError::Pipeline(_, cause)) => return Ok(Err(Some(cause.to_string()))),
            Err(error) => return Err(error),
        };
        let chances = Chances {
            retries: request.retries,
            is_generous: false,
            limit: None,
        };
        let test = || oracle.screen(&words, lease.slot(), stop);
        Ok(
            match first_pass(chances, test, |it| matches!(it, Ok(Screening::Passes(_)))).0? {
                Screening::Fails(_) => {
                    match session.check_valid(&words, Some(lease.slot()), stop) {
                        Ok(()) => Ok(words),
                        Err(error) => Err(Some(error.to_string())),
                    }
                }
                Screening::Passes(_) | Screening::Cancelled => Err(None),
                Screening::Unstarted(error) => return Err(error.into()),
                other => Err(Some(other.to_string())),
            },
        )
    };
    let (mut passed_over, mut said) = (Vec::new(), Instant::now());
    for (round, batch) in hashes.chunks(session.pool.jobs()).enumerate() {
        let answers = std::thread::scope(|scope| {
            let start = |hash: &ObjectHash| {
                let words = read(*hash);
                scope.spawn(|| screen(words))
            };
            let threads = Vec::from_iter(batch.iter().map(start)).into_iter();
            Vec::from_iter(threads.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic))))
        });
        if stop.is_cancelled() {
            return Err(SessionError::Stopped);
        }
        for (hash, answer) in batch.iter().zip(answers) {
            match answer? {
                Ok(words) => {
                    warn_of(&passed_over, observe);
                    observe(Event::Note(&format!(
                        "Reducing pipeline {hash}, the first that fails"
                    )));
                    return Ok(words);
                }
                Err(why) => passed_over.extend(why.map(|why| format!("{hash}: {why}"))),
            }
        }
        drop(oracle.take_other_failures());
        if said.elapsed() > PATIENCE {
            let (done, all) = (round * session.pool.jobs() + batch.len(), hashes.len());
            observe(Event::Note(&format!(
                "None of the first {done} of {all} pipelines fails"
            )));
            said = Instant::now();
        }
    }
    let mut why = format!("none of its {} pipelines fails", hashes.len());
    if let Some(first) = passed_over.first() {
        why += &format!(
            "; {} gave no answer or are invalid, first {first}",
            passed_over.len()
        );
    }
    Err(OracleError::InputNotInteresting(why).into())
}

fn warn_of(passed_over: &[String], observe: &mut dyn FnMut(Event)) {
    for why in passed_over.iter().take(NAMED) {
        observe(Event::Warning(&format!("passed over pipeline {why}")));
    }
    if let more @ 1.. = passed_over.len().saturating_sub(NAMED) {
        observe(Event::Warning(&format!(
            "passed over {more} more; `spv-reduce probe` gives a verdict on each"
        )));
    }
}
