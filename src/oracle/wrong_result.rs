//! The oracle that asks for a driver to give results that the specification rules out.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::reference::{Reference, agreement, analyse, interpret};
use super::runner::{Manner, RunOptions};
use super::signature::Status;
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Disagreement, MAY_BE_REGROUPED, Oracle, OracleError, Screening, Slot, Verdict};
use crate::interpreter::{Execution, Stop};
use crate::pipeline::{Inputs, Results, Subgroups, as_written};
use crate::probe::{Answer, ProbeError, divided_workgroup};
use crate::process::{Cancel, Temporary, locked};

const INPUTS: &str = "inputs.json";

/// Asks the device how it divides a workgroup into subgroups, which may be of a given size.
pub type AskSubgroups =
    dyn Fn([u32; 3], Option<u32>, &Cancel) -> Result<Result<Subgroups, Answer>, ProbeError> + Sync;

pub struct WrongResult {
    tool: Tool,
    reference: Reference,
    ask_subgroups: Box<AskSubgroups>,
    subgroups: Mutex<FxHashMap<[u32; 3], Subgroups>>,
    /// Holds the inputs for the driver.
    folder: Temporary,
}

impl WrongResult {
    /// `driver` is given a file with the inputs. Its command gets the candidate last, and prints
    /// [`Results::to_bytes`]. An exit code above 1 says that the driver never saw the candidate.
    pub fn new(
        inputs: Inputs,
        driver: impl FnOnce(&Path) -> Vec<OsString>,
        ask_subgroups: Box<AskSubgroups>,
        options: RunOptions,
    ) -> Result<Self, OracleError> {
        let folder = Temporary::folder().map_err(OracleError::Scratch)?;
        let file = folder.path().join(INPUTS);
        fs::write(&file, inputs.to_json()).map_err(OracleError::Scratch)?;
        let known = inputs
            .subgroups
            .iter()
            .map(|it| (it.workgroup_size, it.clone()));
        Ok(WrongResult {
            tool: Tool::from_words(&driver(&file), options)?,
            subgroups: Mutex::new(known.collect()),
            reference: Reference::new(inputs),
            ask_subgroups,
            folder,
        })
    }

    /// With subgroups as the device has them for this module.
    fn interpret(&self, words: &[u32], cancel: &Cancel) -> Result<Execution, Stop> {
        let (module, inputs) = (analyse(words)?, self.reference.inputs());
        let Some(workgroup) = divided_workgroup(&module, &inputs) else {
            return interpret(&module, &inputs, cancel);
        };
        let known = locked(&self.subgroups).get(&workgroup).cloned();
        let ask = || match (self.ask_subgroups)(workgroup, inputs.subgroup_size, cancel) {
            Ok(answer) => answer.map_err(|answer| Stop::Unfit(answer.to_string())),
            Err(_) if cancel.is_cancelled() => Err(Stop::Interrupted),
            Err(error) => Err(Stop::Unfit(error.to_string())),
        };
        let found = known.map_or_else(ask, Ok)?;
        locked(&self.subgroups).insert(workgroup, found.clone());
        interpret(&module, &inputs.with_subgroups(found), cancel)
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

    fn remember(&self, words: &[u32], run: &Run, expected: Execution, actual: Results) {
        // The last line is the probe's own.
        let printed = run.stderr.strip_suffix(&format!("{}\n", Answer::Ran));
        (self.tool).keep(words, || printed.unwrap_or(&run.stderr).to_owned());
        if let Some(found) = Disagreement::between(expected, actual) {
            self.reference.found.remember(words, Arc::new(found));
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
            Verdict::Interesting => self.test_as_written(trial, &expected)?,
            verdict => verdict,
        };
        if let (Verdict::Interesting, Some(actual)) = (verdict, actual) {
            self.remember(words, &run, expected, actual);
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
            return Err(OracleError::InputNotInteresting(agreement(
                "the driver",
                &expected,
            )));
        }
        let why = match self.test_as_written(trial, &expected)? {
            Verdict::Interesting | Verdict::Cancelled => None,
            Verdict::Boring => Some(MAY_BE_REGROUPED),
            Verdict::TimedOut => Some("its second run, under NoContraction, timed out"),
        };
        if let Some(why) = why {
            return Err(OracleError::InputNotInteresting(why.to_owned()));
        }
        self.tool.runner.expect_time(run.elapsed);
        self.remember(input, &run, expected, actual);
        Ok(())
    }

    fn use_inputs(&self, inputs: &Inputs) -> Result<(), OracleError> {
        self.reference.use_inputs(inputs);
        fs::write(self.folder.path().join(INPUTS), inputs.to_json()).map_err(OracleError::Scratch)
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.reference.description(words)
    }

    fn disagreement(&self, words: &[u32]) -> Option<Arc<Disagreement>> {
        self.reference.found.latest(words)
    }

    fn tools(&self) -> &[Tool] {
        std::slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        Some("the driver's results differ from the interpreter's".to_owned())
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
        let no_subgroups = Box::new(|_, _, _: &Cancel| Err(ProbeError::NoWorker));
        WrongResult::new(
            Inputs::default(),
            driver,
            no_subgroups,
            RunOptions::default(),
        )
        .unwrap()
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
    fn the_input_and_each_candidate_must_stay_wrong_as_written() {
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
        for (results, expected) in [(&wrong, Verdict::Interesting), (&right, Verdict::Boring)] {
            fs::write(&marked, results).unwrap();
            let calibrated = oracle.calibrate(&words, Slot(0), &cancel);
            assert_eq!(calibrated.is_ok(), expected == Verdict::Interesting);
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
