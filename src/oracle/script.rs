//! The oracle that runs the user's test, for which exit status 0 means interesting.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use super::command::Template;
use super::outputs::Outputs;
use super::runner::{Runner, ScriptOptions, passes_if_unprintable, unless_unprintable};
use super::signature::Status;
use super::{Oracle, OracleError, Screening, Slot, Verdict};
use crate::process::{Cancel, Ending, Finished};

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
        Runner::from_words(argv, options).map(Self::with)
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
        let (stdout, stderr) = (finished.stdout.to_string(), finished.stderr.to_string());
        text + &self.runner.evidence(&stdout, &stderr)
    }
}

impl Oracle for Script {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        if cancel.is_cancelled() {
            return Ok(Verdict::Cancelled);
        }
        let finished = self.run(candidate, slot, cancel);
        unless_unprintable(finished.map(|finished| verdict(finished.ending)))
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let finished = self.run(input, slot, cancel)?;
        if matches!(
            verdict(finished.ending),
            Verdict::Boring | Verdict::TimedOut
        ) {
            return Err(OracleError::InputNotInteresting(self.explain(&finished)));
        }
        self.runner.settle_limit(finished.elapsed);
        Ok(())
    }

    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let finished = match self.run(words, slot, cancel) {
            Ok(finished) => finished,
            Err(error) => return passes_if_unprintable(error),
        };
        let unstarted = match finished.ending {
            Ending::Exited(status) => {
                (self.runner).unstarted(Status::of(status), &finished.stderr.to_string())
            }
            _ => None,
        };
        Ok(unstarted.map_or(verdict(finished.ending).into(), Screening::Unstarted))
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
