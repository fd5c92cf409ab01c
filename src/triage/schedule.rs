//! Decides what to reduce, and shares the slots between the reductions.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::discover::Found;
use super::enrol::enrol;
use super::record::{Digest, Record, State};
use super::reduce::Turn;
use super::store::locked;
use super::{Event, Session, TriageError, groups, publish, screen};
use crate::process::Cancel;

/// A bug gives up after this many more reductions than it wants have failed.
const SPARE_ATTEMPTS: usize = 2;
/// Writing the record and the page takes time in proportion to the number of files.
const PUBLISHING_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Task>,
    /// Each module gets one turn in a run.
    seen: FxHashSet<Digest>,
    running: FxHashSet<Digest>,
    done: usize,
}

/// A module, and the file to take it from if it has no reduction yet.
type Task = (Digest, Option<String>);

pub fn reduce_all(session: &Session, found: &[Found]) -> Result<(), TriageError> {
    let (queue, changed) = (Mutex::new(Queue::default()), Condvar::new());
    let (tests, published) = (AtomicUsize::new(0), Mutex::new(Instant::now()));
    let show = |more_tests: usize| {
        let (done, total) = {
            let queue = locked(&queue);
            (queue.done, queue.seen.len())
        };
        let tests = tests.fetch_add(more_tests, Ordering::Relaxed) + more_tests;
        (session.observe)(Event::Reducing { done, total, tests });
    };
    session.on_threads(1, |stop| {
        while let Some((task, width)) = next(session, &queue, &changed, stop) {
            let result = work(session, found, &task, width, stop, &|| show(1));
            let mut state = locked(&queue);
            state.running.remove(&task.0);
            state.done += 1;
            drop(state);
            changed.notify_all();
            result?;
            show(0);
            if let Ok(mut last) = published.try_lock()
                && last.elapsed() > PUBLISHING_INTERVAL
            {
                publish::publish(session.store, session.saving_tools)?;
                *last = Instant::now();
            }
        }
        Ok(())
    })
}

/// Waits for a task, and gives it its share of the slots: one while there are many tasks, since a
/// reduction that tests one candidate at a time needs the fewest tests.
fn next(
    session: &Session,
    queue: &Mutex<Queue>,
    changed: &Condvar,
    stop: &Cancel,
) -> Option<(Task, usize)> {
    let mut queue = locked(queue);
    while !stop.is_cancelled() {
        if queue.waiting.is_empty() {
            let tasks = plan(&session.store.record(), session.limits.per_bug, &queue);
            queue.seen.extend(tasks.iter().map(|task| task.0));
            queue.waiting.extend(tasks);
        }
        if let Some(task) = queue.waiting.pop_front() {
            queue.running.insert(task.0);
            let width = session.pool.jobs() / (queue.waiting.len() + queue.running.len());
            return Some((task, width.max(1)));
        }
        if queue.running.is_empty() {
            break;
        }
        queue = changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
    }
    None
}

fn plan(record: &Record, per_bug: usize, queue: &Queue) -> Vec<Task> {
    let state = |digest: &Digest| {
        record
            .reductions
            .get(digest)
            .map(|reduction| &reduction.state)
    };
    let has_failed = |digest: &Digest| matches!(state(digest), Some(State::Failed { .. }));
    let from_file = |path: &String| {
        let digest = record
            .files
            .get(path)?
            .digest
            .filter(|digest| state(digest).is_none())?;
        Some((digest, Some(path.clone())))
    };
    let mut tasks = Vec::new();
    for bug in groups::bugs(record, &[])
        .iter()
        .filter(|bug| bug.signature.is_some())
    {
        let (failed, going): (Vec<Digest>, Vec<Digest>) =
            bug.reductions.iter().partition(|digest| has_failed(digest));
        tasks.extend(
            going
                .iter()
                .filter(|digest| state(digest) != Some(&State::Done))
                .map(|&digest| (digest, None)),
        );

        let mut distinct = FxHashSet::default();
        let fresh: Vec<Task> = bug
            .files
            .iter()
            .filter_map(from_file)
            .filter(|task| distinct.insert(task.0))
            .collect();
        let retries = failed.iter().map(|&digest| (digest, None));
        let all: Vec<Task> = fresh
            .into_iter()
            .take((per_bug + SPARE_ATTEMPTS).saturating_sub(failed.len()))
            .chain(retries)
            .collect();
        let promised = going.len()
            + all
                .iter()
                .filter(|task| queue.running.contains(&task.0))
                .count();
        let unseen = all.into_iter().filter(|task| !queue.seen.contains(&task.0));
        tasks.extend(unseen.take(per_bug.saturating_sub(promised)));
    }

    // Without a signature, only its result tells which bug a file shows.
    let unsigned = record.reductions.iter().filter(|(_, reduction)| {
        reduction.failure.signature.is_none() && reduction.state != State::Done
    });
    tasks.extend(unsigned.map(|(&digest, _)| (digest, None)));
    let files = record.files.iter().filter_map(|(path, file)| {
        Some((
            file.failure()
                .filter(|failure| failure.signature.is_none())?
                .size
                .rank(),
            path,
        ))
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    tasks.extend(files.into_iter().filter_map(|(_, path)| from_file(path)));

    let mut distinct = FxHashSet::default();
    tasks.retain(|task| !queue.seen.contains(&task.0) && distinct.insert(task.0));
    tasks
}

fn work(
    session: &Session,
    found: &[Found],
    (digest, file): &Task,
    width: usize,
    stop: &Cancel,
    tested: &(dyn Fn() + Sync),
) -> Result<(), TriageError> {
    if let Some(name) = file {
        // It may be from an earlier run, and be gone or changed by now. Another member then gets the turn.
        let listed = found.binary_search_by(|found| found.name.cmp(name)).ok();
        let path = listed
            .and_then(|index| found[index].path.as_deref().ok())
            .unwrap_or(Path::new(name));
        let words = path
            .is_file()
            .then(|| screen::module_in(session, path))
            .transpose()?;
        let words = words
            .and_then(Result::ok)
            .filter(|words| Digest::of_words(words) == *digest);
        let failure = session
            .store
            .record()
            .files
            .get(name)
            .and_then(|file| file.failure().cloned());
        if let Some((words, failure)) = words.zip(failure) {
            enrol(session, &words, Some(name.clone()), failure)?;
        }
    }
    Turn::new(session, *digest).map_or(Ok(()), |turn| turn.take(width, stop, tested))
}
