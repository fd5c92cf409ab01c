//! The flags that say what is interesting, and how tests run.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::device::PipelineArgs;
use crate::oracle::{ArgumentError, CommandLine, Test, seconds};
use crate::probe::{Condition, WantedCode};
use crate::session::{Request, memory};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "The test")]
pub struct TestArgs {
    /// A program or command line that exits with 0 if a candidate is interesting. It gets the
    /// candidate's path where {} stands, or else last
    #[arg(long, value_name = "CMD", group = "oracle")]
    pub test: Option<String>,

    /// A command that fails on the input. Candidates must make it fail in the same way
    #[arg(long, value_name = "CMD", group = "oracle")]
    pub crash: Option<String>,

    /// Reduce a crash or an error of the Vulkan driver, as `spv-reduce probe` shows it
    #[arg(long, group = "oracle", conflicts_with_all = ["test_format", "target_env"])]
    pub driver: bool,

    /// Reduce a shader on which the Vulkan driver disagrees with the interpreter; implies --defined
    #[arg(long, group = "oracle", conflicts_with_all = ["test_format", "target_env", "with"])]
    pub wrong_result: bool,

    /// Reduce an invalid module: candidates must draw the validator's same complaint
    #[arg(long, group = "oracle", conflicts_with = "test_format")]
    pub invalid: bool,

    /// A command that prints a translation of the module, such as 'spirv-opt -O {} -o -'. That must
    /// compute something else, as the interpreter sees it; implies --defined
    #[arg(long, value_name = "CMD", group = "oracle")]
    pub miscompile: Option<String>,

    /// What the failing command must print, in place of the message that it printed for the input
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub expect: Option<regex::Regex>,

    /// A command that must still be running after --hang-after
    #[arg(long, value_name = "CMD", group = "oracle", conflicts_with = "timeout")]
    pub hang: Option<String>,

    /// With --driver: keep a statistic of the compiled code, such as 'VGPRs>=128'; may repeat
    #[arg(long, value_name = "CONDITION")]
    pub stat: Vec<Condition>,

    /// With --driver: keep a pattern in the machine code
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pub isa: Option<regex::Regex>,

    /// When a command counts as hanging [default: 10]. With --driver: keep a compile this slow
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub hang_after: Option<Duration>,

    /// Two commands that must both succeed, and print different things
    #[arg(long, value_name = "CMD", group = "oracle", num_args = 2, action = clap::ArgAction::Set)]
    pub differ: Vec<String>,

    /// How many tests to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroU16>,

    /// Kill a test after this long [default: ten times the recent runs that showed the bug, at
    /// least 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Cap the address space of each test, such as 512M or 2G [default: no cap, since sanitizers
    /// reserve terabytes]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    pub memory_limit: Option<u64>,

    /// Run tests in this folder [default: a private folder for each]
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub cwd: Option<PathBuf>,

    /// The form in which the test gets a candidate [default: binary]
    #[arg(long, value_name = "FORM")]
    pub test_format: Option<TestFormat>,

    /// Give each candidate at least this many more chances before it is rejected
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub retries: usize,

    /// Repeat a success at least this many times before it counts
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub confirm: usize,

    /// Test only candidates that the interpreter runs to their end without undefined behaviour;
    /// implies --no-undef
    #[arg(long)]
    pub defined: bool,

    /// The buffers, push constants and group counts to run on [default: one group, zero push
    /// constants, and a fixed pattern in each buffer]
    #[arg(long, value_name = "FILE.json")]
    pub inputs: Option<PathBuf>,

    #[command(flatten)]
    pub pipeline: PipelineArgs,
}

impl TestArgs {
    /// The test that a flag names, without its details.
    pub fn kind(&self) -> Option<Test<'static>> {
        let wanted = WantedCode {
            statistics: self.stat.clone(),
            pattern: self.isa.as_ref().map(ToString::to_string),
        };
        let script = self.test.clone().map(CommandLine::Text).map(Test::Script);
        script
            .or(self.crash.clone().map(|line| Test::Crash(line, None)))
            .or(self.hang.clone().map(Test::hang))
            .or(self.differ.clone().try_into().ok().map(Test::Differ))
            .or(self.miscompile.clone().map(Test::Miscompile))
            .or(self.driver.then(|| Test::Driver(None).wanting(wanted)))
            .or(self.wrong_result.then_some(Test::WrongResult))
            .or(self.invalid.then_some(Test::Invalid))
    }

    pub fn with_details<'a>(&self, test: Option<Test<'a>>) -> Result<Test<'a>, ArgumentError> {
        Test::with_details(test, (self.expect.clone(), self.hang_after))
    }

    /// The flags that are given replace their part of `request`.
    pub fn apply(&self, request: &mut Request) {
        let options = &mut request.options;
        options.timeout = self.timeout;
        options.memory_limit = self.memory_limit.or(options.memory_limit);
        options.cwd = self.cwd.clone().or(options.cwd.take());
        request.hands_assembly =
            (self.test_format).map_or(request.hands_assembly, |it| it == TestFormat::Asm);
        request.hands_archive =
            (self.test_format).map_or(request.hands_archive, |it| it == TestFormat::Foz);
        request.target = self.pipeline.over(request.target.clone());
        request.jobs = self.jobs.map(|jobs| jobs.get().into());
        (request.retries, request.confirm) = (self.retries, self.confirm);
        request.defined |= self.defined;
    }
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    Some(path).filter(|it| it.is_dir()).ok_or("no such folder")
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
pub enum TestFormat {
    Binary,
    Asm,
    /// A Fossilize archive with the pipeline
    Foz,
}
