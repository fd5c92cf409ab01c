//! The oracle that runs the user's test, for which exit status 0 means interesting.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::command::Template;
use super::outputs::Outputs;
use super::runner::{Runner, ScriptOptions};
use super::{Oracle, OracleError, Slot, Verdict};
use crate::khronos::ToolError;
use crate::process::{Cancel, Ending, Finished};

/// The default time limit is this many times the first run, and no less than the minimum.
const LIMIT_FACTOR: u32 = 10;
const MINIMUM_LIMIT: Duration = Duration::from_secs(5);

pub struct Script {
    runner: Runner,
    outputs: Outputs,
}

impl Script {
    /// `text` is a program's path, or else a command line.
    pub fn new(text: &str, options: ScriptOptions) -> Result<Self, OracleError> {
        let template = |folder: &Path| Template::parse(text, folder);
        Runner::new(text.to_owned(), template, options).map(Self::with)
    }

    /// `argv` is a program and its arguments, which no shell sees. The candidate comes last.
    pub fn from_words(argv: &[OsString], options: ScriptOptions) -> Result<Self, OracleError> {
        let text = argv.join(" ".as_ref()).to_string_lossy().into_owned();
        Runner::new(text, |folder| Template::from_words(argv, folder), options).map(Self::with)
    }

    fn with(runner: Runner) -> Self {
        Script {
            runner,
            outputs: Outputs::default(),
        }
    }

    pub fn limit(&self) -> Option<Duration> {
        self.runner.options.timeout
    }

    /// Runs the test once, in `cwd` or else in a private folder, whatever the options' folder.
    pub fn observe(
        &self,
        words: &[u32],
        cwd: Option<&Path>,
        cancel: &Cancel,
    ) -> Result<Finished, OracleError> {
        self.runner.run(words, Slot(0), cwd, cancel)
    }

    fn run(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Finished, OracleError> {
        let options = &self.runner.options;
        let finished = self
            .runner
            .run(words, slot, options.cwd.as_deref(), cancel)?;
        if options.keep_output && verdict(finished.ending) == Verdict::Interesting {
            let output = format!("{}{}", finished.stdout, finished.stderr);
            self.outputs.remember(words, output);
        }
        Ok(finished)
    }

    fn explain(&self, finished: &Finished) -> String {
        let mut text = format!("the test {}", finished.ending);
        text += &match (finished.ending, self.limit()) {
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
        let Runner {
            template, options, ..
        } = &self.runner;
        if let Some(bytes) = options.memory_limit {
            text += &format!("\nnote: --memory-limit gives it {bytes} bytes of address space");
        }
        if let (None, Some(file)) = (&options.cwd, template.relative_files.first()) {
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
        match self.run(candidate, slot, cancel) {
            Ok(finished) => Ok(verdict(finished.ending)),
            // Without validation, a candidate may have no assembly text.
            Err(OracleError::Disassembly(
                ToolError::Rejected(_) | ToolError::Crashed(_) | ToolError::TimedOut,
            )) => Ok(Verdict::Boring),
            Err(error) => Err(error),
        }
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let finished = self.run(input, slot, cancel)?;
        if matches!(
            verdict(finished.ending),
            Verdict::Boring | Verdict::TimedOut
        ) {
            return Err(OracleError::InputNotInteresting(self.explain(&finished)));
        }
        let limit = &mut self.runner.options.timeout;
        limit.get_or_insert(default_limit(finished.elapsed));
        Ok(())
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.outputs.latest(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        self.limit()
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
