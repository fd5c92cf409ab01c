//! `spv-reduce run`: executes a shader on the driver, in the interpreter, or on both.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::probe::{self, DeviceArgs};

/// The command that runs the module whose path is added to it, without validating it. It exits with
/// 0 only if it has written `Results::to_bytes` to its standard output, where nothing else goes.
pub fn driver_command(device: &DeviceArgs, inputs_file: &Path) -> io::Result<Vec<OsString>> {
    let mut command = probe::child_command(device)?;
    command.extend([
        "--run".into(),
        std::path::absolute(inputs_file)?.into(),
        "--".into(),
    ]);
    Ok(command)
}
