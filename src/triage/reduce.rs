//! One turn of one reduction, in its own folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use super::assess::{is_outage, size_of};
use super::enrol::meet;
use super::error::TriageError;
use super::record::{Digest, Reduction, ResultFacts, State};
use super::remembered::Remembered;
use super::shape::shape;
use super::store::{self, Entry, FOR_SHORT_COMMAND, INPUTS, REDUCED, REPORT, START, VERDICTS};
use super::{Triage, disk, groups, scripts, short};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::oracle::OracleError;
use crate::pipeline::archive::extension_for;
use crate::process::{Cancel, locked};
use crate::reducer::{ReduceError, Size};
use crate::report::{Report, View};
use crate::session::{Case, Checked, Event, Search, SessionError};

pub struct Turn<'a> {
    triage: &'a Triage<'a>,
    digest: Digest,
    reduction: Reduction,
    folder: PathBuf,
    started: Instant,
}

impl<'a> Turn<'a> {
    pub fn new(triage: &'a Triage<'a>, digest: Digest) -> Option<Self> {
        Some(Self {
            triage,
            digest,
            reduction: triage.store.record().reductions.get(&digest)?.clone(),
            folder: store::reduction_folder(&triage.store.folder, digest),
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
            Some((words, width)) => self.reduce(&words, width, abort, tested)?,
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
        let Reduction { failure, file, .. } = &self.reduction;
        let what = short(
            failure
                .signature
                .as_deref()
                .or(file.as_deref())
                .unwrap_or_default(),
        );
        let (from, to) = (failure.size, self.reduction.size);
        self.triage.note(&match &self.reduction.state {
            State::Failed { reason } => format!("Could not reduce {what}: {}", short(reason)),
            State::Done => format!("Reduced {from} to {to}: {what}"),
            _ => format!("Stopped at the limit after reducing {from} to {to}: {what}"),
        });
        [START, VERDICTS]
            .iter()
            .try_for_each(|name| disk::remove_if_there(&self.folder.join(name)))
    }

    fn note(&self) -> Result<(), TriageError> {
        self.triage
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
        disk::write_durably(&self.folder.join(START), bytemuck::cast_slice(&best))?;
        self.reduction.state = State::Running { width };
        self.note()?;
        Ok(Some((best, width)))
    }

    fn reduce(
        &mut self,
        words: &[u32],
        width: usize,
        abort: &Cancel,
        tested: &(dyn Fn() + Sync),
    ) -> Result<State, TriageError> {
        let (triage, failure) = (self.triage, self.reduction.failure.clone());
        scripts::write(triage, self.digest, words, &failure)?;
        let mut case = match triage.case(words, failure.signature.is_some(), None) {
            Ok(case) => case,
            Err(error) => {
                return Ok(State::Failed {
                    reason: error.to_string(),
                });
            }
        };
        if let Some(inputs) = &case.inputs {
            disk::write(&self.folder.join(INPUTS), inputs.to_json().as_bytes())?;
        }
        let mut checked = match self.check(words, &mut case, abort)? {
            Ok(checked) => checked,
            Err(state) => return Ok(state),
        };

        checked.may_stop_validating &= size_of(words).instructions == failure.size.instructions;
        self.reduction.doubtful = false;
        let (trouble, parent) = (Mutex::new(None), self.reduction.clone());
        let stop = checked.stop.clone();
        let after_test = |slot| {
            tested();
            if let Err(error) = case
                .oracle
                .take_other_failures()
                .into_iter()
                .try_for_each(|other| meet(triage, other, &parent, slot, abort))
            {
                locked(&trouble).get_or_insert(error);
                stop.cancel();
            }
            !abort.is_cancelled() && locked(&trouble).is_none()
        };
        let search = Search {
            oracle: &Remembered::new(&*case.oracle, &self.folder.join(VERDICTS), &after_test)?,
            width,
            input: Path::new(parent.file.as_deref().unwrap_or_default()),
            output: Path::new(REDUCED),
            inputs: case.inputs.as_ref().map(|_| Path::new(INPUTS)),
        };
        let report = case.reduce(&mut checked, search, &mut |event| {
            match event {
                // A turn that was started again passes through modules that it has already improved on.
                Event::Best(words, _) if size_of(words).rank() <= self.reduction.size.rank()
                    // An archive of a smaller pipeline may have a few bytes more.
                    || extension_for(words) == "foz" && size_of(words).instructions == self.reduction.size.instructions => {
                    self.keep(words)
                }
                Event::Back(words) => self.keep(words),
                _ => Ok(()),
            }
            .map_err(io::Error::other)
        });
        let mut report = match report {
            Err(ReduceError::Oracle(
                gone @ (OracleError::BugGone(_) | OracleError::PassesAnything),
            )) => {
                self.reduction.doubtful = true;
                return Ok(State::Failed {
                    reason: gone.to_string(),
                });
            }
            report => report?,
        };
        report.reduced.before = Size {
            instructions: failure.size.instructions.unwrap_or(0),
            bytes: failure.size.bytes,
        };
        locked(&trouble).take().map_or(Ok(()), Err)?;
        // A turn that was started again may be stopped before it is as far as it had been.
        let is_behind = size_of(&report.reduced.words) != self.reduction.size;
        if !report.confidence.is_confirmed || (is_behind && report.reduced.stopped) {
            return Ok(State::Waiting);
        }
        self.reduction.size = size_of(&report.reduced.words);
        disk::write_durably(
            &self.folder.join(REDUCED),
            bytemuck::cast_slice(&report.reduced.words),
        )?;
        self.describe(&mut case, &mut checked, &mut report)?;
        if abort.is_cancelled() {
            return Ok(State::Waiting);
        }
        let reduced = &report.reduced;
        let mut record = triage.store.record();
        record.retries = record.retries.max(report.confidence.retries_needed());
        drop(record);
        self.reduction.tests += reduced.tests;
        self.reduction.shape = Module::from_words(&reduced.words)
            .ok()
            .map(|module| shape(&Analysis::new(module)));
        if reduced.is_trivial && triage.store.record().all_fail_like(&failure) {
            let warning = "every file fails as a trivial module does; check the command";
            (triage.observe)(Event::Warning(warning));
        }
        let path = self.folder.join(REPORT);
        let text = triage.session.render(&report, View::Markdown, &path);
        (report.attachments(View::Markdown, &path).iter())
            .try_for_each(|(path, bytes)| disk::write(path, bytes))?;
        disk::write_durably(&path, text.as_bytes())?;
        // Candidates that time out in a turn without a gain will do so in the next.
        let may_gain = report.confidence.abandoned > 0 && reduced.words != words;
        Ok(if reduced.stopped || may_gain {
            State::Waiting
        } else {
            State::Done
        })
    }

    /// The result must serve a recheck with the whole command, so a shorter one gets a module of its own.
    fn describe(
        &mut self,
        case: &mut Case,
        checked: &mut Checked,
        report: &mut Report,
    ) -> Result<(), TriageError> {
        // A later turn will replace the report of one that was stopped.
        let is_last = !report.reduced.stopped;
        case.complete(checked, report, is_last)
            .map_err(SessionError::from)?;
        let words = case.shorten_apart(checked, report, report.jobs)?;
        let path = self.folder.join(FOR_SHORT_COMMAND);
        disk::remove_if_there(&path)?;
        if let Some(short) = &mut report.short_command {
            disk::write(&path, bytemuck::cast_slice(&words))?;
            short.module = Some(FOR_SHORT_COMMAND.into());
        }
        let (short, first_line) = (report.short_command.as_ref(), |it: &String| {
            it.lines().take(1).collect()
        });
        self.reduction.result = Some(ResultFacts {
            signature: report.evidence.as_ref().and_then(|it| it.signature.clone()),
            invalid: report.invalid.as_ref().map(first_line),
            reduced_command: short.map(|it| it.line.clone()),
            culprits: short.map(|it| it.culprits.clone()).unwrap_or_default(),
        });
        Ok(())
    }

    /// The first test, or else how the turn ends.
    fn check(
        &mut self,
        words: &[u32],
        case: &mut Case,
        abort: &Cancel,
    ) -> Result<Result<Checked, State>, TriageError> {
        let failure = &self.reduction.failure;
        let reason = match case.check(words, failure.invalid.is_some(), abort) {
            Ok(checked) => match case.oracle.symptom() {
                Some(symptom) if !groups::resemble(failure, &failure.again(&symptom)) => {
                    format!("it failed in another way the second time: {}", symptom.text)
                }
                _ => return Ok(Ok(checked)),
            },
            Err(SessionError::Stopped | SessionError::OutOfTime) => return Ok(Err(State::Waiting)),
            Err(SessionError::Oracle(OracleError::InputNotInteresting(why))) => {
                // After an earlier turn, the tool may simply have been fixed.
                self.reduction.doubtful |= self.reduction.seconds == 0.0;
                format!("it did not fail again: {why}")
            }
            Err(error) if is_outage(&error) => return Err(error.into()),
            Err(error) => error.to_string(),
        };
        Ok(Err(State::Failed { reason }))
    }

    fn keep(&mut self, words: &[u32]) -> Result<(), TriageError> {
        disk::write(&self.folder.join(REDUCED), bytemuck::cast_slice(words))?;
        (self.reduction.size, self.reduction.result) = (size_of(words), None);
        self.note()
    }
}
