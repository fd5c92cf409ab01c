//! The command's flags. The groups are apart so that subcommands can share them.

mod capture;
mod device;
mod probe;
mod request;
mod run;
mod shrink;
mod test;
mod triage;
mod validation;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

pub use capture::CaptureArgs;
pub use probe::ProbeArgs;
use request::RequestArgs;
pub use run::RunArgs;
pub use triage::{MergeArgs, TriageArgs};

use crate::formats::{Form, Readers};
use crate::oracle::{CommandLine, Test};
use crate::pipeline::archive::ObjectHash;
use crate::session::{Files, Request, SessionError, is_c_program, system};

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
       spv-reduce [OPTIONS] <INPUT> --miscompile <CMD> | --driver | --wrong-result | --invalid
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

    /// The module to reduce: binary, assembly, hex or a C array; or a Fossilize archive; - for standard input
    #[arg(required_unless_present = "list_passes")]
    pub input: Option<PathBuf>,

    /// The test as spirv-reduce takes it: it gets the candidate last, and runs in this folder and,
    /// unless -j says otherwise, alone
    #[arg(value_name = "PROGRAM", group = "oracle")]
    pub program: Vec<OsString>,

    /// The pipeline of an archive to reduce [default: the first that fails]
    #[arg(long, value_name = "HASH")]
    pub pipeline: Option<ObjectHash>,

    /// Where to keep the best result; assembly if it ends in .spvasm, an archive if in .foz, and - for standard output
    /// [default: NAME.reduced.spv in the current folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Go on from the result that is in the output, if that is of this input and shows its failure
    #[arg(long)]
    pub resume: bool,

    /// Reduce nothing, but find out whether the test is flaky, always true or tied to a folder
    #[arg(long, conflicts_with_all = ["crash", "hang", "differ", "driver", "wrong_result", "miscompile"])]
    pub check: bool,

    /// Write a bug report (.md or .html), a C program (.c), an Amber script (.amber), or the figures of the run (.json); may be repeated
    #[arg(long, value_name = "FILE")]
    pub report: Vec<PathBuf>,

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

    /// Explain each decision of the search in a line
    #[arg(short, long, conflicts_with = "quiet")]
    pub verbose: bool,

    #[command(flatten)]
    request: RequestArgs,
}

impl Args {
    pub fn request(&self) -> Result<Request<'static>, SessionError> {
        // spirv-reduce hands its test to a shell, so one argument can be a whole command line.
        let program = match &self.program[..] {
            [] => None,
            [only] if only.to_str().is_some_and(|line| line.contains(' ')) => {
                Some(CommandLine::Text(only.to_string_lossy().into_owned()))
            }
            words => Some(CommandLine::Words(words.to_vec())),
        };
        let mut flags = self.request.clone();
        flags.saves_pipeline = self.output.as_deref().is_some_and(Form::is_archive)
            || self.report.iter().any(|it| is_c_program(it));
        let mut request = flags.request(program.map(Test::Script))?;
        // Its scripts also expect the caller's folder, and to run alone.
        if !self.program.is_empty() {
            let here = std::env::current_dir().map_err(system("find the current folder"))?;
            request.options.cwd.get_or_insert(here);
            request.jobs.get_or_insert(1);
        }
        request.options.temp_file_prefix = self.temp_file_prefix.clone();
        request.options.readers = self.input.as_deref().map(Readers::of).unwrap_or_default();
        request.options.keep_output = self.keep_temps.is_some() || !self.report.is_empty();
        Ok(request)
    }

    pub fn files(&self, input: &Path) -> Files {
        Files {
            input: input.to_owned(),
            inputs: self.request.test.inputs.clone(),
            output: self.output.clone(),
            resume: self.resume,
            reports: self.report.clone(),
            steps: self.keep_temps.clone(),
        }
    }
}

#[derive(Subcommand, Clone)]
pub enum Command {
    /// Record a Vulkan program's pipelines, and reduce the one that breaks the driver
    Capture(Box<CaptureArgs>),
    /// Group the failing modules in some folders by bug, and reduce each bug
    Triage(Box<TriageArgs>),
    /// Join the folders of several triages
    Merge(MergeArgs),
    /// Build a Vulkan pipeline for a module, and say how the driver took it
    Probe(ProbeArgs),
    /// Run a compute or fragment shader on the driver or in the interpreter, or compare the two
    Run(RunArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}
