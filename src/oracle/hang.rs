//! The oracle that asks for a command to be still running after a given time.

use std::time::Duration;

use super::others::{OtherFailure, Others};
use super::outputs::Outputs;
use super::runner::{Manner, ScriptOptions, unless_unprintable};
use super::tool::{Outcome, Run, Tool};
use super::{Oracle, OracleError, Screening, Slot, Verdict};
use crate::process::Cancel;

pub struct Hang {
    tool: Tool,
    after: Duration,
    others: Others,
    outputs: Outputs,
}

impl Hang {
    /// `after` replaces the options' time limit.
    pub fn new(text: &str, after: Duration, options: ScriptOptions) -> Result<Self, OracleError> {
        let options = ScriptOptions {
            timeout: Some(after),
            ..options
        };
        Ok(Hang {
            tool: Tool::new(text, options)?,
            after,
            others: Others::default(),
            outputs: Outputs::default(),
        })
    }

    fn judge(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let Some(trial) = self.tool.trial(words, slot, cancel)? else {
            return Ok(Verdict::Cancelled);
        };
        let run = self.tool.run(&trial, Manner::Plain)?;
        self.others.meet(&self.tool, &trial, &run)?;
        Ok(self.verdict(words, &run))
    }

    fn verdict(&self, words: &[u32], run: &Run) -> Verdict {
        match run.outcome {
            Outcome::Succeeded | Outcome::Failed(_) => Verdict::Boring,
            Outcome::Cancelled => Verdict::Cancelled,
            Outcome::TimedOut => {
                if self.tool.runner.options.keep_output {
                    self.outputs.remember(words, run.output());
                }
                Verdict::Interesting
            }
        }
    }

    fn symptom(&self) -> String {
        format!("still running after {} s", self.after.as_secs_f64())
    }
}

impl Oracle for Hang {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        unless_unprintable(self.judge(candidate, slot, cancel))
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        if self.verdict(input, &run) == Verdict::Boring {
            let wanted = format!("but it must be {}", self.symptom());
            return Err(self.tool.refusal("the command", &run, &wanted));
        }
        Ok(())
    }

    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        self.tool.screen(words, slot, cancel, |trial, run| {
            Ok(match &run.outcome {
                Outcome::TimedOut => Screening::Fails(None),
                Outcome::Succeeded => Screening::Passes("the command succeeds"),
                Outcome::Failed(failure) => {
                    self.others.add(trial.signature(failure), words);
                    Screening::Passes("the command fails, but does not hang")
                }
                Outcome::Cancelled => Screening::Cancelled,
            })
        })
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.outputs.latest(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        Some(self.after)
    }

    fn signature(&self) -> Option<String> {
        Some(self.symptom())
    }

    fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.others.note())
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        self.others.take()
    }
}
