//! The flags that choose a device, and what to build on it.

use std::ffi::OsString;

use crate::probe::{Target, specialisation};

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
}

impl DeviceArgs {
    /// The flags that are given replace their part of `target`.
    pub fn over(&self, target: Target) -> Target {
        Target {
            device: self.device.clone().or(target.device),
            entry: self.entry.clone().or(target.entry),
            spec: Some(self.spec.clone())
                .filter(|it| !it.is_empty())
                .unwrap_or(target.spec),
            ..target
        }
    }
}

#[derive(clap::Args, Clone)]
pub struct PipelineArgs {
    #[command(flatten)]
    pub device: DeviceArgs,

    /// Another stage of the pipeline, which stays as it is; may repeat
    #[arg(long, value_name = "FILE", help_heading = "Driver")]
    pub with: Vec<OsString>,

    /// Turn on robust access to buffers and images, as DXVK and vkd3d-proton do
    #[arg(long, help_heading = "Driver")]
    pub robust: bool,

    /// Require this subgroup size for the module's stage
    #[arg(long, value_name = "N", help_heading = "Driver")]
    pub subgroup_size: Option<u32>,
}

impl PipelineArgs {
    pub fn over(&self, mut target: Target) -> Target {
        if !self.with.is_empty() {
            target.with.clone_from(&self.with);
        }
        target.robust |= self.robust;
        target.subgroup_size = self.subgroup_size.or(target.subgroup_size);
        self.device.over(target)
    }
}
