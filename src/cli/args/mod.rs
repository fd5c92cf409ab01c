//! The command's flags. The groups are apart so that subcommands can share them.

mod inputs;
mod shrink;
mod test;
mod validation;
pub(super) mod values;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

use crate::report::View;
pub use inputs::{InputsArgs, with_flags};
pub use shrink::ShrinkArgs;
pub use test::{TestArgs, TestFormat};
pub use validation::ValidationArgs;

/// Shrinks a SPIR-V module for as long as a test finds it interesting.
#[derive(Parser, Clone)]
#[command(name = "spv-reduce", version, arg_required_else_help = true)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    args_override_self = true
)]
#[command(override_usage = "spv-reduce [OPTIONS] <INPUT> --test <CMD>
       spv-reduce [OPTIONS] <INPUT> --crash <CMD> | --hang <CMD> | --differ <CMD> <CMD>
       spv-reduce [OPTIONS] <INPUT> --driver | --wrong-result
       spv-reduce [OPTIONS] <INPUT> -o <FILE> [--] <PROGRAM> [ARGS]...
       spv-reduce <COMMAND>")]
#[command(after_help = "Examples:
  spv-reduce shader.spv --crash 'spirv-opt -O {} -o /dev/null' --report bug.md
  spv-reduce shader.spv --driver
  spv-reduce shader.spv --wrong-result --report bug.html
  spv-reduce shader.spv --test ./crash.sh
  spv-reduce shader.spv --test ./crash.sh --defined
  spv-reduce shader.spv --test ./crash.sh --check
  spv-reduce shader.spv --test 'spirv-cross {} 2>&1 | grep -q \"not supported\"'
  spv-reduce shader.spv --test ./crash.sh -o small.spvasm --time-limit 600
  spv-reduce shader.spv -o small.spv -- ./crash.sh --fast")]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The module to reduce: binary, assembly, hex or a C array; - for standard input
    #[arg(required_unless_present = "list_passes")]
    pub input: Option<PathBuf>,

    /// The test as spirv-reduce takes it: it gets the candidate last, and runs in this folder and,
    /// unless -j says otherwise, alone
    #[arg(
        value_name = "PROGRAM",
        group = "oracle",
        conflicts_with = "hang_after"
    )]
    pub program: Vec<OsString>,

    /// Where to keep the best result; assembly if it ends in .spvasm, and - for standard output
    /// [default: NAME.reduced.spv in the current folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Go on from the result that is in the output, if there is one
    #[arg(long)]
    pub resume: bool,

    /// Reduce nothing, but find out whether the test is flaky, always true or tied to a folder
    #[arg(long, conflicts_with_all = ["crash", "hang", "differ", "driver", "wrong_result"])]
    pub check: bool,

    /// Write a bug report (.md or .html), or the figures of the run (.json); may be repeated
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(values::report))]
    pub report: Vec<(View, PathBuf)>,

    /// Keep each accepted step in this folder, with what the test printed for it
    #[arg(long, value_name = "DIR")]
    pub keep_temps: Option<PathBuf>,

    /// Write every candidate as PREFIX0001.spv and so on, and leave it there
    #[arg(long, value_name = "PREFIX")]
    pub temp_file_prefix: Option<PathBuf>,

    /// List the passes and exit
    #[arg(long)]
    pub list_passes: bool,

    /// Print nothing but errors and warnings
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    pub test: TestArgs,

    #[command(flatten)]
    pub shrink: ShrinkArgs,

    #[command(flatten)]
    pub validation: ValidationArgs,
}

impl Args {
    /// The mistakes that clap's rules do not catch.
    pub fn misuse(&self) -> Option<(ErrorKind, &'static str)> {
        let test = &self.test;
        if test.test.is_none()
            && test.tools().next().is_none()
            && !test.uses_device()
            && self.program.is_empty()
        {
            let message = "say what is interesting: give --test <CMD>, --crash, --hang, --differ, --driver or --wrong-result";
            return Some((ErrorKind::MissingRequiredArgument, message));
        }
        let (device, interprets) = (&test.device, test.uses_interpreter());
        let strays = [
            (
                device.device.is_some() && !test.uses_device(),
                "--device can only go with --driver or --wrong-result",
            ),
            (
                !device.with.is_empty() && !test.driver,
                "--with can only go with --driver",
            ),
            (
                (device.entry.is_some() || !device.spec.is_empty()) && !test.driver && !interprets,
                "--entry and --spec can only go with --driver, --defined or --wrong-result",
            ),
            (
                test.inputs.inputs.is_some() && !interprets,
                "--inputs can only go with --defined or --wrong-result",
            ),
        ];
        (strays.into_iter())
            .find_map(|(holds, message)| holds.then_some((ErrorKind::ArgumentConflict, message)))
    }

    /// The user's own test, unless it is a list of words. spirv-reduce hands its test to a shell, so
    /// one argument can be a whole command line.
    pub fn test_line(&self) -> Option<&str> {
        let line = match &self.program[..] {
            [only] => only.to_str().filter(|line| line.contains(' ')),
            _ => None,
        };
        self.test.test.as_deref().or(line)
    }
}

#[derive(Subcommand, Clone)]
pub enum Command {
    /// Group the failing modules in some folders by bug, and reduce each bug
    Triage(Box<super::triage::TriageArgs>),
    /// Join the folders of several triages
    Merge(super::triage::MergeArgs),
    /// Build a Vulkan pipeline for a module, and say how the driver took it
    Probe(super::probe::ProbeArgs),
    /// Run a compute or fragment shader on the driver or in the interpreter, or compare the two
    Run(super::run::RunArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}
