//! The flags of `run`.

use std::path::PathBuf;
use std::time::Duration;

use super::device::DeviceArgs;
use crate::interpreter::STEP_LIMIT;
use crate::oracle::seconds;

#[derive(clap::Args, Clone)]
#[command(after_help = "Exit codes:
  0 it ran, or both agree   5 hang                         9 the result is wrong
  1 no run                  6 the device lacks something  10 undefined behaviour
  3 crash                   7 not valid Vulkan            11 no end within --max-steps
  4 driver's error          8 it needs what a run lacks   12 beyond the interpreter")]
pub struct RunArgs {
    /// The compute or fragment shader: binary, assembly, hex or a C array; - for standard input
    pub input: PathBuf,

    /// Use the reference interpreter instead of the driver, and find undefined behaviour
    #[arg(long, group = "interpreter", conflicts_with = "device")]
    pub interpret: bool,

    /// Use both, and list where the driver is wrong
    #[arg(long, group = "interpreter", conflicts_with = "all")]
    pub compare: bool,

    /// Interpret this translation of the shader too, and list where it is wrong; - for standard input
    #[arg(long, value_name = "FILE", group = "interpreter", conflicts_with_all = ["device", "all"])]
    pub against: Option<PathBuf>,

    /// Run nothing, and print the inputs as a file to start from, with the shader's own names
    #[arg(long, conflicts_with_all = ["interpreter", "all", "output", "device"])]
    pub print_inputs: bool,

    /// Print the storage buffers whole, and not only the rows that changed, and every pixel
    #[arg(long)]
    pub all: bool,

    /// Where to save a fragment shader's picture [default: NAME.png in the current folder]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// How many instructions the interpreter may execute, over all invocations
    #[arg(long, value_name = "N", default_value_t = STEP_LIMIT, requires = "interpreter")]
    pub max_steps: u64,

    /// Call it a hang if the driver takes this long
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,

    /// Run the module even if it is not valid Vulkan
    #[arg(long)]
    pub no_validate: bool,

    /// The buffers, push constants and group counts to run on [default: one group, zero push
    /// constants, and a fixed pattern in each buffer]
    #[arg(long, value_name = "FILE.json")]
    pub inputs: Option<PathBuf>,

    #[command(flatten)]
    pub device: DeviceArgs,
}
