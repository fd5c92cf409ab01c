//! The oracle that asks for a driver to give results that the specification rules out.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::outputs::Outputs;
use super::runner::{Manner, RunOptions};
use super::signature::Status;
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Disagreement, MAY_BE_REGROUPED, Oracle, OracleError, Screening, Slot, Verdict};
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::ir::Module;
use crate::pipeline::{Inputs, Results, as_written};
use crate::process::{Cancel, Temporary};

/// Disagreements hold pictures, so fewer are remembered the larger those are.
const REMEMBERED_PIXELS: usize = 1 << 20;
const FEWEST_REMEMBERED: usize = 8;

pub struct WrongResult {
    tool: Tool,
    inputs: Inputs,
    found: Outputs<Arc<Disagreement>>,
    /// The input is wrong only while the driver may regroup floats, so candidates may be too.
    may_be_regrouped: bool,
    /// Holds the inputs for the driver.
    _folder: Temporary,
}

impl WrongResult {
    /// `driver` is given a file with the inputs. Its command gets the candidate last, and prints
    /// [`Results::to_bytes`]. An exit code above 1 says that the driver never saw the candidate.
    pub fn new(
        inputs: Inputs,
        driver: impl FnOnce(&Path) -> Vec<OsString>,
        options: RunOptions,
    ) -> Result<Self, OracleError> {
        let folder = Temporary::folder().map_err(OracleError::Scratch)?;
        let file = folder.path().join("inputs.json");
        fs::write(&file, inputs.to_json()).map_err(OracleError::Scratch)?;
        let pixels = inputs.size[0] as usize * inputs.size[1] as usize;
        Ok(WrongResult {
            tool: Tool::from_words(&driver(&file), options)?,
            inputs,
            found: Outputs::at_most((REMEMBERED_PIXELS / pixels.max(1)).max(FEWEST_REMEMBERED)),
            may_be_regrouped: false,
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
        let path = trial.candidate.stdout_file();
        let mut run = self.tool.run(trial, Manner::Printing)?;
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

    /// Whether the driver is still wrong when it may not regroup floats, which no tolerance covers.
    fn test_as_written(&self, first: Trial, expected: &Execution) -> Result<Verdict, OracleError> {
        let (slot, cancel) = (first.slot, first.cancel);
        let Some(words) = as_written(first.words) else {
            return Ok(Verdict::Interesting);
        };
        drop(first);
        let Some(trial) = self.tool.trial(&words, slot, cancel)? else {
            return Ok(Verdict::Cancelled);
        };
        let (run, actual) = self.drive(&trial)?;
        Ok(verdict(&run, expected, actual.as_ref()))
    }

    fn remember(&self, words: &[u32], expected: Execution, actual: Results) {
        if let Some(found) = Disagreement::between(expected, actual) {
            self.found.remember(words, Arc::new(found));
        }
    }
}

fn verdict(run: &Run, expected: &Execution, actual: Option<&Results>) -> Verdict {
    match run.outcome {
        Outcome::TimedOut => Verdict::TimedOut,
        Outcome::Cancelled => Verdict::Cancelled,
        _ if actual.is_some_and(|actual| !expected.mismatches(actual).is_empty()) => {
            Verdict::Interesting
        }
        _ => Verdict::Boring,
    }
}

impl Oracle for WrongResult {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let Some(trial) = self.tool.trial(words, slot, cancel)? else {
            return Ok(Screening::Cancelled);
        };
        let expected = match self.interpret(words, cancel) {
            Ok(expected) => expected,
            Err(Stop::Interrupted) => return Ok(Screening::Cancelled),
            Err(why) => return Ok(Screening::Untested(why.to_string())),
        };
        let (run, actual) = self.drive(&trial)?;
        match &run.outcome {
            Outcome::Failed(failure)
                if matches!(failure.status, Status::Code(1) | Status::Signal(_)) =>
            {
                self.tool.meet(&trial, &run)?
            }
            Outcome::Failed(_) | Outcome::Succeeded if actual.is_none() => {
                return Ok(run.untested());
            }
            _ => {}
        }
        let verdict = match verdict(&run, &expected, actual.as_ref()) {
            Verdict::Interesting if !self.may_be_regrouped => {
                self.test_as_written(trial, &expected)?
            }
            verdict => verdict,
        };
        if let (Verdict::Interesting, Some(actual)) = (verdict, actual) {
            self.remember(words, expected, actual);
        }
        Ok(verdict.into())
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
        if expected.mismatches(&actual).is_empty() {
            let why = match expected.results != Results::default() {
                true => {
                    "the driver agrees with the interpreter; if the bug needs certain data, give it with --inputs"
                }
                false => {
                    "it has no storage buffer or colour output, so there is nothing to compare"
                }
            };
            return Err(OracleError::InputNotInteresting(why.to_owned()));
        }
        self.may_be_regrouped = self.test_as_written(trial, &expected)? != Verdict::Interesting;
        self.tool.runner.settle_limit(run.elapsed);
        self.remember(input, expected, actual);
        Ok(())
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        Some(self.found.latest(words)?.describe(usize::MAX) + "\n")
    }

    fn disagreement(&self, words: &[u32]) -> Option<Arc<Disagreement>> {
        self.found.latest(words)
    }

    fn tools(&self) -> &[Tool] {
        std::slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        Some("the driver's results differ from the interpreter's".to_owned())
    }

    fn doubt(&self) -> Option<String> {
        self.may_be_regrouped.then(|| MAY_BE_REGROUPED.to_owned())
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
        let driver = |_: &Path| ["sh", "-c", script].map(OsString::from).into();
        WrongResult::new(Inputs::default(), driver, RunOptions::default()).unwrap()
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
    fn a_candidate_must_stay_wrong_as_written_if_the_input_does() {
        let words = Tools::in_process().assemble(
            r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %colour
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %colour Location 0
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %float = OpTypeFloat 32
            %pointer = OpTypePointer Output %float
            %colour = OpVariable %pointer Output
            %one = OpConstant %float 1
            %main = OpFunction %void None %signature
            %entry = OpLabel
            %sum = OpFAdd %float %one %one
            OpStore %colour %sum
            OpReturn
            OpFunctionEnd"#,
        );
        let (words, cancel) = (words.unwrap(), Cancel::default());
        let folder = Temporary::folder().unwrap();
        let [free, marked] = ["free", "marked"].map(|name| folder.path().join(name));
        // The marked copy is the longer one.
        let mut oracle = with_driver(&format!(
            r#"if [ $(wc -c <"$0") -gt {} ]; then cat {marked:?}; else cat {free:?}; fi"#,
            4 * words.len()
        ));
        let right = oracle.interpret(&words, &cancel).unwrap().results;
        let (right, wrong) = (right.to_bytes(), Results::default().to_bytes());
        fs::write(&free, &wrong).unwrap();
        for (for_input, for_candidate, expected) in [
            (&wrong, &wrong, Verdict::Interesting),
            (&wrong, &right, Verdict::Boring),
            (&right, &right, Verdict::Interesting),
        ] {
            fs::write(&marked, for_input).unwrap();
            oracle.calibrate(&words, Slot(0), &cancel).unwrap();
            assert_eq!(oracle.warnings().len(), usize::from(*for_input == right));
            fs::write(&marked, for_candidate).unwrap();
            assert_eq!(oracle.test(&words, Slot(0), &cancel).unwrap(), expected);
        }
    }

    #[test]
    fn a_module_that_the_driver_never_ran_has_not_passed() {
        let oracle = with_driver("echo unsupported >&2; exit 6");
        let screening = oracle.screen(&shader("OpReturn"), Slot(0), &Cancel::default());
        assert!(matches!(screening, Ok(Screening::Untested(why)) if why == "unsupported"));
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
