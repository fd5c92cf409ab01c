//! The flags that say what a reduction may do, and for how long.

use std::time::Duration;

use crate::oracle::seconds;
use crate::session::Request;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "The reduction")]
pub struct ShrinkArgs {
    /// End with the best result so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,

    /// End with the best result so far after testing this many candidates
    #[arg(long, value_name = "TESTS")]
    pub step_limit: Option<usize>,

    /// Also drop the options of the command that the bug does not need, and narrow spirv-opt's -O
    /// to its guilty passes. The command must do no harm without any of its options
    #[arg(long)]
    pub reduce_command: bool,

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
    pub fn apply(&self, request: &mut Request) {
        let constraints = &mut request.constraints;
        constraints.keep_interface = self.keep_interface;
        constraints.keep_names = self.keep_names;
        constraints.no_undef = self.no_undef;
        request.reduces_command = self.reduce_command;
        request.target_function = self.target_function.clone();
        (request.only, request.skip) = (self.only.clone(), self.skip.clone());
        (request.time_limit, request.step_limit) = (self.time_limit, self.step_limit);
    }
}
