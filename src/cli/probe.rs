//! `spv-reduce probe`: gives a module to the Vulkan driver, in a child, and says what happened.

mod args;
mod child;
mod event;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, ExitCode};
use std::sync::Once;
use std::time::Duration;

pub use args::{DeviceArgs, ProbeArgs, specialisation};
pub use child::serve_if_asked;
use event::Event;
pub use event::{BUILT, Outcome};

use super::context::Context;
use super::error::{CliError, system};
use super::print;
use crate::khronos::{Rules, ToolError};
use crate::process::{self, Ending, Finished, Limits, Temporary};

/// For a driver to start and name its devices.
const START_LIMIT: Duration = Duration::from_secs(60);

#[derive(serde::Serialize, serde::Deserialize)]
struct Identity {
    description: String,
    /// The `x` of Vulkan 1.x.
    minor_version: u32,
}

pub struct DeviceInfo {
    /// The device's name, its driver and their versions.
    pub description: String,
    /// The device's Vulkan version, as spirv-val names it.
    pub target_env: &'static str,
}

/// The command that builds a pipeline for the module whose path is added to it. It fails only where
/// the driver does: by the driver's signal, or with status 1 and a line that starts with `error: `.
pub fn crash_command(device: &DeviceArgs) -> io::Result<Vec<OsString>> {
    let mut command = child_command(device)?;
    command.push("--".into());
    Ok(command)
}

pub fn device_info(device: &DeviceArgs, context: &Context) -> Result<DeviceInfo, CliError> {
    for companion in &device.with {
        context.load(companion)?;
    }
    let identity = identify(device, "--describe", context)?.swap_remove(0);
    Ok(DeviceInfo {
        description: identity.description,
        target_env: match identity.minor_version {
            ..2 => return Err(CliError::Driver("the device lacks Vulkan 1.2".into())),
            2 => "vulkan1.2",
            3 => "vulkan1.3",
            _ => "vulkan1.4",
        },
    })
}

pub fn run(args: &ProbeArgs) -> ExitCode {
    let Some(input) = &args.input else {
        return Context::run(|context| list_devices(&args.device, context));
    };
    Context::run_on(input, |context, words| {
        let outcome = probe(&words, args, context)?;
        print::result(&outcome.to_string());
        Ok(outcome.exit_code())
    })
}

fn list_devices(device: &DeviceArgs, context: &Context) -> Result<u8, CliError> {
    for (index, identity) in identify(device, "--list", context)?.iter().enumerate() {
        print::result(&format!("{index}: {}", identity.description));
    }
    Ok(0)
}

fn probe(words: &[u32], args: &ProbeArgs, context: &Context) -> Result<Outcome, CliError> {
    // The child gets copies, since a file may be a pipe that can be read only once.
    let folder = Temporary::folder().map_err(system("make a temporary folder"))?;
    let mut modules = vec![(words.to_vec(), String::new())];
    for path in &args.device.with {
        modules.push((context.load(path)?, format!("in {path:?}: ")));
    }
    let mut copies = Vec::new();
    for (index, (words, label)) in modules.iter().enumerate() {
        if !args.no_validate
            && let Some(complaint) = complaint(words, context)?
        {
            print::status("--no-validate gives it to the driver all the same");
            return Ok(Outcome::Invalid(format!("{label}{complaint}")));
        }
        let path = folder.path().join(format!("{index}.spv"));
        std::fs::write(&path, bytemuck::cast_slice(words)).map_err(system("copy the module"))?;
        copies.push(path);
    }
    let device = DeviceArgs {
        with: copies.split_off(1),
        ..args.device.clone()
    };
    consult(
        &device,
        &[copies[0].as_ref()],
        "pipeline",
        args.timeout,
        context,
    )
}

/// Gives a module to the driver in a child. `request` ends in the module's absolute path, and
/// `awaited` names what a hang keeps from us.
pub(super) fn consult(
    device: &DeviceArgs,
    request: &[&OsStr],
    awaited: &str,
    time: Duration,
    context: &Context,
) -> Result<Outcome, CliError> {
    let finished = ask(device, request, time, context)?;
    let mut reached_driver = false;
    for event in Event::all_in(&finished.stdout.to_string()) {
        match event {
            Event::Device(identity) => {
                static NAMED: Once = Once::new();
                NAMED.call_once(|| print::status(&format!("device: {}", identity.description)));
                reached_driver = true;
            }
            Event::Ended(outcome) => {
                pass_on(&finished);
                return Ok(outcome);
            }
            Event::Failed(cause) => return Err(CliError::Driver(cause)),
            Event::Misused(cause) => return Err(CliError::Usage(cause)),
        }
    }
    if !reached_driver || finished.ending == Ending::Cancelled {
        return Err(no_answer(&finished));
    }
    pass_on(&finished);
    Ok(match finished.ending {
        Ending::TimedOut => Outcome::Hang(format!("no {awaited} after {time:?}")),
        ending => Outcome::Crash(ending.to_string()),
    })
}

/// Why no Vulkan device has to accept the module.
pub(super) fn complaint(words: &[u32], context: &Context) -> Result<Option<String>, CliError> {
    let newest = Rules::named("vulkan1.4").expect("the name is one of spirv-val's");
    match (context.tools).diagnose(words, &newest.with_flags(&["--scalar-block-layout"])) {
        Ok(()) => Ok(None),
        Err(ToolError::Rejected(message)) => Ok(Some(message.trim_end().to_owned())),
        Err(error) => Err(CliError::Refused(error.to_string())),
    }
}

/// At least one device.
fn identify(device: &DeviceArgs, flag: &str, context: &Context) -> Result<Vec<Identity>, CliError> {
    let finished = ask(device, &[flag.as_ref()], START_LIMIT, context)?;
    let mut identities = Vec::new();
    for event in Event::all_in(&finished.stdout.to_string()) {
        match event {
            Event::Device(identity) => identities.push(identity),
            Event::Failed(cause) => return Err(CliError::Driver(cause)),
            _ => {}
        }
    }
    match identities.is_empty() {
        true => Err(no_answer(&finished)),
        false => Ok(identities),
    }
}

pub(super) fn child_command(device: &DeviceArgs) -> io::Result<Vec<OsString>> {
    let mut command = vec![std::env::current_exe()?.into(), child::FLAG.into()];
    command.extend(device.to_arguments());
    Ok(command)
}

/// `request` is the child's own arguments.
fn ask(
    device: &DeviceArgs,
    request: &[&OsStr],
    time: Duration,
    context: &Context,
) -> Result<Finished, CliError> {
    let words = child_command(device).map_err(system("find our own executable"))?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).arg("--events").args(request);
    let limits = Limits {
        time: Some(time),
        ..Limits::default()
    };
    process::run(command, limits, &context.abort).map_err(system("start the driver's process"))
}

/// Shows what the driver and the layers said.
fn pass_on(finished: &Finished) {
    let (stdout, stderr) = (finished.stdout.to_string(), finished.stderr.to_string());
    let foreign = stdout.lines().filter(|line| !Event::is_in(line));
    foreign
        .chain(stderr.lines())
        .filter(|line| !line.is_empty())
        .for_each(print::status);
}

fn no_answer(finished: &Finished) -> CliError {
    pass_on(finished);
    CliError::Driver(match finished.ending {
        Ending::Cancelled => "interrupted".into(),
        ending => format!("the driver's process {ending} before the driver was given a module"),
    })
}
