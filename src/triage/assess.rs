//! What the test and the validator say of one module.

use std::time::Duration;

use super::record::{Finding, Size, StoredFailure};
use super::{Triage, TriageError};
use crate::ir::Module;
use crate::khronos::ToolError;
use crate::oracle::{Screening, Slot, Symptom};
use crate::pipeline::archive::modules_in;
use crate::process::Cancel;
use crate::session::{Case, SessionError};
use crate::trust::{Chances, first_pass};

/// There is no earlier run to go by, and a file that hangs must not stop the others.
pub const DEFAULT_LIMIT: Duration = Duration::from_secs(60);

/// `None` if it is cancelled. A failure is not complete until it has been through [`validate`].
/// `before` is how the module has failed so far.
pub fn test(
    retries: usize,
    case: &Result<Case, SessionError>,
    words: &[u32],
    before: Option<&StoredFailure>,
    slot: Slot,
    stop: &Cancel,
) -> Result<Option<Finding>, TriageError> {
    let untested = |reason| Ok((!stop.is_cancelled()).then_some(Finding::Untested { reason }));
    let oracle = match case
        .as_ref()
        .map(|case| (case, case.check_defined(words, stop)))
    {
        Ok((case, Ok(()))) => &*case.oracle,
        Ok((_, Err(error))) => return untested(error.to_string()),
        Err(error) => return untested(error.to_string()),
    };
    let chances = Chances {
        retries,
        is_generous: false,
        limit: None,
    };
    let is_miss = |answer: &_| {
        matches!(
            answer,
            Ok(Screening::Passes(_)
                | Screening::FailsOtherwise(_)
                | Screening::Untested(_)
                | Screening::TimedOut)
        )
    };
    let (screening, _) = first_pass(chances, || oracle.screen(words, slot, stop), is_miss);
    Ok(match screening? {
        Screening::Fails(symptom) => Some(Finding::Failing(match (before, symptom) {
            (Some(before), Some(symptom)) => before.again(&symptom),
            (_, symptom) => failure(words, symptom),
        })),
        Screening::Passes(reason) | Screening::FailsOtherwise(reason) => {
            Some(Finding::NotFailing {
                reason: reason.to_owned(),
                retries,
            })
        }
        Screening::Untested(reason) => return untested(reason),
        Screening::Unstarted(error) => return Err(TriageError::Unstarted(error)),
        Screening::TimedOut => Some(Finding::TimedOut {
            seconds: oracle.time_limit().unwrap_or_default().as_secs_f64(),
        }),
        Screening::Cancelled => None,
    })
}

pub fn failure(words: &[u32], symptom: Option<Symptom>) -> StoredFailure {
    let (signature, names) = symptom.map(|symptom| (symptom.text, symptom.names)).unzip();
    StoredFailure {
        signature,
        names: names.unwrap_or_default(),
        scheme: Symptom::SCHEME,
        alias: None,
        invalid: None,
        size: Size {
            instructions: None,
            bytes: words.len() * 4,
        },
    }
}

/// Adds the module's validity and size, unless it is cancelled. A caller that holds a slot must give
/// it, since no other may ever come free.
pub fn validate(
    triage: &Triage,
    words: &[u32],
    mut failure: StoredFailure,
    held: Option<Slot>,
    stop: &Cancel,
) -> Result<Option<StoredFailure>, TriageError> {
    failure.size = size_of(words);
    let checked = triage.session.check_valid(words, held, stop);
    failure.invalid = match checked {
        Ok(()) => None,
        Err(SessionError::Stopped) => return Ok(None),
        Err(error) if is_outage(&error) => return Err(error.into()),
        Err(SessionError::Invalid { message, .. }) => {
            Some(message.lines().next().unwrap_or_default().to_owned())
        }
        Err(SessionError::Refused(_)) => Some("the validator does not accept it".to_owned()),
        Err(error) => Some(error.to_string()),
    };
    Ok(Some(failure))
}

/// Whether every other module would meet it too.
pub fn is_outage(error: &SessionError) -> bool {
    use SessionError::{NoValidator, Oracle, Validator};
    matches!(
        error,
        Validator(ToolError::Unavailable(_)) | NoValidator { .. } | Oracle(_)
    )
}

pub fn size_of(words: &[u32]) -> Size {
    let modules = modules_in(words);
    let counts = modules
        .iter()
        .map(|it| Some(Module::from_words(it).ok()?.instructions.len()));
    Size {
        instructions: counts.sum(),
        bytes: words.len() * 4,
    }
}
