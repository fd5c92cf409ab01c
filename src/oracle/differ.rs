//! The oracle that asks for two commands to succeed, and to print different things.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::time::Duration;

use xxhash_rust::xxh3::Xxh3;

use super::others::{OtherFailure, Others};
use super::outputs::Outputs;
use super::runner::{Manner, ScriptOptions, unless_unprintable};
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Oracle, OracleError, Slot, Verdict};
use crate::process::Cancel;

const SUBJECTS: [&str; 2] = ["the first command", "the second command"];

pub struct Differ {
    tools: [Tool; 2],
    others: [Others; 2],
    outputs: Outputs,
    /// The command whose output on the input changed from one run to the next.
    unsteady: Option<&'static str>,
}

impl Differ {
    pub fn new(first: &str, second: &str, options: ScriptOptions) -> Result<Self, OracleError> {
        Ok(Differ {
            tools: [
                Tool::new(first, options.clone())?,
                Tool::new(second, options)?,
            ],
            others: Default::default(),
            outputs: Outputs::default(),
            unsteady: None,
        })
    }

    /// Both commands get the same path, since they may print it.
    fn judge(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let Some(trial) = self.tools[0].trial(words, slot, cancel)? else {
            return Ok(Verdict::Cancelled);
        };
        let mut printed = Vec::new();
        for (tool, others) in self.tools.iter().zip(&self.others) {
            let (run, digest) = digested(&trial, |manner| tool.run(&trial, manner))?;
            match run.outcome {
                Outcome::Succeeded => printed.push((run, digest)),
                Outcome::Failed(_) => {
                    return others.meet(tool, &trial, &run).map(|()| Verdict::Boring);
                }
                Outcome::TimedOut => return Ok(Verdict::TimedOut),
                Outcome::Cancelled => return Ok(Verdict::Cancelled),
            }
        }
        Ok(self.compare(words, &printed))
    }

    fn compare(&self, words: &[u32], printed: &[(Run, u128)]) -> Verdict {
        if printed[0].1 == printed[1].1 {
            return Verdict::Boring;
        }
        if self.tools[0].runner.options.keep_output {
            let outputs = (SUBJECTS.iter().zip(printed))
                .map(|(subject, (run, _))| format!("--- {subject}\n{}\n", run.output()));
            self.outputs.remember(words, outputs.collect());
        }
        Verdict::Interesting
    }
}

/// A run, and the hash of all its standard output.
fn digested(
    trial: &Trial,
    run: impl FnOnce(Manner) -> Result<Run, OracleError>,
) -> Result<(Run, u128), OracleError> {
    let path = trial.stdout_file();
    let run = run(Manner::PrintingTo(&path))?;
    let mut hasher = Xxh3::new();
    match File::open(&path).and_then(|mut file| io::copy(&mut file, &mut hasher)) {
        // A run may end before the file is made.
        Err(error) if error.kind() != ErrorKind::NotFound => Err(OracleError::Scratch(error)),
        _ => Ok((run, hasher.digest128())),
    }
}

impl Oracle for Differ {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        unless_unprintable(self.judge(candidate, slot, cancel))
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tools[0].trial(input, slot, cancel)? else {
            return Ok(());
        };
        let mut printed = Vec::new();
        for (tool, subject) in self.tools.iter_mut().zip(SUBJECTS) {
            let (run, digest) = digested(&trial, |manner| tool.first_run(&trial, manner))?;
            match run.outcome {
                Outcome::Succeeded => tool.runner.settle_limit(run.elapsed),
                Outcome::Cancelled => return Ok(()),
                _ => return Err(tool.refusal(subject, &run, "but both must succeed")),
            }
            let (again, other) = digested(&trial, |manner| tool.run(&trial, manner))?;
            if matches!(again.outcome, Outcome::Succeeded) && other != digest {
                self.unsteady = Some(subject);
            }
            printed.push((run, digest));
        }
        if self.compare(input, &printed) == Verdict::Interesting {
            return Ok(());
        }
        let why = match printed[0].0.stdout.is_empty() {
            true => "neither command writes to standard output, which is all that is compared",
            false => "both commands print the same on standard output",
        };
        Err(OracleError::InputNotInteresting(why.to_owned()))
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.outputs.latest(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        let limits = self.tools.iter().map(|tool| tool.runner.options.timeout);
        limits.max().flatten()
    }

    fn signature(&self) -> Option<String> {
        Some("both commands succeed, and their outputs differ".to_owned())
    }

    fn notes(&self) -> Vec<String> {
        let unsteady = self.unsteady.map(|subject| {
            format!("{subject} prints something else on each run, so any module may seem to differ")
        });
        let full = self.others.iter().find_map(Others::note);
        unsteady.into_iter().chain(full).collect()
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        let mut failures = Vec::new();
        for (others, subject) in self.others.iter().zip(SUBJECTS) {
            failures.extend(others.take().into_iter().map(|failure| OtherFailure {
                signature: format!("{subject}: {}", failure.signature),
                ..failure
            }));
        }
        failures
    }
}
