//! What must hold before a reduction: the input is a module, is valid, is defined if it
//! has to be, and is interesting.

mod limits;

use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::ir::{Id, Module, ParseError};
use crate::khronos::{Rules, ToolError, Tools};
use crate::oracle::{Oracle, OracleError, Pool};
use crate::pipeline::Inputs;
use crate::process::Cancel;
use crate::reducer::{self, TargetError};

/// The tests that [`check_input`] runs, which the reducer's own counts leave out.
pub const INPUT_TESTS: usize = 1;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("the input is not a SPIR-V module: {0}")]
    Malformed(#[from] ParseError),
    #[error("the input is beyond a limit: {0}")]
    Limit(#[from] limits::LimitError),
    #[error("the input is not valid under the rules of {rules}:\n{message}")]
    Invalid { rules: String, message: String },
    #[error("cannot validate the input: {0}")]
    Validator(ToolError),
    #[error("{headline}: {0}", headline = headline(.0))]
    NotDefined(Stop),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error("interrupted before the input was found interesting")]
    Stopped,
}

fn headline(stop: &Stop) -> &'static str {
    match stop {
        Stop::Undefined { .. } => "the input has undefined behaviour",
        _ => "cannot tell whether the input is defined",
    }
}

impl StartError {
    /// Whether a run without the embedded validator would get further.
    pub fn is_validators_doing(&self) -> bool {
        use ToolError::{Crashed, TimedOut};
        matches!(
            self,
            Self::Invalid { .. } | Self::Validator(Crashed(_) | TimedOut)
        )
    }
}

fn parse(words: &[u32]) -> Result<Module, StartError> {
    let module = Module::from_words(words)?;
    limits::check(&module)?;
    Ok(module)
}

/// The one function that may change, if `wanted` names one. A wrong name should cost no test, so
/// this comes before [`check_input`].
pub fn target_function(words: &[u32], wanted: Option<&str>) -> Result<Option<Id>, StartError> {
    let Some(wanted) = wanted else {
        return Ok(None);
    };
    let module = Analysis::new(parse(words)?);
    Ok(reducer::find_function(&module, wanted)?)
}

pub enum Validation {
    /// The strictest rules that the input passes, each relaxed by these flags of spirv-val's.
    Strictest(Vec<&'static str>),
    Given(Rules),
    Off,
}

pub struct Checked {
    pub module: Module,
    /// For its candidates.
    pub rules: Option<Rules>,
    /// The interpreter found results that correct drivers may round differently.
    pub is_inexact: bool,
}

/// [`prepare`], [`check_defined`], and then the first test.
pub fn check_input(
    words: &[u32],
    validation: Validation,
    defined: Option<&Inputs>,
    tools: &Tools,
    oracle: &mut dyn Oracle,
    pool: &Pool,
    stop: &Cancel,
) -> Result<Checked, StartError> {
    let (module, rules) = prepare(words, validation, tools)?;
    let is_inexact = check_defined(&module, defined, stop)?.is_some_and(|run| !run.is_exact());
    let guard = pool.acquire();
    oracle.calibrate(words, guard.slot(), stop)?;
    if stop.is_cancelled() {
        return Err(StartError::Stopped);
    }
    Ok(Checked {
        module,
        rules,
        is_inexact,
    })
}

/// Given inputs, the module must run defined and to its end on them.
pub fn check_defined(
    module: &Module,
    inputs: Option<&Inputs>,
    mut stop: &Cancel,
) -> Result<Option<Execution>, StartError> {
    let run = |inputs| {
        interpreter::run(
            &Analysis::new(module.clone()),
            inputs,
            STEP_LIMIT,
            &mut stop,
        )
    };
    inputs.map(run).transpose().map_err(|why| match why {
        Stop::Interrupted => StartError::Stopped,
        why => StartError::NotDefined(why),
    })
}

/// Gives the module and the rules for its candidates.
pub fn prepare(
    words: &[u32],
    validation: Validation,
    tools: &Tools,
) -> Result<(Module, Option<Rules>), StartError> {
    let module = parse(words)?;
    let chosen = match &validation {
        Validation::Given(rules) => tools.diagnose(words, rules).map(|()| Some(rules.clone())),
        Validation::Strictest(flags) => Rules::strictest_with(tools, words, flags).map(Some),
        Validation::Off => Ok(None),
    };
    let rules = chosen.map_err(|error| refusal(error, &validation))?;
    Ok((module, rules))
}

/// Whether [`prepare`] would find rules for the module, at the cost of one quick validation.
pub fn check_valid(
    module: &Module,
    words: &[u32],
    validation: &Validation,
    tools: &Tools,
) -> Result<(), StartError> {
    limits::check(module)?;
    let checked = match validation {
        Validation::Given(rules) => tools.validate(words, rules),
        Validation::Strictest(flags) => tools.validate(words, &Rules::loosest(flags)),
        Validation::Off => Ok(()),
    };
    checked.map_err(|error| refusal(error, validation))
}

fn refusal(error: ToolError, validation: &Validation) -> StartError {
    match error {
        ToolError::Rejected(message) => {
            let rules = match validation {
                Validation::Given(rules) => rules.to_string(),
                _ => "universal SPIR-V".to_owned(),
            };
            StartError::Invalid { rules, message }
        }
        ToolError::Cancelled => StartError::Stopped,
        error => StartError::Validator(error),
    }
}
