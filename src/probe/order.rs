//! What the child is asked to do. It gets this as JSON after its flag, and then the path of
//! a module, or of an archive with one pipeline.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::wanted::WantedCode;
use crate::khronos::Tools;
use crate::pipeline::description::Pipeline;
use crate::pipeline::{self, Extras, PlanError};

pub const FLAG: &str = "--internal-driver";

/// The device, and what a module leaves open about its pipeline.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Target {
    pub device: Option<String>,
    pub entry: Option<String>,
    pub spec: Vec<(u32, String)>,
    /// The paths of other stages.
    pub with: Vec<OsString>,
    pub robust: bool,
    pub subgroup_size: Option<u32>,
    /// The driver gets the pipeline even if no device has to take it.
    pub may_be_invalid: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub enum Task {
    #[default]
    Build,
    /// Also writes the statistics and the machine code to this file.
    Inspect(OsString),
    Match(WantedCode),
    /// The results go to standard output if they have no file.
    Run {
        inputs: OsString,
        results: Option<OsString>,
    },
    DescribeDevice,
    ListDevices,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    pub target: Target,
    pub task: Task,
    /// Otherwise the child is a reduction's command, and prints nothing that could pass for the
    /// signature of a crash but the driver's own error.
    pub tells_all: bool,
}

impl Order {
    /// It may run in any folder.
    pub fn command(mut self, executable: &Path) -> Vec<OsString> {
        self.target = self.target.seen_from(&here());
        let json = serde_json::to_string(&self).expect("an order is plain data");
        vec![executable.into(), FLAG.into(), json.into()]
    }
}

fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

impl Target {
    /// With its relative paths taken from `folder`.
    pub fn seen_from(mut self, folder: &Path) -> Self {
        (self.with.iter_mut()).for_each(|path| *path = folder.join(&path).into());
        self
    }

    /// For a run, whose inputs hold the entry point and the constants.
    pub fn device_alone(&self) -> Self {
        Target {
            device: self.device.clone(),
            may_be_invalid: self.may_be_invalid,
            ..Target::default()
        }
    }

    /// The first flag that says what an archive says for itself.
    pub fn flag_for_modules(&self) -> Option<String> {
        let device = None;
        let first = Target {
            device,
            ..self.clone()
        }
        .to_arguments()
        .into_iter()
        .next()?;
        first.split('=').next().map(str::to_owned)
    }

    /// The pipeline that these words are, or the one round the module that they are. `with` stands
    /// for the target's other stages.
    pub fn pipeline(
        &self,
        words: &[u32],
        with: &[Vec<u32>],
        tools: &Tools,
    ) -> Result<Pipeline, PlanError> {
        match Pipeline::in_words(words) {
            Some(pipeline) => Ok(pipeline),
            None => Ok(self
                .pipeline_round(words, with, tools)?
                .listing_its_features()),
        }
    }

    /// For a bare module. It is fit for the probe, which works out the features for itself.
    pub(super) fn pipeline_round(
        &self,
        module: &[u32],
        with: &[Vec<u32>],
        tools: &Tools,
    ) -> Result<Pipeline, PlanError> {
        pipeline::plan(module, self.entry.as_deref(), with, &self.spec, tools)?.describe(Extras {
            robust: self.robust,
            subgroup_size: self.subgroup_size,
        })
    }

    /// A warning for each `--spec` that none of the stages has.
    pub fn stray_constants(&self, words: &[u32], with: &[Vec<u32>]) -> Vec<String> {
        let stages = Vec::from_iter(with.iter().map(Vec::as_slice).chain([words]));
        let warning = |id| format!("no stage has the specialisation constant {id}");
        Vec::from_iter(
            pipeline::unknown_constants(&stages, &self.spec)
                .into_iter()
                .map(warning),
        )
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let device = self.device.iter().map(|name| format!("--device={name}"));
        let entry = self.entry.iter().map(|name| format!("--entry={name}"));
        let spec = (self.spec.iter()).map(|(id, value)| format!("--spec={id}={value}"));
        let with = (self.with.iter()).map(|path| format!("--with={}", path.display()));
        let robust = self.robust.then(|| "--robust".to_owned());
        let size = (self.subgroup_size).map(|size| format!("--subgroup-size={size}"));
        let flags = device.chain(entry).chain(spec).chain(with);
        flags.chain(robust).chain(size).collect()
    }

    /// The flags for a command that may run in any folder.
    pub fn to_portable_arguments(&self) -> Vec<String> {
        self.clone().seen_from(&here()).to_arguments()
    }
}

pub fn specialisation(text: &str) -> Result<(u32, String), &'static str> {
    (text.split_once('='))
        .filter(|(_, value)| !value.is_empty())
        .and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())))
        .ok_or("expected a constant's SpecId and its value, such as 0=64, 1=true or 2=0.5")
}
