//! The oracle that asks for a command to be still running after a given time.

use std::slice;
use std::time::Duration;

use super::runner::{Manner, RunOptions};
use super::tool::{Outcome, Tool};
use super::{Oracle, OracleError, Screening, Slot};
use crate::process::Cancel;

pub struct Hang {
    tool: Tool,
    signature: String,
}

impl Hang {
    /// `after` replaces the options' time limit.
    pub fn new(text: &str, after: Duration, mut options: RunOptions) -> Result<Self, OracleError> {
        options.timeout = Some(after);
        Ok(Hang {
            tool: Tool::new(text, options)?,
            signature: format!("still running after {} s", after.as_secs_f64()),
        })
    }
}

impl Oracle for Hang {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        (self.tool).screen((words, slot, cancel), Manner::Plain, |trial, run| {
            self.tool.meet(trial, &run)?;
            Ok(match run.outcome {
                Outcome::TimedOut => {
                    self.tool.keep(words, || run.output());
                    Screening::Fails(None)
                }
                Outcome::Succeeded => Screening::Passes("the command succeeds"),
                _ => Screening::Passes("the command fails, but does not hang"),
            })
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        if let Outcome::Succeeded | Outcome::Failed(_) = run.outcome {
            let wanted = format!("but it must be {}", self.signature);
            return Err(self.tool.refusal("the command", &run, &wanted));
        }
        self.tool.keep(input, || run.output());
        Ok(())
    }

    fn tools(&self) -> &[Tool] {
        slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        Some(self.signature.clone())
    }
}
