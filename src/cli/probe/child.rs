//! The hidden mode of our executable in which the driver is loaded.
//!
//! With `--events` it answers `probe` or `run`. Without, it is a reduction's command, and prints
//! nothing that could pass for the signature of a crash but the driver's own error.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use clap::Parser;

use super::event::{Event, Outcome};
use super::{DeviceArgs, Identity};
use crate::cli::print;
use crate::khronos::Tools;
use crate::pipeline::{self, Inputs, Plan, PlanError};
use crate::vulkan::{self, Adapter, Device, Driver, Layout, Message, Source, VulkanError};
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
    /// Runs the module on the inputs in this file.
    #[arg(long)]
    run: Option<PathBuf>,
    /// Instead of standard output.
    #[arg(long)]
    results: Option<PathBuf>,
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
    let ended = |result: Result<_, _>| Some(result.map_or_else(|event| event, Event::Ended));
    let last = match (&request.module, &request.run) {
        (Some(module), Some(inputs)) => ended(run(module, inputs, &request)),
        (Some(module), None) => ended(build(module, &request)),
        (None, _) => identify(&request).err().map(Event::from),
    };
    process::exit_at_once(match last {
        Some(event) if !request.events => status_for_reducer(event, request.run.is_some()),
        Some(event) => {
            send(&event);
            0
        }
        None => 0,
    })
}

fn identify(request: &Request) -> Result<(), VulkanError> {
    let driver = Driver::load(|_| {})?;
    match request.list {
        true => driver.adapters()?.iter().for_each(announce),
        false => announce(&driver.choose(request.device.device.as_deref())?),
    }
    Ok(())
}

fn build(module: &Path, request: &Request) -> Result<Outcome, Event> {
    let plan = plan(module, &request.device)?;
    let device = open(&plan, request)?;
    vulkan::build_pipeline(&device, &Layout::new(&device, &plan)?, &plan)?;
    let stages: Vec<_> = plan
        .stages
        .iter()
        .map(|stage| format!("{:?}", stage.model))
        .collect();
    Ok(Outcome::Built(stages.join(", ")))
}

fn run(module: &Path, inputs: &Path, request: &Request) -> Result<Outcome, Event> {
    let unwritten = |cause| Event::Failed(format!("cannot write the results: {cause}"));
    // Before the driver is loaded, as it may print too.
    let output = (request.results.as_ref()).map_or_else(process::take_stdout, File::create);
    let mut output = output.map_err(unwritten)?;
    let inputs =
        Inputs::from_json(&read(inputs)?).map_err(|cause| Event::Failed(cause.to_string()))?;
    let tools = Tools::in_process();
    let plan = pipeline::plan_run(&load(module, &tools)?, &inputs, &tools)?;
    let results = vulkan::execute(&open(&plan.pipeline, request)?, &plan, &inputs)?;
    output.write_all(&results.to_bytes()).map_err(unwritten)?;
    Ok(Outcome::Ran)
}

fn open(plan: &Plan, request: &Request) -> Result<Device, VulkanError> {
    let driver = Driver::load(if request.events { show_all } else { show_cause })?;
    let adapter = driver.choose(request.device.device.as_deref())?;
    if request.events {
        announce(&adapter);
    }
    Device::open(adapter, plan)
}

fn plan(module: &Path, device: &DeviceArgs) -> Result<Plan, Event> {
    let tools = Tools::in_process();
    let with = device.with.iter().map(|path| load(path, &tools));
    let with = with.collect::<Result<Vec<_>, _>>()?;
    let (words, entry) = (load(module, &tools)?, device.entry.as_deref());
    Ok(pipeline::plan(&words, entry, &with, &device.spec, &tools)?)
}

fn read(path: &Path) -> Result<Vec<u8>, Event> {
    formats::read(path).map_err(|cause| Event::Failed(format!("cannot read {path:?}: {cause}")))
}

fn load(path: &Path, tools: &Tools) -> Result<Vec<u32>, Event> {
    formats::decode(&read(path)?, tools)
        .map_err(|cause| Event::Ended(Outcome::Unhandled(cause.to_string())))
}

impl From<PlanError> for Event {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::UnknownEntryPoint { .. }
            | PlanError::SpecValue { .. }
            | PlanError::SpecSize { .. }
            | PlanError::StageClash(..) => Event::Misused(error.to_string()),
            _ => Event::Ended(Outcome::Unhandled(error.to_string())),
        }
    }
}

impl From<VulkanError> for Event {
    fn from(failure: VulkanError) -> Self {
        match failure {
            VulkanError::NoDevice(cause) => Event::Failed(cause),
            VulkanError::Lacks(thing) => Event::Ended(Outcome::Lacks(thing)),
            VulkanError::Unhandled(cause) => Event::Ended(Outcome::Unhandled(cause)),
            VulkanError::Driver(cause) => Event::Ended(Outcome::DriverError(cause)),
        }
    }
}

/// A candidate that the driver never saw shows no crash, and has no results either.
fn status_for_reducer(event: Event, wants_results: bool) -> u8 {
    let (status, note) = match event {
        Event::Ended(Outcome::DriverError(cause)) => {
            show_first_error(&cause);
            return 1;
        }
        Event::Ended(Outcome::Ran) => return 0,
        Event::Ended(outcome) if wants_results => (outcome.exit_code(), outcome.to_string()),
        Event::Misused(cause) if wants_results => (2, cause),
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
