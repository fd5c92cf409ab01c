//! All that a client can ask of a reduction, whatever the module.

use std::time::Duration;

use crate::khronos::Rules;
use crate::oracle::{RunOptions, Test};
use crate::pipeline::Inputs;
use crate::probe::Target;
use crate::reducer::Constraints;
use crate::rules::{Demand, Leniency};

#[derive(Clone, Default)]
pub struct Request<'a> {
    pub test: Test<'a>,
    pub options: RunOptions,
    pub hands_assembly: bool,
    pub hands_archive: bool,
    pub target: Target,
    pub retries: usize,
    pub confirm: usize,
    /// Without it, one for each core.
    pub jobs: Option<usize>,
    /// Candidates must run without undefined behaviour, even if the test does not imply that.
    pub defined: bool,
    pub inputs: Inputs,
    pub validation: Validation,
    pub fail_on_invalid: bool,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub constraints: Constraints,
    pub target_function: Option<String>,
    /// Whether the test's command is to lose the options that the bug does not need.
    pub reduces_command: bool,
    pub step_limit: Option<usize>,
    pub time_limit: Option<Duration>,
}

#[derive(Clone)]
pub enum Validation {
    Tools(Demand),
    /// The user's own validator.
    Command(String),
}

impl<'a> Request<'a> {
    pub fn new(test: Test<'a>) -> Self {
        Request {
            test,
            ..Request::default()
        }
    }

    pub fn takes_pipelines(&self) -> bool {
        (self.hands_archive || self.test.builds_pipeline()) && !self.uses_interpreter()
    }

    /// Whether the command has options, and nobody has asked to reduce those.
    pub fn could_reduce_command(&self) -> bool {
        !self.reduces_command && self.test.line().is_some_and(|it| !it.options().is_empty())
    }

    pub fn uses_interpreter(&self) -> bool {
        self.defined || self.test.runs_module()
    }
}

impl Default for Validation {
    fn default() -> Self {
        Self::Tools(Demand::default())
    }
}

impl Validation {
    pub fn is_default(&self) -> bool {
        self.to_arguments().is_empty()
    }

    /// `flags` are spirv-val's.
    pub fn with(env: Option<Rules>, flags: &[String]) -> Self {
        Self::Tools(Demand {
            is_env_given: env.is_some(),
            rules: env.unwrap_or_else(Rules::universal).with_flags(flags),
            ..Demand::default()
        })
    }

    /// What SPIRV-Tools is asked, also where it stands in for the user's own validator.
    pub fn demand(&self) -> Demand {
        match self {
            Self::Tools(demand) => demand.clone(),
            Self::Command(_) => Demand::default(),
        }
    }

    /// For an input that may be invalid.
    pub fn keeping_fault(&self) -> Self {
        Self::Tools(Demand {
            leniency: Leniency::KeepFault,
            ..self.demand()
        })
    }

    pub(super) fn to_arguments(&self) -> Vec<String> {
        let demand = match self {
            Self::Tools(demand) => demand,
            Self::Command(command) => return vec![format!("--validator={command}")],
        };
        let line = demand.rules.arguments().replace(' ', "=");
        let flags = line.replace("=--", " --");
        let flags = flags.split(' ').skip(usize::from(!demand.is_env_given));
        let lenient = (demand.leniency == Leniency::KeepFault).then_some("--no-validate");
        flags.chain(lenient).map(str::to_owned).collect()
    }
}
