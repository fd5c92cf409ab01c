//! The hidden mode of our executable in which the driver is loaded.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;

use super::answer::{Answer, DeviceInfo, Message};
use super::order::{FLAG, Order, Task};
use crate::khronos::{ToolError, Tools};
use crate::pipeline::archive::{ArchiveError, is_archive};
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::{PipelineRules, loosest_vulkan};
use crate::pipeline::tables::vk;
use crate::pipeline::{self, Extras, Inputs, PlanError};
use crate::vulkan::{self, Adapter, Device, Driver, Source, VulkanError};
use crate::{formats, process};

const STATISTICS: &str = "VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR";
const CODE: &str = "VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR";

/// Does not return if this process is such a child. No thread may have been started.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != FLAG) {
        return;
    }
    let (json, module) = (arguments.next().unwrap_or_default(), arguments.next());
    let Ok(order) = serde_json::from_slice::<Order>(json.as_encoded_bytes()) else {
        process::exit_at_once(2)
    };
    // SAFETY: `main` calls this before it starts a thread.
    unsafe { process::expect_crashes(&vulkan::CACHES_OFF) };
    let module = Path::new(module.as_deref().unwrap_or_default());
    let answered = |result: Result<_, _>| Some(result.map_or_else(|it| it, Message::Answer));
    let last = match &order.task {
        Task::Build | Task::Inspect(_) | Task::Match(_) => answered(build(module, &order)),
        Task::Run { inputs, results } => {
            let results = results.as_ref().map(Path::new);
            answered(run(module, inputs.as_ref(), results, &order))
        }
        Task::DescribeDevice | Task::ListDevices => identify(&order).err().map(Message::from),
    };
    process::exit_at_once(match last {
        Some(message) if !order.tells_all => end_as_command(message, &order.task),
        Some(message) => {
            send(&message);
            0
        }
        None => 0,
    })
}

fn identify(order: &Order) -> Result<(), VulkanError> {
    let driver = Driver::load(|_| {}, None)?;
    match order.task {
        Task::ListDevices => driver.adapters()?.iter().for_each(announce),
        _ => announce(&driver.choose(order.target.device.as_deref())?),
    }
    Ok(())
}

fn build(path: &Path, order: &Order) -> Result<Answer, Message> {
    let (bytes, tools) = (read(path)?, Tools::in_process());
    let pipeline = if is_archive(&bytes) {
        let unhandled = |cause: ArchiveError| VulkanError::Unhandled(cause.to_string());
        Pipeline::from_archive(&bytes).map_err(unhandled)?
    } else {
        let with = order
            .target
            .with
            .iter()
            .map(|path| load(path.as_ref(), &tools));
        let with = with.collect::<Result<Vec<_>, _>>()?;
        let pipeline = (order.target).pipeline_round(&load(path, &tools)?, &with, &tools)?;
        if !order.target.may_be_invalid {
            check_generated(&pipeline, 1 + with.len(), &tools)?;
        }
        pipeline
    };
    let capture = match &order.task {
        Task::Match(wanted) if wanted.pattern.is_none() => vk(STATISTICS),
        Task::Match(_) | Task::Inspect(_) => vk(STATISTICS) | vk(CODE),
        _ => 0,
    };
    let device = open(&pipeline.with_flags(capture), order)?;
    let built = vulkan::build_pipeline(&device)?;
    let executables = || vulkan::executables(&device, built, capture & vk(CODE) != 0);
    let mut stages = pipeline.stage_names();
    match &order.task {
        Task::Inspect(file) => {
            let text: String = executables()?.iter().map(ToString::to_string).collect();
            std::fs::write(file, text).map_err(|cause| Message::Failed(cause.to_string()))?;
        }
        Task::Match(wanted) => {
            let mut executables = executables()?;
            // A bare module's companions do not count. Its own stage is the first.
            if let Some(own) = pipeline
                .info
                .children("stages")
                .next()
                .filter(|_| !is_archive(&bytes))
            {
                executables.retain(|it| it.stages == 0 || it.stages & own.number("stage") != 0);
            }
            match wanted.find_in(&executables) {
                Ok(()) => return Ok(Answer::AsWanted),
                Err(instead) => stages += &format!("; {instead}"),
            }
        }
        _ => {}
    }
    Ok(Answer::Built(stages))
}

/// They mirror the interface of the `given` stages, with any fault in it that the validator misses there.
fn check_generated(pipeline: &Pipeline, given: usize, tools: &Tools) -> Result<(), VulkanError> {
    let generated = Vec::from_iter(pipeline.info.children("stages").skip(given));
    for stage in pipeline.stages() {
        if generated.contains(&stage.info)
            && let Err(ToolError::Rejected(cause)) =
                tools.validate(&stage.words(), &loosest_vulkan())
        {
            let (name, cause) = (stage.name(), cause.lines().next().unwrap_or_default());
            let cause = format!("a {name} stage that fits its interface is invalid: {cause}");
            return Err(VulkanError::Unhandled(cause));
        }
    }
    Ok(())
}

fn run(
    module: &Path,
    inputs: &Path,
    results: Option<&Path>,
    order: &Order,
) -> Result<Answer, Message> {
    let unwritten = |cause| Message::Failed(format!("cannot write the results: {cause}"));
    // Before the driver is loaded, as it may print too.
    let output = results.map_or_else(process::take_stdout, File::create);
    let mut output = output.map_err(unwritten)?;
    let inputs = Inputs::from_json(&read(inputs)?, Path::new(""))
        .map_err(|cause| Message::Failed(cause.to_string()))?;
    let tools = Tools::in_process();
    let plan = pipeline::plan_run(&load(module, &tools)?, &inputs, &tools)?;
    let open_with = |subgroup_size| {
        let extras = Extras {
            subgroup_size,
            ..Extras::default()
        };
        (plan.pipeline.describe(extras)).map(|pipeline| open(&pipeline, order))
    };
    let device = match open_with(plan.subgroup_size)? {
        // A device that takes no such demand has one size, which the parent has asked it for.
        Err(VulkanError::Lacks(_)) if plan.subgroup_size.is_some() => open_with(None)?,
        opened => opened,
    }?;
    let results = vulkan::execute(&device, &plan)?;
    output.write_all(&results.to_bytes()).map_err(unwritten)?;
    Ok(Answer::Ran)
}

/// The rules that hold on any device come first, since they need no driver.
fn open(pipeline: &Pipeline, order: &Order) -> Result<Device, VulkanError> {
    if !order.target.may_be_invalid {
        PipelineRules::of(pipeline)?.check(&Tools::in_process())?;
    }
    let listener = if order.tells_all {
        show_all
    } else {
        show_cause
    };
    let driver = Driver::load(listener, Some(pipeline))?;
    let adapter = driver.choose(order.target.device.as_deref())?;
    match order.tells_all {
        true => announce(&adapter),
        false => say(device_message(&adapter).line().trim_end_matches('\n')),
    }
    Device::open(adapter, pipeline.clone())
}

fn read(path: &Path) -> Result<Vec<u8>, Message> {
    formats::read(path).map_err(|cause| Message::Failed(format!("cannot read {path:?}: {cause}")))
}

fn load(path: &Path, tools: &Tools) -> Result<Vec<u32>, Message> {
    formats::decode(&read(path)?, tools)
        .map_err(|cause| Message::Answer(Answer::Unhandled(cause.to_string())))
}

impl From<PlanError> for Message {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::UnknownEntryPoint { .. }
            | PlanError::SpecValue { .. }
            | PlanError::SpecSize { .. }
            | PlanError::ImageMisfit { .. }
            | PlanError::StageClash(..) => Message::Misused(error.to_string()),
            _ => Message::Answer(Answer::Unhandled(error.to_string())),
        }
    }
}

impl From<VulkanError> for Message {
    fn from(failure: VulkanError) -> Self {
        match failure {
            VulkanError::NoDevice(cause) => Message::Failed(cause),
            VulkanError::Lacks(thing) => Message::Answer(Answer::Lacks(thing)),
            VulkanError::Invalid(cause) => Message::Answer(Answer::Invalid(cause)),
            VulkanError::Unhandled(cause) => Message::Answer(Answer::Unhandled(cause)),
            VulkanError::Driver(cause) => Message::Answer(Answer::DriverError(cause)),
        }
    }
}

/// A candidate that the driver never saw shows no crash, and has no results either.
fn end_as_command(message: Message, task: &Task) -> u8 {
    let wants_results = matches!(task, Task::Run { .. });
    let (status, note) = match &message {
        Message::Answer(Answer::DriverError(cause)) => {
            show_first_error(cause);
            return 1;
        }
        Message::Answer(answer) if wants_results => (answer.exit_code(), answer.to_string()),
        Message::Misused(cause) if wants_results => (2, cause.clone()),
        Message::Answer(answer) => (0, answer.to_string()),
        Message::Misused(cause) => (0, cause.clone()),
        Message::Failed(cause) => (2, cause.clone()),
        Message::Device(device) => (0, device.description.clone()),
    };
    say(&(message.line() + &note));
    status
}

fn device_message(adapter: &Adapter) -> Message {
    Message::Device(DeviceInfo {
        description: adapter.description(),
        minor_version: adapter.minor_version(),
        build: adapter.build(),
    })
}

fn announce(adapter: &Adapter) {
    send(&device_message(adapter));
}

fn send(message: &Message) {
    // With the parent gone there is nobody to tell.
    let _ = io::stdout().write_all(message.line().as_bytes());
}

fn say(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn show_all(message: &vulkan::Message) {
    let source = match message.source {
        Source::Driver => "driver",
        Source::ValidationLayer => "validation layer",
    };
    let severity = if message.is_error { "error" } else { "warning" };
    say(&format!("{source}: {severity}: {}", message.text));
}

/// A driver may explain a failure and then crash in the same place whatever the cause.
fn show_cause(message: &vulkan::Message) {
    if message.source == Source::Driver && message.is_error {
        show_first_error(&message.text);
    }
}

fn show_first_error(cause: &str) {
    static FIRST: Once = Once::new();
    FIRST.call_once(|| say(&format!("error: {cause}")));
}
