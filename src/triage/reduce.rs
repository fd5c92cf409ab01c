//! One turn of one reduction, in its own folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::assess::size_of;
use super::enrol::meet;
use super::error::TriageError;
use super::record::{Digest, Failure, Reduction, State};
use super::remembered::Remembered;
use super::shape::shape;
use super::store::{self, Entry, INPUTS, REDUCED, REPORT, START, VERDICTS, locked};
use super::{Event, Judge, Plan, Session, disk, groups, scripts};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::{Rules, ToolError};
use crate::oracle::{Oracle, OracleError, Symptom};
use crate::process::Cancel;
use crate::reducer::{self, Job, Reduced, Settings};
use crate::report::{Report, View};
use crate::start::{self, Checked, INPUT_TESTS, StartError, Validation};

pub struct Turn<'a> {
    session: &'a Session<'a>,
    digest: Digest,
    reduction: Reduction,
    folder: PathBuf,
    started: Instant,
}

impl<'a> Turn<'a> {
    pub fn new(session: &'a Session<'a>, digest: Digest) -> Option<Self> {
        Some(Self {
            session,
            digest,
            reduction: session.store.record().reductions.get(&digest)?.clone(),
            folder: store::reduction_folder(&session.store.folder, digest),
            started: Instant::now(),
        })
    }

    /// Runs `width` tests at once, unless it was interrupted with another number. `tested` hears of each.
    pub fn take(
        mut self,
        width: usize,
        abort: &Cancel,
        tested: &(dyn Fn() + Sync),
    ) -> Result<(), TriageError> {
        let state = match self.resume(width)? {
            Some((words, width)) => within(self.session.limits.time, abort, |stop| {
                self.reduce(&words, width, stop, abort, tested)
            })?,
            None => State::Failed {
                reason: store::module_gone(),
            },
        };
        if abort.is_cancelled() {
            return Ok(());
        }
        self.reduction.seconds += self.started.elapsed().as_secs_f64();
        self.reduction.state = state;
        self.note()?;
        (self.session.observe)(Event::Reduced(&self.reduction));
        [START, VERDICTS]
            .iter()
            .try_for_each(|name| disk::remove_if_there(&self.folder.join(name)))
    }

    fn note(&self) -> Result<(), TriageError> {
        self.session
            .store
            .note(Entry::Reduction(self.digest, self.reduction.clone()))
    }

    /// The module to start from, and the width.
    fn resume(&mut self, width: usize) -> Result<Option<(Vec<u32>, usize)>, TriageError> {
        let Some(best) = disk::read_words(&self.folder.join(REDUCED))? else {
            return Ok(None);
        };
        self.reduction.size = size_of(&best);
        if let State::Running { width } = self.reduction.state
            && let Some(start) = disk::read_words(&self.folder.join(START))?
        {
            return Ok(Some((start, width)));
        }
        disk::remove_if_there(&self.folder.join(VERDICTS))?;
        disk::write(&self.folder.join(START), bytemuck::cast_slice(&best))?;
        self.reduction.state = State::Running { width };
        self.note()?;
        Ok(Some((best, width)))
    }

    fn reduce(
        &mut self,
        words: &[u32],
        width: usize,
        stop: &Cancel,
        abort: &Cancel,
        tested: &(dyn Fn() + Sync),
    ) -> Result<State, TriageError> {
        let (session, failure) = (self.session, self.reduction.failure.clone());
        let seeks_crash = failure.signature.is_some();
        scripts::write(session, self.digest, words, &failure)?;
        let prepared = (session.tester.plan(words, seeks_crash))
            .and_then(|plan| Ok((plan, session.tester.judge(words, seeks_crash, None)?)));
        let (plan, mut judge) = match prepared {
            Ok(prepared) => prepared,
            Err(reason) => return Ok(State::Failed { reason }),
        };
        if let Some(inputs) = &judge.defined {
            disk::write(&self.folder.join(INPUTS), inputs.to_json().as_bytes())?;
        }
        let Checked { module, rules, .. } = match self.check(words, &mut judge, stop)? {
            Ok(checked) => checked,
            Err(state) => return Ok(state),
        };

        self.reduction.doubtful = false;
        let (trouble, parent) = (Mutex::new(None), self.reduction.clone());
        let after_test = |slot| {
            tested();
            if let Err(error) = judge
                .oracle
                .take_other_failures()
                .into_iter()
                .try_for_each(|other| meet(session, other, &parent, slot, abort))
            {
                locked(&trouble).get_or_insert(error);
                stop.cancel();
            }
            !abort.is_cancelled() && locked(&trouble).is_none()
        };
        let job = Job {
            tools: session.tools,
            oracle: &Remembered::new(&judge.oracle, &self.folder.join(VERDICTS), &after_test)?,
            validator: session
                .tester
                .validator()
                .filter(|_| failure.invalid.is_none()),
            pool: session.pool,
            stop: stop.clone(),
            abort: abort.clone(),
            settings: Settings {
                rules: rules.clone(),
                defined: judge.defined.clone(),
                width: Some(width),
                ..plan.settings.clone()
            },
        };
        let mut outcome = reducer::reduce(module, &job, &mut |event| match event {
            reducer::Update::Best { words, .. } => self.keep(words).map_err(io::Error::other),
            reducer::Update::Round(_) => Ok(()),
        })?;
        locked(&trouble).take().map_or(Ok(()), Err)?;
        // With a flaky test, a turn that was started again may not get as far as it had been.
        if abort.is_cancelled() || size_of(&outcome.words) != self.reduction.size {
            return Ok(State::Waiting);
        }
        self.reduction.tests += outcome.tests + INPUT_TESTS + judge.oracle.extra_tests();
        self.reduction.shape = Module::from_words(&outcome.words)
            .ok()
            .map(|module| shape(&Analysis::new(module)));
        if outcome.is_trivial && session.store.record().all_fail_like(&failure) {
            (session.observe)(Event::FailsOnAnything);
        }
        outcome.before = reducer::Size {
            instructions: failure.size.instructions.unwrap_or(0),
            bytes: failure.size.bytes,
        };
        self.report(&outcome, &plan, &judge, rules.as_ref(), width)?;
        self.reduction.doubtful = outcome.confirmed == Some(false);
        Ok(match (outcome.stopped, self.reduction.doubtful) {
            (true, _) => State::Waiting,
            (false, true) => State::Failed {
                reason: "it did not fail again at the end: the test is flaky, or its tool changed"
                    .to_owned(),
            },
            (false, false) => State::Done,
        })
    }

    /// The first test, or else how the turn ends.
    fn check(
        &mut self,
        words: &[u32],
        judge: &mut Judge,
        stop: &Cancel,
    ) -> Result<Result<Checked, State>, TriageError> {
        let (session, failure) = (self.session, &self.reduction.failure);
        let validation = match failure.invalid {
            Some(_) => Validation::Off,
            None => session.tester.validation(words),
        };
        let checked = start::check_input(
            words,
            validation,
            judge.defined.as_ref(),
            session.tools,
            &mut judge.oracle,
            session.pool,
            stop,
        );
        let reason = match checked {
            Ok(checked) => match judge.oracle.symptom() {
                Some(Symptom { text, names })
                    if !groups::resemble(
                        failure,
                        &Failure {
                            signature: Some(text.clone()),
                            names: names.clone(),
                            ..failure.clone()
                        },
                    ) =>
                {
                    format!("it failed in another way the second time: {text}")
                }
                _ => return Ok(Ok(checked)),
            },
            Err(StartError::Stopped) => return Ok(Err(State::Waiting)),
            Err(StartError::Oracle(OracleError::InputNotInteresting(why))) => {
                // After an earlier turn, the tool may simply have been fixed.
                self.reduction.doubtful |= self.reduction.seconds == 0.0;
                format!("it did not fail again: {why}")
            }
            Err(StartError::Oracle(error)) => return Err(error.into()),
            Err(StartError::Validator(error @ ToolError::Unavailable(_))) => {
                return Err(TriageError::Validator(error));
            }
            Err(error) => error.to_string(),
        };
        Ok(Err(State::Failed { reason }))
    }

    /// A turn that was started again passes through modules that it has already improved on.
    fn keep(&mut self, words: &[u32]) -> Result<(), TriageError> {
        let size = size_of(words);
        if size.rank() <= self.reduction.size.rank() {
            disk::write(&self.folder.join(REDUCED), bytemuck::cast_slice(words))?;
            self.reduction.size = size;
            self.note()?;
        }
        Ok(())
    }

    fn report(
        &self,
        outcome: &Reduced,
        plan: &Plan,
        judge: &Judge,
        rules: Option<&Rules>,
        jobs: usize,
    ) -> Result<(), TriageError> {
        let disagreement = judge.oracle.disagreement(&outcome.words);
        let report = Report {
            input: Path::new(self.reduction.file.as_deref().unwrap_or_default()),
            output: Path::new(REDUCED),
            test: &plan.command,
            reproduce: &plan.reproduce,
            signature: judge.oracle.signature(),
            inputs: judge.defined.as_ref().map(|_| Path::new(INPUTS)),
            disagreement: disagreement.as_deref(),
            others: &[],
            rules,
            jobs,
            timeout: judge.oracle.time_limit(),
            elapsed: self.started.elapsed(),
            repeats: judge.oracle.extra_tests(),
            interrupted: false,
            outcome,
        };
        let path = self.folder.join(REPORT);
        for (path, png) in report.attachments(View::Markdown, &path) {
            disk::write(&path, &png)?;
        }
        disk::write(
            &path,
            report
                .render(
                    View::Markdown,
                    &path,
                    &plan.versions,
                    self.session.saving_tools,
                )
                .as_bytes(),
        )
    }
}

/// Runs `work` with a handle that is cancelled after `limit`.
fn within<T>(limit: Duration, abort: &Cancel, work: impl FnOnce(&Cancel) -> T) -> T {
    let (stop, (running, ended)) = (&abort.child(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            (ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| stop.cancel())
        });
        let result = work(stop);
        drop(running);
        result
    })
}
