//! The oracle that runs the user's test, for which exit status 0 means interesting.

use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use super::command::Template;
use super::{Oracle, OracleError, Slot, Verdict};
use crate::process::{self, Cancel, Ending, Finished};

/// The default time limit is this many times the first run, and no less than the minimum.
const LIMIT_FACTOR: u32 = 10;
const MINIMUM_LIMIT: Duration = Duration::from_secs(5);

pub struct Script {
    text: String,
    template: Template,
    cwd: Option<PathBuf>,
    limit: Option<Duration>,
}

impl Script {
    /// Without `cwd`, each test runs in a private folder. Without `limit`, calibration sets one.
    pub fn new(
        text: &str,
        cwd: Option<PathBuf>,
        limit: Option<Duration>,
    ) -> Result<Self, OracleError> {
        let folder = std::env::current_dir().map_err(|error| OracleError::CannotStart {
            command: text.to_owned(),
            cause: format!("the current folder is unusable: {error}"),
        })?;
        Ok(Script {
            text: text.to_owned(),
            template: Template::parse(text, &folder)?,
            cwd,
            limit,
        })
    }

    pub fn limit(&self) -> Option<Duration> {
        self.limit
    }

    fn run(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Finished, OracleError> {
        let folder = tempfile::tempdir().map_err(OracleError::Scratch)?;
        let path = folder.path().join("candidate.spv");
        std::fs::write(&path, bytemuck::cast_slice(words)).map_err(OracleError::Scratch)?;
        let mut command = self.template.command(&path);
        // A killed test cannot remove its temporary files, so they go where we will.
        command.env("TMPDIR", folder.path());
        command.env("SPV_REDUCE_SLOT", slot.0.to_string());
        command.current_dir(self.cwd.as_deref().unwrap_or(folder.path()));
        process::run(command, self.limit, cancel).map_err(|error| self.cannot_start(&error))
    }

    fn cannot_start(&self, error: &io::Error) -> OracleError {
        let program = self.template.program();
        let hint = match error.kind() {
            ErrorKind::NotFound if !program.is_file() => "",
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

    fn explain(&self, finished: &Finished) -> String {
        let mut text = format!("the test {}", finished.ending);
        text += &match (finished.ending, self.limit) {
            (Ending::TimedOut, Some(limit)) => format!(" after {} s", limit.as_secs_f64()),
            _ => ", and only status 0 means interesting".to_owned(),
        };
        for (name, stream) in [("output", &finished.stdout), ("error", &finished.stderr)] {
            let stream = stream.to_string();
            if !stream.trim().is_empty() {
                text += &format!("\nits standard {name}:");
                text.extend(stream.trim_end().lines().flat_map(|line| ["\n  ", line]));
            }
        }
        if let (None, Some(file)) = (&self.cwd, self.template.relative_files.first()) {
            text += &format!(
                "\nnote: the test runs in a private folder; if it reads {file:?}, \
                 give an absolute path or use --cwd"
            );
        }
        text
    }
}

impl Oracle for Script {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        if cancel.is_cancelled() {
            return Ok(Verdict::Cancelled);
        }
        Ok(verdict(self.run(candidate, slot, cancel)?.ending))
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let finished = self.run(input, slot, cancel)?;
        if matches!(
            verdict(finished.ending),
            Verdict::Boring | Verdict::TimedOut
        ) {
            return Err(OracleError::InputNotInteresting(self.explain(&finished)));
        }
        self.limit.get_or_insert(default_limit(finished.elapsed));
        Ok(())
    }
}

fn verdict(ending: Ending) -> Verdict {
    match ending {
        Ending::Exited(status) if status.success() => Verdict::Interesting,
        Ending::Exited(_) => Verdict::Boring,
        Ending::TimedOut => Verdict::TimedOut,
        Ending::Cancelled => Verdict::Cancelled,
    }
}

fn default_limit(first_run: Duration) -> Duration {
    (first_run * LIMIT_FACTOR).max(MINIMUM_LIMIT)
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
