//! The oracle that runs the user's test, for which exit status 0 means interesting.

use std::ffi::OsString;
use std::slice;
use std::sync::OnceLock;

use super::runner::{Manner, RunOptions, Runner};
use super::shell::Template;
use super::signature::{self, Noise};
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Oracle, OracleError, Screening, Slot, Verdict};
use crate::process::Cancel;

#[derive(Clone)]
pub enum CommandLine {
    /// A program's path, or else a line for the shell.
    Text(String),
    /// A program and its arguments, which no shell sees. The candidate comes last.
    Words(Vec<OsString>),
}

pub struct Script {
    tool: Tool,
    /// What it printed for the first module that it did not find interesting, if output is kept.
    noise: OnceLock<Noise>,
}

impl Script {
    pub fn new(command: &CommandLine, options: RunOptions) -> Result<Self, OracleError> {
        let tool = match command {
            CommandLine::Text(text) => {
                Runner::new(text.clone(), |here| Template::parse(text, here), options)?.into()
            }
            CommandLine::Words(words) => Tool::from_words(words, options)?,
        };
        let noise = OnceLock::new();
        Ok(Script { tool, noise })
    }

    /// There is no run once cancelled.
    pub fn run(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Option<(Verdict, Run)>, OracleError> {
        let trial = self.tool.trial(words, slot, cancel)?;
        let run = trial
            .map(|it| self.tool.run(&it, Manner::Plain))
            .transpose()?;
        let run = run.map(|run| (self.verdict(words, &run), run));
        Ok(run.filter(|(verdict, _)| *verdict != Verdict::Cancelled))
    }

    fn verdict(&self, words: &[u32], run: &Run) -> Verdict {
        match run.outcome {
            Outcome::Succeeded => {
                self.tool.keep(words, || run.output());
                Verdict::Interesting
            }
            Outcome::Failed(_) => {
                if self.tool.runner.options.keep_output {
                    self.noise.get_or_init(|| Noise::new(&run.output(), &[]));
                }
                Verdict::Boring
            }
            Outcome::TimedOut => Verdict::TimedOut,
            Outcome::Cancelled => Verdict::Cancelled,
        }
    }
}

impl Oracle for Script {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let read = |_: &Trial, run| Ok(self.verdict(words, &run).into());
        self.tool.screen((words, slot, cancel), Manner::Plain, read)
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.run(&trial, Manner::Plain)?;
        self.tool.refuse_missed_files(&trial, &run)?;
        let why = match (self.verdict(input, &run), self.tool.time_limit()) {
            (Verdict::Interesting | Verdict::Cancelled, _) => {
                self.tool.runner.expect_time(run.elapsed);
                return Ok(());
            }
            (Verdict::TimedOut, Some(limit)) => format!(" after {} s", limit.as_secs_f64()),
            _ => ", and only status 0 means interesting".to_owned(),
        };
        let evidence = self.tool.runner.evidence(&run.stdout, &run.stderr);
        let refusal = format!("the test {}{why}{evidence}", run.ending);
        Err(OracleError::InputNotInteresting(refusal))
    }

    fn failure_in(&self, printed: &str) -> Option<String> {
        signature::failure_in(printed, self.noise.get())
    }

    fn tools(&self) -> &[Tool] {
        slice::from_ref(&self.tool)
    }
}
