//! Tests that run side by side, and whose answers are taken in the order of their start.
//!
//! The first `width` tests are *released*. One behind those is *ahead*: it was chosen for the case
//! that all before it fail, and starts early if a slot falls free while none is known to have passed.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, Scope};

use super::job::Job;
use crate::analysis::Analysis;
use crate::oracle::{OracleError, Verdict};
use crate::process::Cancel;

type Answer = thread::Result<Result<Verdict, OracleError>>;

/// A test, as the thread that runs it sees it.
struct Ticket {
    number: usize,
    module: Arc<Analysis>,
    cancel: Cancel,
    answer: mpsc::Sender<Answer>,
}

/// A test, as the window sees it.
struct Receipt {
    number: usize,
    cancel: Cancel,
    answer: mpsc::Receiver<Answer>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Ticket>,
    /// Tickets with a lower number are released.
    released: usize,
    may_run_ahead: bool,
    is_closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

impl Shared {
    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a ticket that may start. `None` once the window is gone.
    fn next(&self) -> Option<Ticket> {
        let must_wait = |queue: &mut Queue| {
            let may_start = |next: &Ticket| next.number < queue.released || queue.may_run_ahead;
            !queue.is_closed && !queue.waiting.front().is_some_and(may_start)
        };
        let queue = self.changed.wait_while(self.queue(), must_wait);
        queue
            .unwrap_or_else(PoisonError::into_inner)
            .waiting
            .pop_front()
    }

    fn serve(&self, job: &Job) {
        while let Some(ticket) = self.next() {
            let words = ticket.module.to_words();
            let guard = job.pool.acquire();
            let test = || job.oracle.test(&words, guard.slot(), &ticket.cancel);
            let answer = panic::catch_unwind(AssertUnwindSafe(test));
            if !ticket.cancel.is_cancelled() && !matches!(answer, Ok(Ok(Verdict::Boring))) {
                self.queue().may_run_ahead = false;
            }
            // Nobody listens to a test that was withdrawn.
            _ = ticket.answer.send(answer);
        }
    }
}

pub struct Window<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    job: &'env Job<'env>,
    shared: Arc<Shared>,
    receipts: VecDeque<Receipt>,
    issued: usize,
    threads: usize,
}

impl<'scope, 'env> Window<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, job: &'env Job<'env>) -> Self {
        let (shared, receipts) = Default::default();
        Self {
            scope,
            job,
            shared,
            receipts,
            issued: 0,
            threads: 0,
        }
    }

    pub fn push(&mut self, module: &Arc<Analysis>) {
        let (number, cancel) = (self.issued, self.job.stop.child());
        let (sender, answer) = mpsc::channel();
        self.issued += 1;
        let mut queue = self.shared.queue();
        if self.receipts.is_empty() {
            // A test that starts early and is then withdrawn would not count against a step limit.
            queue.may_run_ahead = self.job.settings.step_limit.is_none();
        }
        queue.waiting.push_back(Ticket {
            number,
            module: Arc::clone(module),
            cancel: cancel.clone(),
            answer: sender,
        });
        drop(queue);
        self.receipts.push_back(Receipt {
            number,
            cancel,
            answer,
        });
        if self.threads < self.job.width().min(self.receipts.len()) {
            self.threads += 1;
            let (shared, job) = (Arc::clone(&self.shared), self.job);
            self.scope.spawn(move || shared.serve(job));
        }
        self.release();
    }

    /// Lets tests move up to the places that answers have freed.
    pub fn release(&self) {
        let first_ahead = self.receipts.get(self.job.width());
        self.shared.queue().released = first_ahead.map_or(self.issued, |ahead| ahead.number);
        self.shared.changed.notify_all();
    }

    /// Waits for the answer of the oldest test. A panic of the oracle goes on in this thread.
    pub fn take_oldest(&mut self) -> Option<Result<Verdict, OracleError>> {
        let answer = self.receipts.pop_front()?.answer.recv().ok()?;
        Some(answer.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    /// Cancels the test at a place, and says whether it had started.
    pub fn withdraw(&mut self, place: usize) -> bool {
        let Some(receipt) = self.receipts.remove(place) else {
            return false;
        };
        let mut queue = self.shared.queue();
        let before = queue.waiting.len();
        queue
            .waiting
            .retain(|ticket| ticket.number != receipt.number);
        let had_started = queue.waiting.len() == before;
        drop(queue);
        receipt.cancel.cancel();
        had_started
    }
}

impl Drop for Window<'_, '_> {
    fn drop(&mut self) {
        while !self.receipts.is_empty() {
            self.withdraw(self.receipts.len() - 1);
        }
        self.shared.queue().is_closed = true;
        self.shared.changed.notify_all();
    }
}
