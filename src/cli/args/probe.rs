//! The flags of `probe`.

use std::path::PathBuf;
use std::time::Duration;

use super::device::PipelineArgs;
use crate::oracle::seconds;
use crate::pipeline::archive::ObjectHash;

#[derive(clap::Args, Clone)]
#[command(after_help = "Exit codes:
  0 built     3 crash           5 hang                6 the device lacks something
  1 no probe  4 driver's error  7 not valid Vulkan    8 the probe cannot handle the module")]
pub struct ProbeArgs {
    /// The module: binary, assembly, hex or a C array; or a Fossilize archive; - for standard input
    #[arg(required_unless_present = "list_devices")]
    pub input: Option<PathBuf>,

    /// List the Vulkan devices and exit
    #[arg(long, conflicts_with = "input")]
    pub list_devices: bool,

    /// Build only this pipeline of an archive
    #[arg(long = "pipeline", value_name = "HASH")]
    pub hash: Option<ObjectHash>,

    /// Also show the driver's statistics and machine code
    #[arg(long)]
    pub stats: bool,

    /// Call it a hang after this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,

    /// Give the driver the module even if it is not valid Vulkan
    #[arg(long)]
    pub no_validate: bool,

    #[command(flatten)]
    pub pipeline: PipelineArgs,
}
