//! What a reduction is given, and what it tells its caller on the way.

use super::constraints::Constraints;
use super::ledger::Progress;
use crate::khronos::{ToolError, Tools};
use crate::oracle::{Oracle, OracleError, Pool};
use crate::passes::Selection;
use crate::pipeline::Inputs;
use crate::process::Cancel;
use crate::rules::Standard;

#[derive(Default, Clone)]
pub struct Settings {
    /// What candidates are validated by. Without it, nothing is validated.
    pub standard: Option<Standard>,
    pub passes: Selection,
    pub constraints: Constraints,
    /// How many candidates may be tested.
    pub step_limit: Option<usize>,
    /// How many tests it runs at once, if not as many as the pool has slots.
    pub width: Option<usize>,
    /// Fail if a pass that promises valid modules makes an invalid one.
    pub fail_on_invalid: bool,
    /// Candidates must run defined and to their end on these inputs, as the input does.
    pub defined: Option<Inputs>,
}

pub struct Job<'a> {
    pub tools: &'a Tools,
    pub oracle: &'a dyn Oracle,
    /// Validates in place of the built-in validator.
    pub validator: Option<&'a dyn Oracle>,
    pub pool: &'a Pool,
    /// Ends the reduction early, with the best module so far.
    pub stop: Cancel,
    pub settings: Settings,
}

impl Job<'_> {
    /// How many tests run at once.
    pub(super) fn width(&self) -> usize {
        self.settings.width.unwrap_or(self.pool.jobs()).max(1)
    }
}

pub enum Update<'a> {
    /// A smaller module has passed the test.
    Best {
        words: &'a [u32],
        progress: &'a Progress,
    },
    /// A test is about to start.
    Testing(&'a Progress),
    /// So many slots are spare, and the tests under way are likely to be the last.
    Ending(usize),
    /// A line that says what the search decided, and why.
    Decision(std::fmt::Arguments<'a>),
}

#[derive(Debug, thiserror::Error)]
pub enum ReduceError {
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error(transparent)]
    Observer(#[from] std::io::Error),
    #[error(transparent)]
    Validator(ToolError),
    #[error("the pass {pass} made an invalid module: {message}")]
    Invalid { pass: &'static str, message: String },
}

pub type Observer<'a> = &'a mut dyn FnMut(Update) -> std::io::Result<()>;
