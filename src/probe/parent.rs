//! Starts the child, and makes sense of how it ends.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::answer::{Answer, DeviceInfo, Message};
use super::order::{Order, Target, Task};
use super::wanted::WantedCode;
use crate::pipeline::{Inputs, Results};
use crate::process::{self, Cancel, Ending, Limits, Temporary};

/// For a driver to start and name its devices.
const START_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("{0}")]
    Failed(String),
    /// A flag does not fit the module.
    #[error("{0}")]
    Misused(String),
    #[error("the driver's process {0} before the driver was given a module{1}")]
    NoAnswer(Ending, String),
    #[error("a test on the driver needs a worker")]
    NoWorker,
    #[error("interrupted")]
    Interrupted,
    #[error("cannot run the driver's process: {0}")]
    System(#[from] io::Error),
}

pub struct Probe<'a> {
    /// An `spv-reduce` of this version.
    pub executable: &'a Path,
    pub abort: &'a Cancel,
}

pub struct Reply {
    pub devices: Vec<DeviceInfo>,
    pub answer: Answer,
    /// What the driver and the layers printed, each line after a line break.
    pub printed: String,
    /// The statistics and the machine code, if they were asked for.
    pub executables: Option<String>,
}

impl Probe<'_> {
    /// Builds a pipeline for the module whose path is added to it. It fails only where the driver
    /// does: by the driver's signal, or with status 1 and a line that starts with `error: `.
    /// Otherwise it has a [`Message`] on standard error.
    pub fn build_command(&self, target: Target) -> Vec<OsString> {
        let order = Order {
            target,
            ..Order::default()
        };
        order.command(self.executable)
    }

    /// Like [`Self::build_command`], but answers [`Answer::AsWanted`] if the compiled code is.
    pub fn match_command(&self, target: Target, wanted: WantedCode) -> Vec<OsString> {
        let order = Order {
            target,
            task: Task::Match(wanted),
            tells_all: false,
        };
        order.command(self.executable)
    }

    /// Runs the module whose path is added to it. It exits with 0 only if it has written
    /// `Results::to_bytes` to its standard output, where nothing else goes.
    pub fn run_command(&self, target: &Target, inputs: &Path) -> Vec<OsString> {
        let (inputs, results) = (inputs.into(), None);
        let order = Order {
            target: target.device_alone(),
            task: Task::Run { inputs, results },
            tells_all: false,
        };
        order.command(self.executable)
    }

    /// At least one.
    pub fn devices(&self) -> Result<Vec<DeviceInfo>, ProbeError> {
        let (target, task) = (Target::default(), Task::ListDevices);
        Ok(self.ask(target, task, None, START_LIMIT)?.devices)
    }

    pub fn device(&self, target: &Target) -> Result<DeviceInfo, ProbeError> {
        let (target, task) = (target.device_alone(), Task::DescribeDevice);
        Ok((self.ask(target, task, None, START_LIMIT)?.devices).swap_remove(0))
    }

    /// The child gets copies of `module` and of `with`, which stand for the target's other stages,
    /// since a file may be a pipe that can be read only once. `module` may be an archive.
    pub fn build(
        &self,
        module: &[u32],
        with: &[Vec<u32>],
        mut target: Target,
        time: Duration,
        inspects: bool,
    ) -> Result<Reply, ProbeError> {
        let folder = Temporary::folder()?;
        target.with.clear();
        for (index, words) in with.iter().enumerate() {
            target.with.push(copy(&folder, index + 1, words)?.into());
        }
        let file = folder.path().join("executables");
        let task = match inspects {
            true => Task::Inspect(file.clone().into()),
            false => Task::Build,
        };
        let reply = self.ask(target, task, Some(copy(&folder, 0, module)?), time)?;
        let executables = std::fs::read_to_string(file).ok();
        Ok(Reply {
            executables,
            ..reply
        })
    }

    /// There are results if the answer is [`Answer::Ran`].
    pub fn run(
        &self,
        module: &[u32],
        inputs: &Inputs,
        target: &Target,
        time: Duration,
    ) -> Result<(Reply, Option<Results>), ProbeError> {
        let folder = Temporary::folder()?;
        let [inputs_file, results] = ["inputs", "results"].map(|name| folder.path().join(name));
        std::fs::write(&inputs_file, inputs.to_json())?;
        let task = Task::Run {
            inputs: inputs_file.into(),
            results: Some(results.clone().into()),
        };
        let module = copy(&folder, 0, module)?;
        let reply = self.ask(target.device_alone(), task, Some(module), time)?;
        let read = || {
            Results::from_bytes(&std::fs::read(results)?)
                .ok_or(io::Error::other("its results are garbled"))
        };
        let results = matches!(reply.answer, Answer::Ran).then(read).transpose()?;
        Ok((reply, results))
    }

    fn ask(
        &self,
        target: Target,
        task: Task,
        module: Option<PathBuf>,
        time: Duration,
    ) -> Result<Reply, ProbeError> {
        let awaited = match task {
            Task::Run { .. } => "result",
            _ => "pipeline",
        };
        let order = Order {
            target,
            task,
            tells_all: true,
        };
        let words = order.command(self.executable);
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(&module);
        let limits = Limits {
            time: Some(time),
            ..Limits::default()
        };
        let finished = process::run(command, limits, self.abort)?;
        let (messages, stdout) = Message::split(&finished.stdout.to_string());
        let stderr = finished.stderr.to_string();
        let lines = stdout.lines().chain(stderr.lines());
        let printed = lines
            .filter(|line| !line.is_empty())
            .flat_map(|line| ["\n", line])
            .collect();

        let (mut devices, mut answer) = (Vec::new(), None);
        for message in messages {
            match message {
                Message::Device(device) => devices.push(device),
                Message::Answer(given) => answer = Some(given),
                Message::Failed(cause) => return Err(ProbeError::Failed(cause)),
                Message::Misused(cause) => return Err(ProbeError::Misused(cause)),
            }
        }
        let answer = match (answer, finished.ending) {
            (Some(answer), _) if !devices.is_empty() || module.is_some() => answer,
            (_, Ending::Cancelled) => return Err(ProbeError::Interrupted),
            (_, ending) if devices.is_empty() => return Err(ProbeError::NoAnswer(ending, printed)),
            (_, Ending::TimedOut) => Answer::Hang(format!("no {awaited} after {time:?}")),
            (_, ending) => Answer::Crash(ending.to_string()),
        };
        Ok(Reply {
            devices,
            answer,
            printed,
            executables: None,
        })
    }
}

fn copy(folder: &Temporary, number: usize, words: &[u32]) -> io::Result<PathBuf> {
    let path = folder.path().join(format!("{number}.spv"));
    std::fs::write(&path, bytemuck::cast_slice(words)).map(|()| path)
}
