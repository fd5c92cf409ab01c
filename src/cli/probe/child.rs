//! The hidden mode of our executable in which the driver is loaded.
//!
//! With `--events` it answers `probe`. Without, it is a reduction's crash command, and prints
//! nothing that could pass for the signature of a crash but the driver's own error.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use clap::Parser;

use super::event::{Event, Outcome};
use super::{DeviceArgs, Identity};
use crate::cli::print;
use crate::khronos::Tools;
use crate::pipeline::{self, Plan, PlanError};
use crate::vulkan::{self, Adapter, Device, Driver, Failure, Layout, Message, Source};
use crate::{formats, process};

pub const FLAG: &str = "--internal-driver";

#[derive(Parser)]
struct Request {
    #[arg(long)]
    events: bool,
    #[arg(long)]
    list: bool,
    #[arg(long)]
    describe: bool,
    module: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
}

/// Does not return if this process is such a child. No thread may have been started.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1).peekable();
    if arguments.peek().is_none_or(|first| first != FLAG) {
        return;
    }
    let request = Request::parse_from(arguments);
    // SAFETY: `main` calls this before it starts a thread.
    unsafe { process::expect_crashes(&vulkan::CACHES_OFF) };
    let last = match &request.module {
        Some(module) => Some(build(module, &request).map_or_else(|event| event, Event::Ended)),
        None => identify(&request).err().map(Event::from),
    };
    process::exit_at_once(match last {
        Some(event) if !request.events => status_for_reducer(event),
        Some(event) => {
            send(&event);
            0
        }
        None => 0,
    })
}

fn identify(request: &Request) -> Result<(), Failure> {
    let driver = Driver::load(|_| {})?;
    match request.list {
        true => driver.adapters()?.iter().for_each(announce),
        false => announce(&driver.choose(request.device.device.as_deref())?),
    }
    Ok(())
}

fn build(module: &Path, request: &Request) -> Result<Outcome, Event> {
    let plan = plan(module, &request.device)?;
    let driver = Driver::load(if request.events { show_all } else { show_cause })?;
    let adapter = driver.choose(request.device.device.as_deref())?;
    if request.events {
        announce(&adapter);
    }
    let device = Device::open(adapter, &plan)?;
    vulkan::build_pipeline(&device, &Layout::new(&device, &plan)?, &plan)?;
    let stages: Vec<_> = plan
        .stages
        .iter()
        .map(|stage| format!("{:?}", stage.model))
        .collect();
    Ok(Outcome::Built(stages.join(", ")))
}

fn plan(module: &Path, device: &DeviceArgs) -> Result<Plan, Event> {
    let tools = Tools::in_process();
    let load = |path: &Path| {
        let bytes = formats::read(path)
            .map_err(|cause| Event::Failed(format!("cannot read {path:?}: {cause}")))?;
        formats::decode(&bytes, &tools)
            .map_err(|cause| Event::Ended(Outcome::Unhandled(cause.to_string())))
    };
    let with = device
        .with
        .iter()
        .map(|path| load(path))
        .collect::<Result<Vec<_>, _>>()?;
    pipeline::plan(
        &load(module)?,
        device.entry.as_deref(),
        &with,
        &device.spec,
        &tools,
    )
    .map_err(|error| match error {
        PlanError::UnknownEntryPoint { .. }
        | PlanError::SpecValue { .. }
        | PlanError::StageClash(..) => Event::Misused(error.to_string()),
        _ => Event::Ended(Outcome::Unhandled(error.to_string())),
    })
}

impl From<Failure> for Event {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NoDevice(cause) => Event::Failed(cause),
            Failure::Lacks(thing) => Event::Ended(Outcome::Lacks(thing)),
            Failure::Unhandled(cause) => Event::Ended(Outcome::Unhandled(cause)),
            Failure::Driver(cause) => Event::Ended(Outcome::DriverError(cause)),
        }
    }
}

/// A candidate that the driver never saw shows no bug.
fn status_for_reducer(event: Event) -> u8 {
    let (status, note) = match event {
        Event::Ended(Outcome::DriverError(cause)) => {
            show_first_error(&cause);
            return 1;
        }
        Event::Ended(outcome) => (0, outcome.to_string()),
        Event::Misused(cause) => (0, cause),
        Event::Failed(cause) => (2, cause),
        Event::Device(identity) => (0, identity.description),
    };
    print::status(&note);
    status
}

fn announce(adapter: &Adapter) {
    send(&Event::Device(Identity {
        description: adapter.description(),
        minor_version: adapter.minor_version(),
    }));
}

fn send(event: &Event) {
    // With the parent gone there is nobody to tell.
    let _ = io::stdout().write_all(event.line().as_bytes());
}

fn show_all(message: &Message) {
    let source = match message.source {
        Source::Driver => "driver",
        Source::ValidationLayer => "validation layer",
    };
    let severity = if message.is_error { "error" } else { "warning" };
    print::status(&format!("{source}: {severity}: {}", message.text));
}

/// A driver may explain a failure and then crash in the same place whatever the cause.
fn show_cause(message: &Message) {
    if message.source == Source::Driver && message.is_error {
        show_first_error(&message.text);
    }
}

fn show_first_error(cause: &str) {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| print::status(&format!("error: {cause}")));
}
