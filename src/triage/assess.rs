//! What the test and the validator say of one module.

use std::time::Duration;

use super::record::{Failure, Finding, Size};
use super::{Judge, Session, TriageError};
use crate::ir::Module;
use crate::khronos::ToolError;
use crate::oracle::{Oracle, Screening, Slot, Symptom, Verdict};
use crate::process::Cancel;
use crate::start::{self, StartError};

/// There is no earlier run to go by, and a file that hangs must not stop the others.
const DEFAULT_LIMIT: Duration = Duration::from_secs(60);

/// One thread's tests. It keeps the last judge, which suits the next module too unless it has inputs.
pub struct Examiner<'a> {
    session: &'a Session<'a>,
    seeks_crash: bool,
    judge: Option<Judge>,
    /// A failure that the last test showed in place of the one that is sought, unless an earlier did too.
    pub other_signature: Option<String>,
}

impl<'a> Examiner<'a> {
    pub fn new(session: &'a Session<'a>, seeks_crash: bool) -> Self {
        Self {
            session,
            seeks_crash,
            judge: None,
            other_signature: None,
        }
    }

    fn judge(&mut self, words: &[u32]) -> Result<&Judge, String> {
        let judge = match self.judge.take().filter(|judge| judge.defined.is_none()) {
            Some(judge) => judge,
            None => (self.session.tester).judge(words, self.seeks_crash, Some(DEFAULT_LIMIT))?,
        };
        Ok(self.judge.insert(judge))
    }

    pub fn time_limit(&mut self, words: &[u32]) -> Option<Duration> {
        self.judge(words).ok()?.oracle.time_limit()
    }

    /// `None` if it is cancelled. A failure is not complete until it has been through [`validate`].
    pub fn test(
        &mut self,
        words: &[u32],
        slot: Slot,
        stop: &Cancel,
    ) -> Result<Option<Finding>, TriageError> {
        let untested = |reason| Ok((!stop.is_cancelled()).then_some(Finding::Untested { reason }));
        let retries = self.session.limits.retries;
        let judge = match self.judge(words) {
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
        let screening = judge.oracle.screen(words, slot, stop)?;
        let seconds = judge.oracle.time_limit().unwrap_or_default().as_secs_f64();
        self.other_signature =
            (judge.oracle.take_other_failures().pop()).map(|other| other.signature);
        Ok(match screening {
            Screening::Fails(symptom) => Some(Finding::Failing(failure(words, symptom))),
            Screening::Passes(reason) => Some(Finding::NotFailing {
                reason: reason.to_owned(),
                retries,
            }),
            Screening::Untested(reason) => return untested(reason),
            Screening::Unstarted(error) => return Err(TriageError::Unstarted(error)),
            Screening::TimedOut => Some(Finding::TimedOut { seconds }),
            Screening::Cancelled => None,
        })
    }
}

pub fn failure(words: &[u32], symptom: Option<Symptom>) -> Failure {
    let (signature, names) = symptom.map(|symptom| (symptom.text, symptom.names)).unzip();
    Failure {
        signature,
        names: names.unwrap_or_default(),
        invalid: None,
        size: size(None, words),
    }
}

/// Adds the module's validity and size, unless it is cancelled. A caller that holds a slot must give
/// it, since no other may ever come free.
pub fn validate(
    session: &Session,
    words: &[u32],
    mut failure: Failure,
    held: Option<Slot>,
    stop: &Cancel,
) -> Result<Option<Failure>, TriageError> {
    let module = Module::from_words(words);
    failure.size = size(module.as_ref().ok(), words);
    let checked = module.map_err(StartError::from).and_then(|module| {
        let validation = session.tester.validation(words);
        start::check_valid(&module, words, &validation, session.tools)
    });
    failure.invalid = match checked {
        Ok(()) => None,
        Err(StartError::Stopped) => return Ok(None),
        Err(StartError::Validator(error @ ToolError::Unavailable(_))) => {
            return Err(TriageError::Validator(error));
        }
        Err(StartError::Invalid { message, .. }) => {
            Some(message.lines().next().unwrap_or_default().to_owned())
        }
        Err(error) => Some(error.to_string()),
    };
    if let (Some(validator), None) = (session.tester.validator(), &failure.invalid) {
        let verdict = match held {
            Some(slot) => validator.test(words, slot, stop),
            None => validator.test(words, session.pool.acquire().slot(), stop),
        };
        match verdict? {
            Verdict::Interesting => {}
            Verdict::Cancelled => return Ok(None),
            Verdict::Boring | Verdict::TimedOut => {
                failure.invalid = Some("the validator does not accept it".to_owned());
            }
        }
    }
    Ok(Some(failure))
}

pub fn size_of(words: &[u32]) -> Size {
    size(Module::from_words(words).ok().as_ref(), words)
}

fn size(module: Option<&Module>, words: &[u32]) -> Size {
    Size {
        instructions: module.map(|module| module.instructions.len()),
        bytes: words.len() * 4,
    }
}
