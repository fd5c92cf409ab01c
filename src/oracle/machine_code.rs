//! The oracle that asks for a statistic or a pattern in what the driver has compiled.

use std::slice;

use super::runner::Manner;
use super::tool::{Outcome, Tool};
use super::{Oracle, OracleError, Screening, Slot};
use crate::probe::{Answer, WantedCode};
use crate::process::Cancel;

pub struct MachineCode {
    tool: Tool,
    signature: String,
}

impl MachineCode {
    /// The tool is the [probe's](crate::probe::Probe::match_command).
    pub fn new(tool: Tool, wanted: &WantedCode) -> Self {
        let signature = format!("the compiled code has {}", wanted.to_arguments().join(" "));
        MachineCode { tool, signature }
    }
}

impl Oracle for MachineCode {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        (self.tool).screen((words, slot, cancel), Manner::Plain, |trial, run| {
            self.tool.meet(trial, &run)?;
            Ok(match (&run.outcome, &run.answer) {
                (Outcome::Succeeded, Some(Answer::AsWanted)) => {
                    self.tool.keep(words, || run.output());
                    Screening::Fails(None)
                }
                (Outcome::Succeeded, Some(Answer::Built(_))) => {
                    Screening::Passes("the code is not as wanted")
                }
                (Outcome::Succeeded, _) => run.untested(),
                (Outcome::TimedOut, _) => Screening::TimedOut,
                _ => Screening::FailsOtherwise("the driver fails"),
            })
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        match (&run.outcome, &run.answer) {
            (Outcome::Succeeded, Some(Answer::AsWanted)) => {
                self.tool.runner.expect_time(run.elapsed)
            }
            (Outcome::Succeeded, Some(answer)) => {
                return Err(OracleError::InputNotInteresting(format!(
                    "the probe says: {answer}"
                )));
            }
            (Outcome::Cancelled, _) => {}
            _ => return Err(self.tool.refusal("the driver", &run, "but it must compile")),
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
