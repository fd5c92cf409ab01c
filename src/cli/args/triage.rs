//! The flags of `triage` and `merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::request::RequestArgs;
use crate::triage::Shard;

#[derive(Args, Clone)]
#[command(args_override_self = true)]
#[command(
    override_usage = "spv-reduce triage <FOLDER>... -o <OUT> --crash <CMD> | --driver | --hang <CMD> | --miscompile <CMD> | --wrong-result | --test <CMD>
       spv-reduce triage --recheck -o <OUT> [TEST]"
)]
#[command(after_help = "Examples:
  spv-reduce triage findings --crash 'spirv-opt -O {} -o /dev/null' -o bugs
  spv-reduce triage findings --driver -o bugs-2 --shard 2/4
  spv-reduce triage --recheck -o bugs")]
#[command(mut_arg("time_limit", |flag| flag.default_value("600").help("Give each reduction at most this long in one run")))]
#[command(mut_arg("step_limit", |flag| flag.help("Give each reduction at most this many tests in one run")))]
#[command(mut_arg("timeout", |flag| flag.help("Kill a test after this long [default: 60 for a file's first test, and then ten times the recent runs, at least 5]")))]
#[command(mut_arg("differ", |flag| flag.hide(true)))]
pub struct TriageArgs {
    /// The folders to search for modules, or single files
    #[arg(value_name = "FOLDER", required_unless_present = "recheck")]
    pub folders: Vec<PathBuf>,

    /// The folder for the results. If it holds earlier ones, only what is new or unfinished is done
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,

    /// Reduce this many files of each bug, the smallest first [default: 1, or 3 with --reduce-command]
    #[arg(long, value_name = "N", default_value = "1", hide_default_value = true)]
    #[arg(default_value_if("reduce_command", "true", "3"))]
    pub per_bug: NonZeroUsize,

    /// Take only the Kth of N shares of the files, for `spv-reduce merge` to join
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,

    /// Reduce nothing, but show which bugs are fixed; with the folder's own test, but for the flags that are given
    #[arg(long, conflicts_with_all = ["folders", "shard", "per_bug", "reduce_command"])]
    pub recheck: bool,

    /// Print nothing but errors and warnings
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    pub request: RequestArgs,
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
