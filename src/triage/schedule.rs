//! Shares the slots between the reductions.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::assess::{self, DEFAULT_LIMIT};
use super::choose::Chooser;
use super::enrol::enrol;
use super::record::{Digest, Finding, Size, StoredFailure};
use super::reduce::Turn;
use super::sources::{Source, Sources};
use super::{Triage, TriageError, groups, publish, screen};
use crate::process::{Cancel, locked};
use crate::session::Event;

/// Writing the record and the page takes time in proportion to the number of files.
const PUBLISHING_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Digest>,
    seen: FxHashSet<Digest>,
    running: FxHashSet<Digest>,
    done: usize,
}

struct Scheduler<'a> {
    triage: &'a Triage<'a>,
    sources: &'a Sources,
    queue: Mutex<Queue>,
    changed: Condvar,
    tests: AtomicUsize,
}

/// A module's turn. It ends when dropped, so that not even a panic leaves the others waiting.
struct Task<'a> {
    scheduler: &'a Scheduler<'a>,
    digest: Digest,
    width: usize,
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        let mut queue = locked(&self.scheduler.queue);
        queue.running.remove(&self.digest);
        queue.done += 1;
        self.scheduler.changed.notify_all();
    }
}

pub fn reduce_all(triage: &Triage, sources: &Sources) -> Result<(), TriageError> {
    let scheduler = Scheduler {
        triage,
        sources,
        queue: Mutex::default(),
        changed: Condvar::new(),
        tests: AtomicUsize::new(0),
    };
    let published = Mutex::new(Instant::now());
    triage.on_threads(1, |stop| {
        while let Some(task) = scheduler.next(stop) {
            scheduler.work(task, stop)?;
            scheduler.show(0);
            if let Ok(mut last) = published.try_lock()
                && last.elapsed() > PUBLISHING_INTERVAL
            {
                publish::publish(triage.store, &triage.context.saving_tools)?;
                *last = Instant::now();
            }
        }
        Ok(())
    })
}

impl Scheduler<'_> {
    /// Waits for a task, and gives it its share of the slots: one while there are many tasks, since a
    /// reduction that tests one candidate at a time needs the fewest tests.
    fn next(&self, stop: &Cancel) -> Option<Task<'_>> {
        let mut queue = locked(&self.queue);
        while !stop.is_cancelled() {
            if queue.waiting.is_empty() {
                let chosen = Chooser {
                    record: &self.triage.store.record(),
                    sources: self.sources,
                    per_bug: self.triage.per_bug,
                    seen: &queue.seen,
                    running: &queue.running,
                }
                .choose();
                queue.seen.extend(&chosen);
                queue.waiting.extend(chosen);
            }
            if let Some(digest) = queue.waiting.pop_front() {
                queue.running.insert(digest);
                let width =
                    self.triage.session.pool.jobs() / (queue.waiting.len() + queue.running.len());
                return Some(Task {
                    scheduler: self,
                    digest,
                    width: width.max(1),
                });
            }
            if queue.running.is_empty() {
                break;
            }
            queue = self
                .changed
                .wait(queue)
                .unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn work(&self, task: Task, stop: &Cancel) -> Result<(), TriageError> {
        let (triage, digest) = (self.triage, task.digest);
        let has_begun = triage.store.record().reductions.contains_key(&digest)
            && triage.store.has_module(digest);
        if !has_begun && let Some((name, words, failure)) = self.original(digest)? {
            enrol(triage, &words, Some(name), failure)?;
        }
        let take_turn = || {
            Turn::new(triage, digest)
                .map_or(Ok(()), |turn| turn.take(task.width, stop, &|| self.show(1)))
        };
        let before = self.doubtful_result(digest);
        take_turn()?;
        // A result that has passed twice, while its file still fails, was kept for a chance failure.
        if before.is_some()
            && before == self.doubtful_result(digest)
            && let Some((name, words, failure)) = self.original(digest)?
            && self.still_fails(&words, &failure, stop)?
        {
            enrol(triage, &words, Some(name), failure)?;
            take_turn()?;
        }
        Ok(())
    }

    /// The file may be gone or changed by now. Another member then gets the turn.
    fn original(
        &self,
        digest: Digest,
    ) -> Result<Option<(String, Vec<u32>, StoredFailure)>, TriageError> {
        if let Some(Source { name, path }) = self.sources.get(&digest)
            && path.is_file()
            && let Ok(words) = screen::module_in(self.triage, &Default::default(), name, path)?
            && Digest::of_words(&words) == digest
            && let Some(failure) = self.failure_of(name)
        {
            return Ok(Some((name.clone(), words, failure)));
        }
        Ok(None)
    }

    fn doubtful_result(&self, digest: Digest) -> Option<Size> {
        let record = self.triage.store.record();
        let reduction = record.reductions.get(&digest)?;
        (reduction.doubtful && reduction.has_shrunk()).then_some(reduction.size)
    }

    fn still_fails(
        &self,
        words: &[u32],
        before: &StoredFailure,
        stop: &Cancel,
    ) -> Result<bool, TriageError> {
        let case = (self.triage).case(words, before.signature.is_some(), Some(DEFAULT_LIMIT));
        let finding = assess::test(
            self.triage.session.request.retries,
            &case,
            words,
            Some(before),
            self.triage.session.pool.acquire().slot(),
            stop,
        )?;
        Ok(matches!(finding, Some(Finding::Failing(now)) if groups::persists(before, &now)))
    }

    fn failure_of(&self, name: &str) -> Option<StoredFailure> {
        self.triage
            .store
            .record()
            .files
            .get(name)?
            .failure()
            .cloned()
    }

    fn show(&self, more_tests: usize) {
        let (done, total) = {
            let queue = locked(&self.queue);
            (queue.done, queue.seen.len())
        };
        let tests = self.tests.fetch_add(more_tests, Ordering::Relaxed) + more_tests;
        let status = format!("reduced {done} of {total}, {tests} tests");
        (self.triage.observe)(Event::Status(&status));
    }
}
