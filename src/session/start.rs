//! What must hold before a reduction, beside the test: the input is a module, is valid, and is
//! defined if it has to be.

use std::borrow::Cow;

use super::error::SessionError;
use super::limits;
use super::request::Validation;
use super::timer::Timer;
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::ir::Module;
use crate::khronos::{ToolError, Tools};
use crate::oracle::{CommandLine, Oracle, OracleError, RunOptions, Script, Slot};
use crate::pipeline::Inputs;
use crate::pipeline::archive::modules_in;
use crate::process::Cancel;
use crate::reducer::Settings;
use crate::rules::{Demand, Leniency, Standard};

/// An input that is ready to be reduced.
pub struct Checked {
    /// For a pipeline, its last stage.
    pub(super) module: Module,
    /// The words of a pipeline.
    pub(super) archive: Option<Vec<u32>>,
    pub(super) settings: Settings,
    /// Whether the test alone is to judge if no instruction can go otherwise. It should not be, for
    /// a module that has been reduced before.
    pub may_stop_validating: bool,
    pub(super) validator: Option<Script>,
    pub(super) validation: Validation,
    /// Its tests so far, of which the last has passed.
    pub(super) tries: usize,
    /// The interpreter found results that correct drivers may round differently.
    pub(super) is_inexact: bool,
    /// Ends the reduction with its best module, as the time limit does.
    pub stop: Cancel,
    pub(super) abort: Cancel,
    /// Also does without the confirmation: `abort`, or the time limit once it is long past.
    pub(super) overtime: Cancel,
    pub(super) _time_limit: Option<[Timer; 2]>,
    /// The module that was checked, if another has taken its place.
    pub(super) replaced: Option<Vec<u32>>,
}

impl Checked {
    pub(super) fn words(&self) -> Vec<u32> {
        (self.archive.clone()).unwrap_or_else(|| self.module.to_words())
    }
}

pub fn parse(words: &[u32]) -> Result<Module, SessionError> {
    let module = Module::from_words(words)?;
    limits::check(&module)?;
    Ok(module)
}

/// The module that these words are. For a pipeline it is the last of the stages with the newest
/// SPIR-V, since an environment that takes that one takes the others.
pub fn last_module(words: &[u32]) -> Result<Cow<'_, [u32]>, SessionError> {
    let none = || SessionError::Misused("the pipeline is a library with no stage to reduce".into());
    let stages = modules_in(words).into_iter();
    stages.max_by_key(|it| it.get(1).copied()).ok_or_else(none)
}

/// The module must run defined and to its end.
pub fn run_defined(
    module: Module,
    inputs: &Inputs,
    mut stop: &Cancel,
) -> Result<Execution, SessionError> {
    let run = interpreter::run(&Analysis::new(module), inputs, STEP_LIMIT, &mut stop);
    run.map_err(|why| match why {
        Stop::Interrupted => SessionError::Stopped,
        Stop::Undefined { .. } => SessionError::Undefined(why),
        _ => SessionError::NotInterpreted(why),
    })
}

/// What SPIRV-Tools is to hold the module's candidates to.
pub fn standard(
    module: &Module,
    validation: &Validation,
    tools: &Tools,
) -> Result<Option<Standard>, SessionError> {
    let Validation::Tools(demand) = validation else {
        return Ok(None);
    };
    match demand.standard(module, tools) {
        Err(ToolError::Crashed(_) | ToolError::TimedOut)
            if demand.leniency == Leniency::KeepFault =>
        {
            Ok(None)
        }
        chosen => chosen.map(Some).map_err(|error| refusal(error, demand)),
    }
}

/// Whether [`standard`] would succeed, mostly at the cost of one quick validation.
pub fn check_valid(
    module: &Module,
    validation: &Validation,
    tools: &Tools,
) -> Result<(), SessionError> {
    match validation {
        Validation::Tools(demand) if demand.leniency != Leniency::KeepFault => {
            (demand.check(module, tools)).map_err(|error| refusal(error, demand))
        }
        _ => Ok(()),
    }
}

/// The user's own validator, if there is one, once it has accepted the module.
pub fn validator(
    words: &[u32],
    validation: &Validation,
    slot: Slot,
    stop: &Cancel,
) -> Result<Option<Script>, SessionError> {
    let Validation::Command(command) = validation else {
        return Ok(None);
    };
    let mut script = Script::new(&CommandLine::Text(command.clone()), RunOptions::default())?;
    match script.calibrate(words, slot, stop) {
        _ if stop.is_cancelled() => Err(SessionError::Stopped),
        Err(OracleError::InputNotInteresting(why)) => Err(SessionError::Refused(why)),
        Err(OracleError::CannotStart { command, cause }) => {
            Err(SessionError::NoValidator { command, cause })
        }
        result => Ok(result.map(|()| Some(script))?),
    }
}

fn refusal(error: ToolError, demand: &Demand) -> SessionError {
    match error {
        ToolError::Rejected(message) => {
            let rules = match demand.is_env_given {
                true => demand.rules.to_string(),
                false => "universal SPIR-V".to_owned(),
            };
            SessionError::Invalid { rules, message }
        }
        ToolError::Cancelled => SessionError::Stopped,
        error => SessionError::Validator(error),
    }
}
