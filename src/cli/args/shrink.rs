//! The flags that say what a reduction may do, and for how long.

use std::time::Duration;

use super::values;
use crate::cli::error::CliError;
use crate::passes::Selection;
use crate::reducer::{Constraints, Settings};
use crate::start;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "The reduction")]
pub struct ShrinkArgs {
    /// End with the best result so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time_limit: Option<Duration>,

    /// End with the best result so far after testing this many candidates
    #[arg(long, value_name = "TESTS")]
    pub step_limit: Option<usize>,

    /// Keep entry points, descriptors, push constants, inputs, outputs and their layouts
    #[arg(long)]
    pub keep_interface: bool,

    /// Keep the name of whatever survives
    #[arg(long)]
    pub keep_names: bool,

    /// Introduce no OpUndef
    #[arg(long)]
    pub no_undef: bool,

    /// Change only this function's body, and add the globals that it needs; 0 means all functions
    #[arg(long, value_name = "NAME|ID")]
    pub target_function: Option<String>,

    /// Run only these passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    pub only: Vec<String>,

    /// Leave out these passes
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    pub skip: Vec<String>,
}

impl ShrinkArgs {
    /// All settings but those of validation.
    pub fn settings(&self, words: &[u32]) -> Result<Settings, CliError> {
        let constraints = Constraints {
            keep_interface: self.keep_interface,
            keep_names: self.keep_names,
            no_undef: self.no_undef,
            target_function: start::target_function(words, self.target_function.as_deref())?,
        };
        let passes = Selection::new(&self.only, &self.skip)?;
        Ok(Settings {
            passes,
            constraints,
            step_limit: self.step_limit,
            ..Settings::default()
        })
    }
}
