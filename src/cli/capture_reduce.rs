//! `capture --reduce`: finds the suspect that fails again, and hands it to a reduction.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use super::args::Args;
use super::error::CliError;
use super::probe::complaint;
use super::{launch, print, reduce};
use crate::capture::{CaptureError, DeviceName, Suspect};
use crate::pipeline::archive::{Archive, ArchiveError, ObjectHash};
use crate::probe::{Answer, DeviceInfo, Target};
use crate::session::{Context, SessionError};

/// As for `probe`, so that a slow compile does not pass for the program's hang.
const HANG_LIMIT: Duration = Duration::from_secs(60);
/// A shorter limit serves the many tests of a reduction.
const REDUCING_HANG_LIMIT: Duration = Duration::from_secs(10);
/// A crash need not come every time.
const ROUNDS: usize = 3;

pub fn run(recording: &Path, suspects: &[(ObjectHash, &Suspect)], args: Args) -> ExitCode {
    let mut found = None;
    let code = launch::run(|context| {
        found = Some(aim_at_failing(recording, suspects, args, context)?);
        Ok(0)
    });
    match found {
        Some(args) if code == ExitCode::SUCCESS => reduce::run(recording, &args),
        _ => code,
    }
}

fn aim_at_failing(
    recording: &Path,
    suspects: &[(ObjectHash, &Suspect)],
    mut args: Args,
    context: &Context,
) -> Result<Args, CliError> {
    if suspects.is_empty() {
        return Err(CliError::Capture(CaptureError::NoSuspect(recording.into())));
    }
    let mut archive =
        Archive::open(recording).map_err(|it| SessionError::Archive(recording.into(), it))?;
    let (devices, is_quiet) = (context.probe()?.devices()?, args.quiet);
    let (given_device, hang_after) = args.driver_flags();
    let (mut pending, mut are_all_built) = (suspects.to_vec(), true);
    for round in 1..=ROUNDS {
        for (hash, suspect) in std::mem::take(&mut pending) {
            let device = match &given_device {
                Some(device) => device.clone(),
                None => same_device(&devices, &suspect.device)?,
            };
            let limit = hang_after.unwrap_or(HANG_LIMIT);
            let answer = build(&mut archive, hash, &device, limit, context)?;
            let is_built = matches!(answer, Answer::Built(_));
            if !is_quiet && (round == 1 || !is_built) {
                print::status(&format!("On its own, pipeline {hash} gives: {answer}"));
            }
            let hang_after = match answer {
                Answer::Crash(_) | Answer::DriverError(_) => None,
                Answer::Hang(_) => Some(hang_after.unwrap_or(REDUCING_HANG_LIMIT)),
                _ => {
                    pending.extend(is_built.then_some((hash, suspect)));
                    are_all_built &= is_built;
                    continue;
                }
            };
            args.aim_at(hash, device, hang_after);
            return Ok(args);
        }
    }
    Err(CliError::Capture(match are_all_built {
        true => CaptureError::NoneFailsAgain,
        false => CaptureError::NotRebuilt(recording.into()),
    }))
}

/// The value for `--device`.
fn same_device(devices: &[DeviceInfo], wanted: &DeviceName) -> Result<String, CliError> {
    let (start, end) = (format!("{}, ", wanted.name), format!(" {}", wanted.vulkan));
    let mut all = devices.iter().map(|it| &it.description);
    let found = all.find(|it| it.starts_with(&start) && it.ends_with(&end));
    (found.cloned()).ok_or_else(|| CliError::Capture(CaptureError::NoDevice(wanted.clone())))
}

fn build(
    archive: &mut Archive,
    hash: ObjectHash,
    device: &str,
    limit: Duration,
    context: &Context,
) -> Result<Answer, CliError> {
    let pipeline = match archive.pipeline(hash) {
        Ok(pipeline) => pipeline,
        Err(ArchiveError::Unhandled(cause)) => return Ok(Answer::Unhandled(cause)),
        Err(damage) => return Err(SessionError::Pipeline(hash, damage).into()),
    };
    for stage in pipeline.stages() {
        if let Some(cause) = complaint(&stage.words(), context)? {
            let name = stage.name();
            return Ok(Answer::Invalid(format!("in the {name} stage: {cause}")));
        }
    }
    let target = Target {
        device: Some(device.to_owned()),
        ..Target::default()
    };
    let words = pipeline.to_archive();
    Ok((context.probe()?.build(&words, &[], target, limit, false)?).answer)
}
