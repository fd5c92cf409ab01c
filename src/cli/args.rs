//! The command's flags.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::khronos::Rules;

/// Shrinks a SPIR-V module for as long as a test finds it interesting.
#[derive(Parser)]
#[command(name = "spv-reduce", version, arg_required_else_help = true)]
#[command(override_usage = "spv-reduce [OPTIONS] <INPUT> --test <CMD>")]
#[command(after_help = "Examples:
  spv-reduce shader.spv --test ./crash.sh
  spv-reduce shader.spv --test 'spirv-cross {} 2>&1 | grep -q \"not supported\"'")]
pub struct Args {
    /// The SPIR-V binary to reduce
    #[arg(required_unless_present = "list_passes")]
    pub input: Option<PathBuf>,

    /// A program or command line that exits with 0 if a candidate is interesting. It gets the
    /// candidate's path where {} stands, or else last
    #[arg(long, value_name = "CMD", required_unless_present = "list_passes")]
    pub test: Option<String>,

    /// Where to keep the best result [default: NAME.reduced.spv in the current folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// How many tests to run at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroU16>,

    /// Kill a test after this long, and count it as not interesting [default: ten times the first
    /// run, at least 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,

    /// Run tests in this folder [default: a private folder for each]
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().try_map(folder))]
    pub cwd: Option<PathBuf>,

    /// Validate as spirv-val does for this environment, such as vulkan1.3 or spv1.6 [default: the
    /// strictest that the input passes]
    #[arg(long, value_name = "ENV", value_parser = Rules::named)]
    pub target_env: Option<Rules>,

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

    /// List the passes and exit
    #[arg(long)]
    pub list_passes: bool,

    /// Write sizes, tests, time and the gain per pass to this file
    #[arg(long, value_name = "FILE.json", value_parser = PathBufValueParser::new().try_map(report))]
    pub report: Option<PathBuf>,

    /// Print nothing but errors
    #[arg(short, long)]
    pub quiet: bool,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok())
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a positive number of seconds")
}

fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    if path.is_dir() {
        Ok(path)
    } else {
        Err("no such folder")
    }
}

/// The extension picks the format.
fn report(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_json = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if is_json {
        Ok(path)
    } else {
        Err("a report's name must end in .json")
    }
}
