//! All that a client can ask of a reduction, whatever the module.

use std::time::Duration;

use crate::khronos::Rules;
use crate::oracle::{RunOptions, Test};
use crate::pipeline::Inputs;
use crate::probe::Target;
use crate::reducer::Constraints;

#[derive(Clone, Default)]
pub struct Request<'a> {
    pub test: Test<'a>,
    pub options: RunOptions,
    pub hands_assembly: bool,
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
    pub step_limit: Option<usize>,
    pub time_limit: Option<Duration>,
}

#[derive(Clone)]
pub enum Validation {
    /// The strictest rules that the input passes, each relaxed by these flags of spirv-val's.
    Strictest(Vec<&'static str>),
    Given(Rules),
    /// The user's own validator.
    Command(String),
    Off,
}

impl<'a> Request<'a> {
    pub fn new(test: Test<'a>) -> Self {
        Request {
            test,
            ..Request::default()
        }
    }

    pub fn uses_interpreter(&self) -> bool {
        self.defined || self.test.runs_module()
    }
}

impl Default for Validation {
    fn default() -> Self {
        Self::Strictest(Vec::new())
    }
}

impl Validation {
    pub fn is_default(&self) -> bool {
        matches!(self, Self::Strictest(flags) if flags.is_empty())
    }

    pub fn with(rules: Option<Rules>, flags: Vec<&'static str>) -> Self {
        match rules {
            Some(rules) => Self::Given(rules.with_flags(&flags)),
            None => Self::Strictest(flags),
        }
    }
}
