//! The flags of `triage` and `merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args};

use crate::cli::args::{ShrinkArgs, TestArgs, ValidationArgs};
use crate::triage::Shard;

/// The flags that may change from run to run in one folder. The inputs are compared by content.
const INCIDENTAL: [&str; 6] = [
    "jobs",
    "timeout",
    "retries",
    "confirm",
    "inputs",
    "fail_on_validation_error",
];

#[derive(Args, Clone)]
#[command(args_override_self = true)]
#[command(
    override_usage = "spv-reduce triage <FOLDER>... -o <OUT> --crash <CMD> | --driver | --hang <CMD> | --wrong-result | --test <CMD>
       spv-reduce triage --recheck -o <OUT> [TEST]"
)]
#[command(after_help = "Examples:
  spv-reduce triage findings --crash 'spirv-opt -O {} -o /dev/null' -o bugs
  spv-reduce triage findings --driver -o bugs-2 --shard 2/4
  spv-reduce triage --recheck -o bugs")]
#[command(mut_arg("time_limit", |flag| flag.default_value("600").help("Give each reduction at most this long in one run")))]
#[command(mut_arg("step_limit", |flag| flag.help("Give each reduction at most this many tests in one run")))]
#[command(mut_arg("timeout", |flag| flag.help("Kill a test after this long [default: 60 for a file's first test, and then ten times that test, at least 5]")))]
#[command(mut_arg("differ", |flag| flag.hide(true)))]
// With `--recheck`, what these require may be in the folder's test.
#[command(mut_arg("expect", |flag| flag.requires(Resettable::Reset)))]
#[command(mut_arg("hang_after", |flag| flag.requires(Resettable::Reset)))]
pub struct TriageArgs {
    /// The folders to search for modules, or single files
    #[arg(value_name = "FOLDER", required_unless_present = "recheck")]
    pub folders: Vec<PathBuf>,

    /// The folder for the results. If it holds earlier ones, only what is new or unfinished is done
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    /// Reduce this many files of each bug, the smallest first
    #[arg(long, value_name = "N", default_value = "1")]
    pub per_bug: NonZeroUsize,

    /// Take only the Kth of N shares of the files, for `spv-reduce merge` to join
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// Reduce nothing, but show which bugs are fixed; with the folder's own test, but for the flags that are given
    #[arg(long, conflicts_with_all = ["folders", "shard", "per_bug"])]
    pub recheck: bool,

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

#[derive(Args, Clone)]
pub struct MergeArgs {
    /// The folders that `spv-reduce triage` wrote, all with the same test
    #[arg(value_name = "OUT", required = true)]
    pub folders: Vec<PathBuf>,

    /// The folder to add them to: a new one, or a triage folder
    #[arg(short, long, value_name = "DIR", default_value = "merged")]
    pub output: PathBuf,

    /// Print nothing but errors and warnings
    #[arg(short, long)]
    pub quiet: bool,
}

/// The given flags that decide what fails and what is valid, in one spelling and order.
pub fn defining_arguments(given: &ArgMatches) -> Vec<String> {
    let flags = ValidationArgs::augment_args(TestArgs::augment_args(clap::Command::new("test")));
    let mut arguments = Vec::new();
    for flag in flags.get_arguments() {
        let id = flag.get_id().as_str();
        let Some(long) = flag.get_long().filter(|_| !INCIDENTAL.contains(&id)) else {
            continue;
        };
        match given
            .get_raw(id)
            .filter(|_| given.value_source(id) == Some(ValueSource::CommandLine))
        {
            Some(values) if flag.get_action().takes_values() => {
                arguments
                    .extend(values.map(|value| format!("--{long}={}", value.to_string_lossy())));
            }
            Some(_) => arguments.push(format!("--{long}")),
            None => {}
        }
    }
    arguments.sort_by_key(|argument| argument.split('=').next().map(str::to_owned));
    arguments
}
