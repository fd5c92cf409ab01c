//! The flags of `capture`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Arg, Parser};

use super::Args;
use super::request::RequestArgs;
use crate::pipeline::archive::ObjectHash;

#[derive(clap::Args, Clone)]
#[command(args_override_self = true)]
#[command(override_usage = "spv-reduce capture [--reduce] [OPTIONS] [--] <PROGRAM> [ARGS]...")]
#[command(
    after_help = "The exit code is the program's, or with --reduce the reduction's.

Examples:
  spv-reduce capture -o game.foz -- ./game --level 3
  spv-reduce capture --reduce --report bug.md --report bug.c -- ./game --level 3"
)]
#[command(mut_args(fit))]
#[command(mut_arg("device", |flag| flag.help("The Vulkan device to reduce on [default: the program's]")))]
#[command(mut_arg("hang_after", |flag| flag.help("When building a pipeline counts as hanging [default: 60, and 10 while reducing]")))]
pub struct CaptureArgs {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    pub program: Vec<OsString>,

    /// Where to write the Fossilize archive [default: PROGRAM.foz]; with --reduce, the result
    /// [default: PROGRAM.reduced.foz], beside which the whole recording lies
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Go on to reduce the pipeline that the driver refused, or was building at the end
    #[arg(long)]
    pub reduce: bool,

    /// Write a report of the reduction, as for a file; may be repeated
    #[arg(long, value_name = "FILE")]
    report: Vec<PathBuf>,

    /// Keep each accepted step in this folder
    #[arg(long, value_name = "DIR")]
    keep_temps: Option<PathBuf>,

    /// Print nothing but errors, warnings and the pipelines that failed
    #[arg(short, long)]
    pub quiet: bool,

    #[command(flatten)]
    request: RequestArgs,
}

/// The test is `--driver`, and the program gives the pipeline's state.
fn fit(flag: Arg) -> Arg {
    match flag.get_id().as_str() {
        "program" | "output" | "reduce" | "quiet" => flag,
        "driver" => flag.hide(true).requires("reduce"),
        "test" | "crash" | "hang" | "differ" | "miscompile" | "wrong_result" | "invalid"
        | "test_format" | "target_env" | "defined" | "inputs" | "entry" | "spec" | "with"
        | "robust" | "subgroup_size" | "stat" | "isa" => flag.hide(true).conflicts_with("program"),
        _ => flag.requires("reduce"),
    }
}

impl CaptureArgs {
    fn named_after_program(&self, ending: &str) -> PathBuf {
        let mut name = (Path::new(&self.program[0]).file_name())
            .unwrap_or_default()
            .to_owned();
        name.push(ending);
        name.into()
    }

    pub fn recording(&self) -> PathBuf {
        // A pipe or a device has no folder of its own to put files in.
        let is_file = |path: &Path| path != Path::new("-") && (path.is_file() || !path.exists());
        match &self.output {
            Some(output) if !self.reduce => output.clone(),
            Some(output) if is_file(output) => output.with_extension("recording.foz"),
            _ => self.named_after_program(".foz"),
        }
    }

    /// The flags that reduce the recording with `--driver`.
    pub fn reduction(&self) -> Args {
        let mut request = self.request.clone();
        request.test.driver = true;
        let default = self.named_after_program(".reduced.foz");
        Args {
            input: Some(self.recording()),
            output: Some(self.output.clone().unwrap_or(default)),
            report: self.report.clone(),
            keep_temps: self.keep_temps.clone(),
            quiet: self.quiet,
            request,
            ..Args::parse_from(["spv-reduce", "recording"])
        }
    }
}

impl Args {
    /// `--device` and `--hang-after`.
    pub fn driver_flags(&self) -> (Option<String>, Option<Duration>) {
        let test = &self.request.test;
        (test.pipeline.device.device.clone(), test.hang_after)
    }

    pub fn aim_at(&mut self, hash: ObjectHash, device: String, hang_after: Option<Duration>) {
        self.pipeline = Some(hash);
        self.request.test.pipeline.device.device = Some(device);
        self.request.test.hang_after = hang_after;
    }
}
