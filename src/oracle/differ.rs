//! The oracle that asks for two commands to succeed, and to differ as they do on the input.

use std::fs;
use std::io::ErrorKind;

use super::others::OtherFailure;
use super::runner::{Manner, RunOptions};
use super::signature::{Difference, Differences, harmless};
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Oracle, OracleError, Screening, Slot};
use crate::process::Cancel;

const SUBJECTS: [&str; 2] = ["the first command", "the second command"];

pub struct Differ {
    tools: [Tool; 2],
    learned: Option<Difference>,
    /// The command whose output on the input changed from one run to the next.
    unsteady: Option<&'static str>,
}

impl Differ {
    pub fn new(first: &str, second: &str, options: RunOptions) -> Result<Self, OracleError> {
        Ok(Differ {
            tools: [
                Tool::new(first, options.clone())?,
                Tool::new(second, options)?,
            ],
            learned: None,
            unsteady: None,
        })
    }

    fn keep(&self, words: &[u32], printed: &[Printed]) {
        let outputs = (SUBJECTS.iter().zip(printed))
            .map(|(subject, it)| format!("--- {subject}\n{}\n", it.run.output()));
        self.tools[0].keep(words, || outputs.collect());
    }

    /// How the outputs differ for the first harmless module that both commands take.
    fn harmless_differences(&self, input: &Trial) -> Result<Differences, OracleError> {
        for words in harmless::modules_like(input.words) {
            let Some(trial) = self.tools[0].trial(&words, input.slot, input.cancel)? else {
                break;
            };
            let mut printed = Vec::new();
            for tool in &self.tools {
                printed.push(Printed::by(&trial, tool.run(&trial, Manner::Printing)?)?);
            }
            if (printed.iter()).all(|it| matches!(it.run.outcome, Outcome::Succeeded)) {
                return Ok(differences(&words, &printed));
            }
        }
        Ok(Differences::default())
    }
}

struct Printed {
    run: Run,
    /// All of its standard output, if it succeeded.
    bytes: Vec<u8>,
}

impl Printed {
    /// `run` has just ended.
    fn by(trial: &Trial, run: Run) -> Result<Self, OracleError> {
        let succeeded = matches!(run.outcome, Outcome::Succeeded);
        let bytes = match succeeded.then(|| fs::read(trial.candidate.stdout_file())) {
            Some(Ok(bytes)) => bytes,
            // The command may have removed the file.
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => {
                return Err(OracleError::Scratch(error));
            }
            _ => Vec::new(),
        };
        Ok(Printed { run, bytes })
    }
}

fn differences(words: &[u32], printed: &[Printed]) -> Differences {
    Differences::between([&printed[0].bytes, &printed[1].bytes], words)
}

impl Oracle for Differ {
    /// Both commands get the same path, since they may print it.
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        self.tools[0].screen((words, slot, cancel), Manner::Printing, |trial, first| {
            let (mut first, mut printed) = (Some(first), Vec::new());
            for tool in &self.tools {
                let run = (first.take()).map_or_else(|| tool.run(trial, Manner::Printing), Ok)?;
                match run.outcome {
                    Outcome::Succeeded => printed.push(Printed::by(trial, run)?),
                    Outcome::Failed(_) => {
                        return (tool.meet(trial, &run))
                            .map(|()| Screening::FailsOtherwise("a command fails"));
                    }
                    Outcome::TimedOut => return Ok(Screening::TimedOut),
                    Outcome::Cancelled => return Ok(Screening::Cancelled),
                }
            }
            if printed[0].bytes == printed[1].bytes {
                return Ok(Screening::Passes("both commands print the same"));
            }
            if (self.learned.as_ref()).is_some_and(|it| !it.is_among(&differences(words, &printed)))
            {
                return Ok(Screening::FailsOtherwise(
                    "the outputs differ in another way",
                ));
            }
            self.keep(words, &printed);
            Ok(Screening::Fails(None))
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tools[0].trial(input, slot, cancel)? else {
            return Ok(());
        };
        let mut printed = Vec::new();
        for (tool, subject) in self.tools.iter().zip(SUBJECTS) {
            let Printed { run, bytes } =
                Printed::by(&trial, tool.first_run(&trial, Manner::Printing)?)?;
            match run.outcome {
                Outcome::Succeeded => tool.runner.expect_time(run.elapsed),
                Outcome::Cancelled => return Ok(()),
                _ => return Err(tool.refusal(subject, &run, "but both must succeed")),
            }
            let again = Printed::by(&trial, tool.run(&trial, Manner::Printing)?)?;
            if matches!(again.run.outcome, Outcome::Succeeded) && again.bytes != bytes {
                self.unsteady = Some(subject);
            }
            printed.push(Printed { run, bytes });
        }
        let why = match (&printed[0].bytes, &printed[1].bytes) {
            (first, second) if first != second => {
                self.learned =
                    differences(input, &printed).beyond(&self.harmless_differences(&trial)?);
                if self.learned.is_some() {
                    self.keep(input, &printed);
                    return Ok(());
                }
                "the outputs differ only as they do for an empty module, as by a version, a date or a checksum; leave such lines out, or print what is to be compared"
            }
            (first, _) if first.is_empty() => {
                "neither command writes to standard output, which is all that is compared"
            }
            _ => "both commands print the same on standard output",
        };
        Err(OracleError::InputNotInteresting(why.to_owned()))
    }

    fn tools(&self) -> &[Tool] {
        &self.tools
    }

    fn signature(&self) -> Option<String> {
        Some("both commands succeed, and their outputs differ".to_owned())
    }

    fn doubt(&self) -> Option<String> {
        self.unsteady.map(|subject| {
            format!("{subject} prints something else on each run, so a module may differ by chance")
        })
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        let mut failures = Vec::new();
        for (tool, subject) in self.tools.iter().zip(SUBJECTS) {
            for mut failure in tool.others.take() {
                failure.symptom.text.insert_str(0, &format!("{subject}: "));
                failures.push(failure);
            }
        }
        failures
    }
}
