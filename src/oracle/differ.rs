//! The oracle that asks for two commands to succeed, and to print different things.

use std::fs::File;
use std::io::{self, ErrorKind};

use xxhash_rust::xxh3::Xxh3;

use super::others::OtherFailure;
use super::runner::{Manner, RunOptions};
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Oracle, OracleError, Screening, Slot};
use crate::process::Cancel;

const SUBJECTS: [&str; 2] = ["the first command", "the second command"];

pub struct Differ {
    tools: [Tool; 2],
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
            unsteady: None,
        })
    }

    fn differs(&self, words: &[u32], printed: &[(Run, u128)]) -> bool {
        let differs = printed[0].1 != printed[1].1;
        let outputs = (SUBJECTS.iter().zip(printed))
            .map(|(subject, (run, _))| format!("--- {subject}\n{}\n", run.output()));
        differs
            .then(|| self.tools[0].keep(words, || outputs.collect()))
            .is_some()
    }
}

/// The run that has just ended, and the hash of all its standard output.
fn digested(trial: &Trial, run: Run) -> Result<(Run, u128), OracleError> {
    let mut hasher = Xxh3::new();
    let file = File::open(trial.candidate.stdout_file());
    match file.and_then(|mut file| io::copy(&mut file, &mut hasher)) {
        // A run may end before the file is made.
        Err(error) if error.kind() != ErrorKind::NotFound => Err(OracleError::Scratch(error)),
        _ => Ok((run, hasher.digest128())),
    }
}

impl Oracle for Differ {
    /// Both commands get the same path, since they may print it.
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        self.tools[0].screen((words, slot, cancel), Manner::Printing, |trial, first| {
            let (mut first, mut printed) = (Some(first), Vec::new());
            for tool in &self.tools {
                let run = (first.take()).map_or_else(|| tool.run(trial, Manner::Printing), Ok)?;
                match run.outcome {
                    Outcome::Succeeded => printed.push(digested(trial, run)?),
                    Outcome::Failed(_) => {
                        return (tool.meet(trial, &run))
                            .map(|()| Screening::Passes("a command fails"));
                    }
                    Outcome::TimedOut => return Ok(Screening::TimedOut),
                    Outcome::Cancelled => return Ok(Screening::Cancelled),
                }
            }
            Ok(match self.differs(words, &printed) {
                true => Screening::Fails(None),
                false => Screening::Passes("both commands print the same"),
            })
        })
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tools[0].trial(input, slot, cancel)? else {
            return Ok(());
        };
        let mut printed = Vec::new();
        for (tool, subject) in self.tools.iter().zip(SUBJECTS) {
            let (run, digest) = digested(&trial, tool.first_run(&trial, Manner::Printing)?)?;
            match run.outcome {
                Outcome::Succeeded => tool.runner.expect_time(run.elapsed),
                Outcome::Cancelled => return Ok(()),
                _ => return Err(tool.refusal(subject, &run, "but both must succeed")),
            }
            let (again, other) = digested(&trial, tool.run(&trial, Manner::Printing)?)?;
            if matches!(again.outcome, Outcome::Succeeded) && other != digest {
                self.unsteady = Some(subject);
            }
            printed.push((run, digest));
        }
        if self.differs(input, &printed) {
            return Ok(());
        }
        let why = match printed[0].0.stdout.is_empty() {
            true => "neither command writes to standard output, which is all that is compared",
            false => "both commands print the same on standard output",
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
            format!("{subject} prints something else on each run, so any module may seem to differ")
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
