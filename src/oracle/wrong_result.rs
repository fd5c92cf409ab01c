//! The oracle that asks for a driver to give results that the specification rules out.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use super::others::{OtherFailure, Others};
use super::outputs::Outputs;
use super::runner::{Manner, ScriptOptions};
use super::signature::Status;
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Disagreement, Oracle, OracleError, Slot, Verdict};
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::ir::Module;
use crate::pipeline::{Inputs, Results};
use crate::process::{Cancel, Temporary};

/// Disagreements hold pictures, so fewer are remembered the larger those are.
const REMEMBERED_PIXELS: usize = 1 << 20;
const FEWEST_REMEMBERED: usize = 8;

pub struct WrongResult {
    tool: Tool,
    inputs: Inputs,
    others: Others,
    found: Outputs<Arc<Disagreement>>,
    /// Holds the inputs for the driver.
    _folder: Temporary,
}

impl WrongResult {
    /// `driver` is given a file with the inputs. Its command gets the candidate last, and prints
    /// [`Results::to_bytes`]. An exit code above 1 says that the driver never saw the candidate.
    pub fn new(
        inputs: Inputs,
        driver: impl FnOnce(&Path) -> io::Result<Vec<OsString>>,
        options: ScriptOptions,
    ) -> Result<Self, OracleError> {
        let folder = Temporary::folder().map_err(OracleError::Scratch)?;
        let file = folder.path().join("inputs.json");
        fs::write(&file, inputs.to_json()).map_err(OracleError::Scratch)?;
        let command = driver(&file).map_err(|cause| OracleError::CannotStart {
            command: "the driver".to_owned(),
            cause: cause.to_string(),
        })?;
        let pixels = inputs.size[0] as usize * inputs.size[1] as usize;
        Ok(WrongResult {
            tool: Tool::from_words(&command, options)?,
            inputs,
            others: Others::default(),
            found: Outputs::at_most((REMEMBERED_PIXELS / pixels.max(1)).max(FEWEST_REMEMBERED)),
            _folder: folder,
        })
    }

    fn interpret(&self, words: &[u32], mut cancel: &Cancel) -> Result<Execution, Stop> {
        let module = Module::from_words(words).map_err(|why| Stop::Unfit(why.to_string()))?;
        interpreter::run(
            &Analysis::new(module),
            &self.inputs,
            STEP_LIMIT,
            &mut cancel,
        )
    }

    /// The run, and its results if it has any.
    fn drive(&self, trial: &Trial) -> Result<(Run, Option<Results>), OracleError> {
        let path = trial.stdout_file();
        let mut run = self.tool.run(trial, Manner::PrintingTo(&path))?;
        // It is no text, and no part of a failure's message.
        run.stdout.clear();
        let results = match &mut run.outcome {
            Outcome::Succeeded => {
                Results::from_bytes(&fs::read(path).map_err(OracleError::Scratch)?)
            }
            Outcome::Failed(failure) => {
                failure.stdout.clear();
                None
            }
            Outcome::TimedOut | Outcome::Cancelled => None,
        };
        Ok((run, results))
    }

    fn disagrees(&self, words: &[u32], expected: Execution, actual: Results) -> bool {
        Disagreement::between(expected, actual)
            .map(|found| self.found.remember(words, Arc::new(found)))
            .is_some()
    }
}

impl Oracle for WrongResult {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let Some(trial) = self.tool.trial(candidate, slot, cancel)? else {
            return Ok(Verdict::Cancelled);
        };
        let expected = match self.interpret(candidate, cancel) {
            Ok(expected) => expected,
            Err(Stop::Interrupted) => return Ok(Verdict::Cancelled),
            Err(_) => return Ok(Verdict::Boring),
        };
        let (run, actual) = self.drive(&trial)?;
        if let Outcome::Failed(failure) = &run.outcome
            && matches!(failure.status, Status::Code(1) | Status::Signal(_))
        {
            self.others.meet(&self.tool, &trial, &run)?;
        }
        Ok(match run.outcome {
            Outcome::TimedOut => Verdict::TimedOut,
            Outcome::Cancelled => Verdict::Cancelled,
            _ if actual.is_some_and(|actual| self.disagrees(candidate, expected, actual)) => {
                Verdict::Interesting
            }
            _ => Verdict::Boring,
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let expected = match self.interpret(input, cancel) {
            Err(Stop::Interrupted) => return Ok(()),
            run => run.map_err(|why| OracleError::InputNotInteresting(why.to_string()))?,
        };
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let (run, actual) = self.drive(&trial)?;
        let Some(actual) = actual else {
            return match run.outcome {
                Outcome::Cancelled => Ok(()),
                _ => Err(self.tool.refusal(
                    "the run on the driver",
                    &run,
                    "and gave no results to compare",
                )),
            };
        };
        self.tool.runner.settle_limit(run.elapsed);
        let has_results = expected.results != Results::default();
        let why = match self.disagrees(input, expected, actual) {
            true => return Ok(()),
            false if has_results => {
                "the driver agrees with the interpreter; if the bug needs certain data, give it with --inputs"
            }
            false => "it has no storage buffer or colour output, so there is nothing to compare",
        };
        Err(OracleError::InputNotInteresting(why.to_owned()))
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        Some(self.found.latest(words)?.describe(usize::MAX) + "\n")
    }

    fn disagreement(&self, words: &[u32]) -> Option<Arc<Disagreement>> {
        self.found.latest(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        self.tool.runner.options.timeout
    }

    fn signature(&self) -> Option<String> {
        Some("the driver's results differ from the interpreter's".to_owned())
    }

    fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.others.note())
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        self.others.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::khronos::Tools;

    fn shader(terminator: &str) -> Vec<u32> {
        let words = Tools::in_process().assemble(&format!(
            r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %main = OpFunction %void None %signature
            %entry = OpLabel
            {terminator}
            OpFunctionEnd"#
        ));
        words.unwrap()
    }

    fn with_driver(script: &str) -> WrongResult {
        let driver = |_: &Path| Ok(["sh", "-c", script].map(OsString::from).into());
        WrongResult::new(Inputs::default(), driver, ScriptOptions::default()).unwrap()
    }

    #[test]
    fn a_cancelled_run_of_the_interpreter_is_no_verdict() {
        let (words, cancel) = (shader("OpUnreachable"), Cancel::default());
        let mut oracle = with_driver("true");
        assert!(oracle.calibrate(&words, Slot(0), &cancel).is_err());
        cancel.cancel();
        oracle.calibrate(&words, Slot(0), &cancel).unwrap();
        assert_eq!(
            oracle.test(&words, Slot(0), &cancel).unwrap(),
            Verdict::Cancelled
        );
    }

    #[test]
    fn only_the_drivers_own_failures_on_defined_modules_are_kept() {
        for (terminator, script, kept) in [
            ("OpReturn", "echo error: lost >&2; exit 1", 1),
            ("OpReturn", "echo unsupported >&2; exit 6", 0),
            ("OpReturn", "echo garbled", 0),
            ("OpUnreachable", "echo error: lost >&2; exit 1", 0),
        ] {
            let oracle = with_driver(script);
            let verdict = oracle.test(&shader(terminator), Slot(0), &Cancel::default());
            assert_eq!(verdict.unwrap(), Verdict::Boring);
            assert_eq!(
                oracle.take_other_failures().len(),
                kept,
                "{terminator}, {script}"
            );
        }
    }
}
