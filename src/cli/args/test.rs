//! The flags that say what is interesting, and how tests run.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::{InputsArgs, values};
use crate::cli::probe::DeviceArgs;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "The test")]
pub struct TestArgs {
    /// A program or command line that exits with 0 if a candidate is interesting. It gets the
    /// candidate's path where {} stands, or else last
    #[arg(long, value_name = "CMD", group = "oracle")]
    pub test: Option<String>,

    /// A command that fails on the input. Candidates must make it fail in the same way
    #[arg(long, value_name = "CMD", group = "oracle", group = "failure")]
    pub crash: Option<String>,

    /// Reduce a crash or an error of the Vulkan driver, as `spv-reduce probe` shows it
    #[arg(long, group = "oracle", group = "failure", conflicts_with_all = ["test_format", "target_env"])]
    pub driver: bool,

    /// Reduce a shader on which the Vulkan driver disagrees with the interpreter; implies --defined
    #[arg(long, group = "oracle", conflicts_with_all = ["test_format", "target_env", "with"])]
    pub wrong_result: bool,

    /// What the failing command must print, in place of the message that it printed for the input
    #[arg(
        long,
        value_name = "REGEX",
        requires = "failure",
        allow_hyphen_values = true
    )]
    pub expect: Option<regex::Regex>,

    /// A command that must still be running after --hang-after
    #[arg(long, value_name = "CMD", group = "oracle", conflicts_with = "timeout")]
    pub hang: Option<String>,

    /// When a command counts as hanging
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, requires = "hang", default_value = "10")]
    #[arg(conflicts_with_all = ["test", "crash", "driver", "wrong_result", "differ"])]
    pub hang_after: Duration,

    /// Two commands that must both succeed, and print different things
    #[arg(long, value_name = "CMD", group = "oracle", num_args = 2, action = clap::ArgAction::Set)]
    pub differ: Vec<String>,

    /// How many tests to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroU16>,

    /// Kill a test after this long, and count it as not interesting [default: ten times the first
    /// run, at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub timeout: Option<Duration>,

    /// Cap the address space of each test, such as 512M or 2G [default: no cap, since sanitizers
    /// reserve terabytes]
    #[arg(long, value_name = "SIZE", value_parser = values::memory)]
    pub memory_limit: Option<u64>,

    /// Run tests in this folder [default: a private folder for each]
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(values::folder))]
    pub cwd: Option<PathBuf>,

    /// The form in which the test gets a candidate
    #[arg(long, value_name = "FORM", default_value = "binary")]
    pub test_format: TestFormat,

    /// Give a flaky bug this many more chances before a candidate is rejected
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub retries: usize,

    /// Repeat a success this many times before it counts
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub confirm: usize,

    /// Test only candidates that the interpreter runs to their end without undefined behaviour;
    /// implies --no-undef
    #[arg(long)]
    pub defined: bool,

    #[command(flatten)]
    pub inputs: InputsArgs,

    #[command(flatten)]
    pub device: DeviceArgs,
}

impl TestArgs {
    pub fn uses_device(&self) -> bool {
        self.driver || self.wrong_result
    }

    pub fn uses_interpreter(&self) -> bool {
        self.defined || self.wrong_result
    }

    /// Whether the user's own commands judge what a shader computes, as far as we can tell.
    pub fn may_compare_results(&self) -> bool {
        !self.uses_device() && self.crash.is_none() && self.hang.is_none()
    }

    /// The commands of the built-in tests.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        self.crash.iter().chain(&self.hang).chain(&self.differ)
    }
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum TestFormat {
    Binary,
    Asm,
}
