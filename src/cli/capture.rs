//! `spv-reduce capture`. The standard output is the program's, so we speak on the other stream.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitCode;

use super::args::{Args, CaptureArgs};
use super::error::CliError;
use super::{capture_reduce, print};
use crate::capture::{self, Object, Recording, Suspect};
use crate::formats::Readers;
use crate::khronos::Tools;
use crate::pipeline::archive::ObjectHash;
use crate::process::{Cancel, Ending};
use crate::session::{self, Context};

pub fn run(args: &CaptureArgs) -> ExitCode {
    let path = args.recording();
    // A mistake in the flags should not cost a run of the program.
    let reduction = args.reduce.then(|| args.reduction());
    if let Some(Err(error)) = reduction.as_ref().map(|it| check(it, &path)) {
        return error.show().into();
    }
    // The reduction's files take after the recording.
    let result = reduction.as_ref().and_then(|it| it.output.as_deref());
    let readers = result.map_or(Readers::ANYONE, Readers::of);
    let say_waiting = || {
        if !args.quiet {
            print::status(
                "The program has ended. Waiting for the processes that it left, or for Ctrl-C",
            );
        }
    };
    let recording = match capture::record(&args.program, &path, readers, say_waiting) {
        Ok(recording) => recording,
        Err(error) => return CliError::Capture(error).show().into(),
    };
    let suspects = summarise(&recording, &path, args);
    if let Some(reduction) = reduction.filter(|_| !recording.is_dismissed) {
        return capture_reduce::run(&path, &suspects, reduction);
    }
    let by_signal = recording.status.signal().map(|signal| 128 + signal);
    ExitCode::from(recording.status.code().or(by_signal).unwrap_or(1) as u8)
}

fn check(reduction: &Args, recording: &Path) -> Result<(), CliError> {
    let request = reduction.request()?;
    session::check_for_archive(&request, Some(&reduction.files(recording)))?;
    // Otherwise the program chooses the device.
    if request.target.device.is_some() {
        let context = Context::new(std::env::current_exe().ok(), Cancel::default());
        context.probe()?.device(&request.target)?;
    }
    Ok(())
}

/// Gives the suspects that have a pipeline in the archive.
fn summarise<'a>(
    recording: &'a Recording,
    path: &Path,
    args: &CaptureArgs,
) -> Vec<(ObjectHash, &'a Suspect)> {
    let (count, shown) = (recording.pipelines.len(), path.display());
    if !args.quiet {
        let (ending, s) = (
            Ending::Exited(recording.status),
            if count == 1 { "" } else { "s" },
        );
        print::status(&format!(
            "The program {ending}. Recorded {count} pipeline{s} in {shown}"
        ));
        for device in &recording.devices {
            print::status(&format!("device: {device}"));
        }
        if let Some(copy) = &recording.earlier {
            print::status(&format!(
                "The earlier {shown} is kept as {}",
                copy.display()
            ));
        }
    }
    let warn = |text: String| print::status(&format!("warning: {text}"));
    match &recording.stopped {
        Some(cause) => warn(format!("the recording stopped early: {cause}")),
        None if recording.has_survivors => warn(
            "a process that the program started is still running, and what it builds from now on may be missed".into(),
        ),
        None if recording.devices.is_empty() => warn(
            "no Vulkan device was opened under the layer, which cannot reach a program that is of another architecture, runs in a container, clears its environment or bypasses the loader".into(),
        ),
        None => {}
    }
    for name in &recording.unknown {
        warn(format!(
            "the recording leaves out a structure that we do not know: {name}"
        ));
    }
    for (cause, count) in &recording.skipped {
        warn(format!("{count} left out of the recording, as {cause}"));
    }

    let tools = std::env::current_exe().map_or_else(|_| Tools::in_process(), Tools::with_worker);
    let mut suspects = Vec::new();
    for suspect in &recording.suspects {
        let fate = match suspect.refusal {
            Some(result) => format!(
                "was refused with VK_{:?}",
                ash::vk::Result::from_raw(result)
            ),
            None => "was being built at the end".to_owned(),
        };
        let pipeline = suspect.pipeline(path, &tools);
        let remark = match (&pipeline, suspect.object) {
            (Ok(_), Object::Pipeline(_)) => String::new(),
            (Ok(hash), Object::Module(_)) => format!("; we add the pipeline {hash} for it"),
            (Err(cause), _) => format!("; we cannot add a pipeline for it: {cause}"),
        };
        let (object, device) = (suspect.object, &suspect.device.name);
        print::status(&format!("{object} {fate}, on {device}{remark}"));
        suspects.extend(pipeline.ok().map(|hash| (hash, suspect)));
    }
    suspects
}
