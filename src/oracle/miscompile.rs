//! The oracle that asks for a tool to translate a module into one that means something else.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use super::reference::{Reference, agreement, analyse, interpret};
use super::runner::{Manner, RunOptions};
use super::tool::{Outcome, Run, Tool, Trial};
use super::translation::compare_translation;
use super::{Disagreement, MAY_BE_REGROUPED, Oracle, OracleError, Screening, Slot};
use crate::formats;
use crate::interpreter::{STEP_LIMIT, Stop};
use crate::khronos::{Rules, ToolError, Tools};
use crate::pipeline::{Inputs, as_written};
use crate::process::Cancel;

pub struct Miscompile {
    tool: Tool,
    tools: Arc<Tools>,
    reference: Reference,
    /// Of the input's disagreement, once that is known.
    kind: Option<String>,
}

/// What became of one module.
enum Translated {
    Wrongly(Disagreement),
    /// With what to tell of it.
    Rightly(String),
    /// The command failed or did not end.
    Not(Box<Run>),
    /// The module or its translation is beyond a comparison, for this reason.
    Unknown(String),
    Cancelled,
}

impl Miscompile {
    pub fn new(
        command: &str,
        inputs: Inputs,
        tools: Arc<Tools>,
        options: RunOptions,
    ) -> Result<Self, OracleError> {
        Ok(Self {
            tool: Tool::new(command, options)?,
            tools,
            reference: Reference::new(inputs),
            kind: None,
        })
    }

    /// Also gives the time that the command took.
    fn translate(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<(Translated, Duration), OracleError> {
        let untimed = |translated| Ok((translated, Duration::ZERO));
        let inputs = self.reference.inputs();
        let run_it = |module| Ok((interpret(&module, &inputs, cancel)?, module));
        let (expected, module) = match analyse(words).and_then(run_it) {
            Ok(both) => both,
            Err(Stop::Interrupted) => return untimed(Translated::Cancelled),
            Err(why) => return untimed(Translated::Unknown(why.to_string())),
        };
        let Some(trial) = self.tool.trial(words, slot, cancel)? else {
            return untimed(Translated::Cancelled);
        };
        let run = self.tool.run(&trial, Manner::Printing)?;
        match &run.outcome {
            Outcome::Succeeded => {}
            Outcome::Cancelled => return untimed(Translated::Cancelled),
            Outcome::TimedOut => return untimed(Translated::Not(run.into())),
            Outcome::Failed(_) => {
                self.tool.meet(&trial, &run)?;
                return untimed(Translated::Not(run.into()));
            }
        }
        let translation = match self.read(&trial)? {
            Ok(translation) => translation,
            Err(why) => return untimed(Translated::Unknown(why)),
        };
        let rightly = Translated::Rightly(agreement("the translation", &expected));
        let translated = match compare_translation(
            (&module, expected),
            &translation,
            &inputs,
            STEP_LIMIT,
            cancel,
        ) {
            Ok(Some(found)) => self
                .complaint(words, &translation)
                .map_or(Translated::Wrongly(found), Translated::Unknown),
            Ok(None) => rightly,
            Err(Stop::Interrupted) => Translated::Cancelled,
            Err(why) => {
                Translated::Unknown(format!("cannot tell what the translation gives: {why}"))
            }
        };
        if let Translated::Wrongly(_) = translated {
            self.tool.keep(words, || run.stderr);
        }
        Ok((
            if cancel.is_cancelled() {
                Translated::Cancelled
            } else {
                translated
            },
            run.elapsed,
        ))
    }

    fn read(&self, trial: &Trial) -> Result<Result<Vec<u32>, String>, OracleError> {
        let printed = fs::read(trial.candidate.stdout_file()).map_err(OracleError::Scratch)?;
        Ok(match formats::decode(&printed, &self.tools) {
            _ if printed.is_empty() => Err(
                "the command prints nothing, and must print the translation, as with `-o -`"
                    .to_owned(),
            ),
            decoded => decoded
                .map_err(|why| format!("what the command prints is not a SPIR-V module: {why}")),
        })
    }

    /// A translation that is not valid means nothing, and shows another bug.
    fn complaint(&self, words: &[u32], translation: &[u32]) -> Option<String> {
        let validate = |words| self.tools.validate(words, &Rules::universal().loosest());
        match validate(translation) {
            Err(ToolError::Rejected(why)) if validate(words).is_ok() => Some(format!(
                "the translation is not valid, which --crash can reduce with a validator at the end of the command: {why}"
            )),
            _ => None,
        }
    }

    /// The same, but it is not wrong if it is right where the tool may not regroup floats.
    fn translate_twice(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<(Translated, Duration), OracleError> {
        let (first, elapsed) = self.translate(words, slot, cancel)?;
        let is_wanted = matches!(&first, Translated::Wrongly(found) if self.wants(found));
        let Some(marked) = as_written(words).filter(|_| is_wanted) else {
            return Ok((first, elapsed));
        };
        let both = match self.translate(&marked, slot, cancel)?.0 {
            Translated::Wrongly(_) => first,
            Translated::Rightly(_) => Translated::Rightly(MAY_BE_REGROUPED.to_owned()),
            other => other,
        };
        Ok((both, elapsed))
    }

    fn wants(&self, found: &Disagreement) -> bool {
        self.kind.as_ref().is_none_or(|kind| *kind == found.kind())
    }
}

impl Oracle for Miscompile {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        Ok(match self.translate_twice(words, slot, cancel)?.0 {
            Translated::Wrongly(found) if self.wants(&found) => {
                self.reference.found.remember(words, Arc::new(found));
                Screening::Fails(None)
            }
            Translated::Wrongly(_) => {
                Screening::FailsOtherwise("its translation is wrong in another way")
            }
            Translated::Rightly(_) => Screening::Passes("its translation agrees with it"),
            Translated::Not(run) => match (self.tool.unstarted(&run), &run.outcome) {
                (Some(error), _) => Screening::Unstarted(error),
                (None, Outcome::TimedOut) => Screening::TimedOut,
                (None, _) => Screening::Untested("the command fails on it".to_owned()),
            },
            Translated::Unknown(why) => Screening::Untested(why),
            Translated::Cancelled => Screening::Cancelled,
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        match self.translate_twice(input, slot, cancel)? {
            (Translated::Wrongly(found), elapsed) => {
                self.tool.runner.expect_time(elapsed);
                self.kind = Some(found.kind());
                self.reference.found.remember(input, Arc::new(found));
                Ok(())
            }
            (Translated::Rightly(why) | Translated::Unknown(why), _) => {
                Err(OracleError::InputNotInteresting(why))
            }
            (Translated::Not(run), _) => Err((self.tool.unstarted(&run)).unwrap_or_else(|| {
                self.tool
                    .refusal("the command", &run, "and gave no translation")
            })),
            (Translated::Cancelled, _) => Ok(()),
        }
    }

    fn use_inputs(&self, inputs: &Inputs) -> Result<(), OracleError> {
        self.reference.use_inputs(inputs);
        Ok(())
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.reference.description(words)
    }

    fn disagreement(&self, words: &[u32]) -> Option<Arc<Disagreement>> {
        self.reference.found.latest(words)
    }

    fn tool_mut(&mut self) -> Option<&mut Tool> {
        Some(&mut self.tool)
    }

    fn tools(&self) -> &[Tool] {
        std::slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        Some(format!("the translation {}", self.kind.as_ref()?))
    }
}
