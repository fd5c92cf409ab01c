//! Hands a candidate to a command, and runs that command apart from every other.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::command::Template;
use super::{OracleError, Slot};
use crate::khronos::{ToolError, Tools};
use crate::process::{self, Cancel, Finished, Limits, Temporary};

#[derive(Clone, Default)]
pub struct ScriptOptions {
    /// Without it, each test runs in a private folder.
    pub cwd: Option<PathBuf>,
    /// Without it, calibration sets one.
    pub timeout: Option<Duration>,
    /// Bytes of address space, for each process of a test.
    pub memory_limit: Option<u64>,
    /// Candidates are written as `PREFIX0001.spv` and so on, and stay.
    pub temp_file_prefix: Option<PathBuf>,
    /// With it, the test is handed assembly text.
    pub assembly: Option<Arc<Tools>>,
    /// Whether to remember what the test printed for the modules that it passed.
    pub keep_output: bool,
}

pub struct Runner {
    /// The command as the user gave it.
    text: String,
    pub template: Template,
    pub options: ScriptOptions,
    written: AtomicUsize,
}

impl Runner {
    /// `template` is given the folder in which to look for programs.
    pub fn new(
        text: String,
        template: impl FnOnce(&Path) -> Result<Template, OracleError>,
        options: ScriptOptions,
    ) -> Result<Self, OracleError> {
        let folder = std::env::current_dir().map_err(|error| OracleError::CannotStart {
            command: text.clone(),
            cause: format!("the current folder is unusable: {error}"),
        })?;
        Ok(Runner {
            text,
            template: template(&folder)?,
            options,
            written: AtomicUsize::new(0),
        })
    }

    /// Runs the command in `cwd`, or else in a private folder.
    pub fn run(
        &self,
        words: &[u32],
        slot: Slot,
        cwd: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Finished, OracleError> {
        let text =
            match (self.options.assembly.as_ref()).map(|tools| tools.disassemble_exactly(words)) {
                Some(Err(ToolError::Cancelled)) => return Ok(Finished::never_started()),
                text => text.transpose().map_err(OracleError::Disassembly)?,
            };
        let (bytes, extension) = match &text {
            Some(text) => (text.as_bytes(), "spvasm"),
            None => (bytemuck::cast_slice(words), "spv"),
        };
        let folder = Temporary::folder().map_err(OracleError::Scratch)?;
        let mut command = (self.template).command(&self.write(bytes, extension, folder.path())?);
        // A killed test cannot remove its temporary files, so they go where we will.
        command.env("TMPDIR", folder.path());
        command.env("SPV_REDUCE_SLOT", slot.0.to_string());
        command.current_dir(cwd.unwrap_or(folder.path()));
        let limits = Limits {
            time: self.options.timeout,
            memory: self.options.memory_limit,
            trace: false,
        };
        process::run(command, limits, cancel).map_err(|error| self.cannot_start(&error, cwd))
    }

    /// Gives the candidate's absolute path.
    fn write(&self, bytes: &[u8], extension: &str, folder: &Path) -> Result<PathBuf, OracleError> {
        let Some(prefix) = &self.options.temp_file_prefix else {
            let path = folder.join("candidate").with_extension(extension);
            std::fs::write(&path, bytes).map_err(OracleError::Scratch)?;
            return Ok(path);
        };
        let number = self.written.fetch_add(1, Ordering::Relaxed) + 1;
        let mut path = prefix.clone();
        (path.as_mut_os_string()).push(format!("{number:04}.{extension}"));
        std::fs::write(&path, bytes)
            .and_then(|()| std::path::absolute(&path))
            .map_err(|cause| OracleError::Candidate { path, cause })
    }

    fn cannot_start(&self, error: &io::Error, cwd: Option<&Path>) -> OracleError {
        let program = self.template.program();
        let hint = match error.kind() {
            _ if cwd.is_some_and(|folder| !folder.is_dir()) => "; its working folder is gone",
            ErrorKind::Other | ErrorKind::OutOfMemory | ErrorKind::WouldBlock => "",
            ErrorKind::PermissionDenied => "; is it executable (chmod +x)?",
            _ if program.is_file() => {
                "; a script must start with a #! line that names an installed interpreter, \
                 and have Unix line endings"
            }
            _ => "",
        };
        OracleError::CannotStart {
            command: self.text.clone(),
            cause: format!("{error}{hint}"),
        }
    }
}
