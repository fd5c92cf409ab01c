//! Hands a candidate to a command, and runs that command apart from every other.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::candidate::Candidate;
use super::shell::{SyntaxError, Template};
use super::signature::Status;
use super::{OracleError, Slot};
use crate::formats::Readers;
use crate::khronos::{ToolError, Tools};
use crate::pipeline::PlanError;
use crate::pipeline::archive::extension_for;
use crate::pipeline::description::Pipeline;
use crate::process::{self, Cancel, Finished, Limits, locked};

/// The default time limit is this many times the expected time, and no less than the minimum.
pub const LIMIT_FACTOR: u32 = 10;
const MINIMUM_LIMIT: Duration = Duration::from_secs(5);

/// Gives the pipeline round a candidate.
pub type Describe = dyn Fn(&[u32]) -> Result<Pipeline, PlanError> + Send + Sync;

#[derive(Clone, Default)]
pub struct RunOptions {
    /// Without it, each test runs in a private folder.
    pub cwd: Option<PathBuf>,
    /// Without it, the limit follows the times of recent runs.
    pub timeout: Option<Duration>,
    /// Bytes of address space, for each process of a test.
    pub memory_limit: Option<u64>,
    /// Candidates are written as `PREFIX0001.spv` and so on, and stay.
    pub temp_file_prefix: Option<PathBuf>,
    /// With it, the test is handed assembly text.
    pub assembly: Option<Arc<Tools>>,
    /// With it, the test is handed an archive.
    pub archive: Option<Arc<Describe>>,
    /// Whether to remember what the test printed for the modules that it passed.
    pub keep_output: bool,
    /// Who may read a candidate that stays.
    pub readers: Readers,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Plain,
    /// So as to learn where it crashes.
    Traced,
    /// With standard output in the candidate's file for that.
    Printing,
}

pub struct Runner {
    /// The command as the user gave it.
    pub text: String,
    pub template: Template,
    pub options: RunOptions,
    written: AtomicUsize,
    started: AtomicUsize,
    default_limit: Mutex<Option<Duration>>,
}

impl Runner {
    /// `template` is given the folder in which to look for programs.
    pub fn new(
        text: String,
        template: impl FnOnce(&Path) -> Result<Template, SyntaxError>,
        options: RunOptions,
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
            started: AtomicUsize::new(0),
            default_limit: Mutex::default(),
        })
    }

    /// `words` in the form that the command takes, unless disassembly was cancelled.
    pub fn candidate<'a>(&self, words: &'a [u32]) -> Result<Option<Candidate<'a>>, OracleError> {
        let assembly = self.options.assembly.as_ref();
        let (bytes, extension) = match assembly.map(|tools| tools.disassemble_exactly(words)) {
            None => match &self.options.archive {
                Some(describe) => {
                    let words = describe(words)
                        .map_err(OracleError::NoPipeline)?
                        .to_archive();
                    (Cow::Owned(bytemuck::cast_slice(&words).to_vec()), "foz")
                }
                None => (
                    Cow::Borrowed(bytemuck::cast_slice(words)),
                    extension_for(words),
                ),
            },
            Some(Ok(text)) => (Cow::Owned(text.into_bytes()), "spvasm"),
            Some(Err(ToolError::Cancelled)) => return Ok(None),
            Some(Err(error)) => return Err(OracleError::Disassembly(error)),
        };
        Candidate::new(&self.next_path(extension)?, bytes, self.options.readers).map(Some)
    }

    fn next_path(&self, extension: &str) -> Result<PathBuf, OracleError> {
        let Some(prefix) = &self.options.temp_file_prefix else {
            return Ok(Path::new("candidate").with_extension(extension));
        };
        let number = self.written.fetch_add(1, Ordering::Relaxed) + 1;
        let mut path = prefix.clone();
        (path.as_mut_os_string()).push(format!("{number:04}.{extension}"));
        std::path::absolute(&path).map_err(|cause| OracleError::Candidate { path, cause })
    }

    /// Runs the command in `cwd`, or else in the candidate's folder.
    pub fn start(
        &self,
        candidate: &Candidate,
        slot: Slot,
        cwd: Option<&Path>,
        manner: Manner,
        cancel: &Cancel,
    ) -> Result<Finished, OracleError> {
        candidate.lay_out()?;
        self.started.fetch_add(1, Ordering::Relaxed);
        let mut command = self.template.command(candidate.path());
        if manner == Manner::Printing {
            command = redirected(&command, &candidate.stdout_file());
        }
        // A killed test cannot remove its temporary files, so they go where we will.
        command.env("TMPDIR", candidate.folder());
        command.env("SPV_REDUCE_SLOT", slot.0.to_string());
        command.current_dir(cwd.unwrap_or(candidate.folder()));
        let limits = Limits {
            time: self.time_limit(),
            memory: self.options.memory_limit,
            trace: manner == Manner::Traced,
            further_streams: self.template.further_streams(),
        };
        process::run(command, limits, cancel).map_err(|error| self.cannot_start(&error, cwd))
    }

    pub fn runs(&self) -> usize {
        self.started.load(Ordering::Relaxed)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.options.timeout.or(*locked(&self.default_limit))
    }

    /// Sets the default time limit for runs that take this long.
    pub fn expect_time(&self, time: Duration) {
        *locked(&self.default_limit) = Some(default_limit(time));
    }

    /// Lines to follow the news that a run went wrong: what it printed, and likely causes.
    pub fn evidence(&self, stdout: &str, stderr: &str) -> String {
        let mut text = String::new();
        for (name, stream) in [("output", stdout), ("error", stderr)] {
            if !stream.trim().is_empty() {
                text += &format!("\nits standard {name}:");
                text.extend(stream.trim_end().lines().flat_map(|line| ["\n  ", line]));
            }
        }
        if let Some(bytes) = self.options.memory_limit {
            text += &format!("\nnote: --memory-limit gives it {bytes} bytes of address space");
        }
        text
    }

    /// The error, if `status` says that the command never ran.
    pub fn unstarted(&self, status: Status, stderr: &str) -> Option<OracleError> {
        status.is_unstarted().then(|| OracleError::CannotStart {
            command: self.text.clone(),
            cause: format!(
                "{status} means that a program was not found or could not run{}",
                self.evidence("", stderr)
            ),
        })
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

fn redirected(command: &Command, stdout: &Path) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"file=$1; shift; exec "$@" >"$file""#, "sh"]);
    shell
        .arg(stdout)
        .arg(command.get_program())
        .args(command.get_args());
    shell
}

fn default_limit(expected: Duration) -> Duration {
    expected.saturating_mul(LIMIT_FACTOR).max(MINIMUM_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_limit_is_ten_first_runs_and_at_least_five_seconds() {
        assert_eq!(
            default_limit(Duration::from_millis(10)),
            Duration::from_secs(5)
        );
        assert_eq!(
            default_limit(Duration::from_secs(2)),
            Duration::from_secs(20)
        );
    }
}
