//! The flags that say what is interesting, and how tests run.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::values;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "The test")]
pub struct TestArgs {
    /// A program or command line that exits with 0 if a candidate is interesting. It gets the
    /// candidate's path where {} stands, or else last
    #[arg(long, value_name = "CMD", group = "oracle")]
    pub test: Option<String>,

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
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum TestFormat {
    Binary,
    Asm,
}
