//! The flags of `probe`, and those that it shares with `--driver`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::cli::args::values;

#[derive(clap::Args, Clone)]
#[command(after_help = "Exit codes:
  0 built     3 crash           5 hang                6 the device lacks something
  1 no probe  4 driver's error  7 not valid Vulkan    8 the probe cannot handle the module")]
pub struct ProbeArgs {
    /// The module: binary, assembly, hex or a C array; - for standard input
    #[arg(required_unless_present = "list_devices")]
    pub input: Option<PathBuf>,

    /// List the Vulkan devices and exit
    #[arg(long, conflicts_with = "input")]
    pub list_devices: bool,

    /// Call it a hang after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = values::seconds)]
    pub timeout: Duration,

    /// Give the driver the module even if it is not valid Vulkan
    #[arg(long)]
    pub no_validate: bool,

    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Driver")]
pub struct DeviceArgs {
    /// The Vulkan device: its number in `probe --list-devices`, or part of its line [default: 0]
    #[arg(long, value_name = "DEVICE")]
    pub device: Option<String>,

    /// The entry point to build a pipeline for [default: the first]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,

    /// Set a specialisation constant; may repeat
    #[arg(long, value_name = "ID=VALUE", value_parser = specialisation)]
    pub spec: Vec<(u32, String)>,

    /// Another stage of the pipeline, which stays as it is; may repeat
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(std::path::absolute))]
    pub with: Vec<PathBuf>,
}

impl DeviceArgs {
    /// The same flags, for a command that may run in another folder.
    pub fn to_arguments(&self) -> Vec<OsString> {
        let device = self
            .device
            .iter()
            .map(|device| format!("--device={device}"));
        let entry = self.entry.iter().map(|entry| format!("--entry={entry}"));
        let spec = self
            .spec
            .iter()
            .map(|(id, value)| format!("--spec={id}={value}"));
        let with = self
            .with
            .iter()
            .flat_map(|path| ["--with".into(), path.into()]);
        device
            .chain(entry)
            .chain(spec)
            .map(OsString::from)
            .chain(with)
            .collect()
    }
}

pub fn specialisation(text: &str) -> Result<(u32, String), &'static str> {
    (text.split_once('='))
        .filter(|(_, value)| !value.is_empty())
        .and_then(|(id, value)| Some((id.parse().ok()?, value.to_owned())))
        .ok_or("expected a constant's SpecId and its value, such as 0=64, 1=true or 2=0.5")
}
