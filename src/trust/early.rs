//! Confirms the best module beside a search's last tests, which saves the wait for it afterwards.

use std::thread::{Scope, ScopedJoinHandle};

use super::inquiry::Inquiry;
use super::odds::CONFIRMATIONS;
use crate::oracle::OracleError;
use crate::process::Cancel;
use crate::reducer::Update;

pub(super) struct EarlyConfirmation<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    inquiry: Inquiry<'env>,
    attempt: Option<Attempt<'scope>>,
    /// Whether no candidate has been proposed since the attempt began. Only then does it show that
    /// the test worked to the end.
    is_current: bool,
}

struct Attempt<'scope> {
    thread: ScopedJoinHandle<'scope, Result<bool, OracleError>>,
    cancel: Cancel,
}

impl<'scope, 'env> EarlyConfirmation<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, inquiry: Inquiry<'env>) -> Self {
        Self {
            scope,
            inquiry,
            attempt: None,
            is_current: false,
        }
    }

    pub fn follow(&mut self, update: &Update) {
        match update {
            Update::Best { .. } => self.give_up(),
            Update::Testing(_) => self.is_current = false,
            &Update::Ending(spare_slots) if spare_slots >= CONFIRMATIONS => self.start(),
            _ => {}
        }
    }

    /// Whether the best module is confirmed.
    pub fn finish(mut self) -> Result<bool, OracleError> {
        let Some(Attempt { thread, .. }) = self.attempt.take() else {
            return Ok(false);
        };
        let answer = thread.join();
        Ok(answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic))? && self.is_current)
    }

    /// A flaky test takes many runs, which would hold up the search.
    fn start(&mut self) {
        let (inquiry, state) = (self.inquiry, self.inquiry.wary.state());
        if state.odds.is_flaky || (self.attempt.as_ref()).is_some_and(|it| !it.thread.is_finished())
        {
            return;
        }
        let (best, cancel) = (state.history.best(), inquiry.abort.child());
        drop(state);
        let abort = cancel.clone();
        let thread = self.scope.spawn(move || {
            let abort = &abort;
            let is_confirmed = Inquiry { abort, ..inquiry }.confirm(&best)?;
            if !is_confirmed && !abort.is_cancelled() {
                inquiry.wary.state().surprise();
            }
            Ok(is_confirmed)
        });
        (self.attempt, self.is_current) = (Some(Attempt { thread, cancel }), true);
    }

    fn give_up(&mut self) {
        self.attempt.take().inspect(|it| it.cancel.cancel());
    }
}

impl Drop for EarlyConfirmation<'_, '_> {
    fn drop(&mut self) {
        self.give_up();
    }
}
