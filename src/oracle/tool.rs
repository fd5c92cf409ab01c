//! A command that a built-in test watches: how a run of it ended, and what to call a failure.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::candidate::Candidate;
use super::command::Template;
use super::runner::{Manner, Runner, ScriptOptions, passes_if_unprintable};
use super::signature::{Failure, Signature, Status};
use super::{OracleError, Screening, Slot, pipeline};
use crate::process::{Cancel, Ending, Fault};

/// LeakSanitizer stops the program's threads through ptrace, which a traced program cannot do.
const UNTRACEABLE: &str = "LeakSanitizer has encountered a fatal error";

/// Bytes that are read back from a file that took standard output.
const SHOWN: u64 = 16 * 1024;

pub enum Outcome {
    Succeeded,
    Failed(Failure),
    TimedOut,
    Cancelled,
}

pub struct Run {
    pub outcome: Outcome,
    pub elapsed: Duration,
    pub stdout: String,
    pub stderr: String,
    /// Only if the run was traced.
    pub fault: Option<Fault>,
}

impl Run {
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// For our own command, whose last line says why it left the driver alone.
    pub fn untested(&self) -> Screening {
        let reason = self.stderr.lines().next_back();
        Screening::Untested(reason.unwrap_or("the driver gave no answer").to_owned())
    }

    /// Where the signal that ended the run was raised.
    pub fn site(&self) -> Option<String> {
        match (&self.outcome, &self.fault) {
            (Outcome::Failed(failure), Some(Fault::Site { signal, site }))
                if failure.status == Status::Signal(*signal) =>
            {
                Some(site.clone())
            }
            _ => None,
        }
    }
}

/// One candidate's turn in a slot.
pub struct Trial<'a> {
    pub words: &'a [u32],
    pub candidate: Candidate<'a>,
    pub slot: Slot,
    pub cancel: &'a Cancel,
}

impl Trial<'_> {
    /// Where to put standard output if all of it counts.
    pub fn stdout_file(&self) -> PathBuf {
        self.candidate.folder().join(".stdout")
    }

    /// The failure's signature, without a site.
    pub fn signature(&self, failure: &Failure) -> Signature {
        let scratch = [self.candidate.path(), self.candidate.folder()];
        Signature::new(failure, self.words, &scratch)
    }
}

pub struct Tool {
    pub runner: Runner,
}

impl Tool {
    pub fn new(text: &str, options: ScriptOptions) -> Result<Self, OracleError> {
        let template = |folder: &Path| Template::parse_pipeline(text, folder);
        Runner::new(text.to_owned(), template, options).map(|runner| Tool { runner })
    }

    pub fn from_words(argv: &[OsString], options: ScriptOptions) -> Result<Self, OracleError> {
        Runner::from_words(argv, options).map(|runner| Tool { runner })
    }

    /// There is none once cancelled.
    pub fn trial<'a>(
        &self,
        words: &'a [u32],
        slot: Slot,
        cancel: &'a Cancel,
    ) -> Result<Option<Trial<'a>>, OracleError> {
        if cancel.is_cancelled() {
            return Ok(None);
        }
        Ok(self.runner.candidate(words)?.map(|candidate| Trial {
            words,
            candidate,
            slot,
            cancel,
        }))
    }

    pub fn run(&self, trial: &Trial, manner: Manner) -> Result<Run, OracleError> {
        let cwd = self.runner.options.cwd.as_deref();
        let finished =
            (self.runner).start(&trial.candidate, trial.slot, cwd, manner, trial.cancel)?;
        let stdout = match manner {
            Manner::PrintingTo(path) => start_of(path).unwrap_or_default(),
            Manner::Plain | Manner::Traced => finished.stdout.to_string(),
        };
        let stderr = finished.stderr.to_string();
        let traced = manner == Manner::Traced;
        if traced && stderr.contains(UNTRACEABLE) {
            return self.run(trial, Manner::Plain);
        }
        Ok(Run {
            outcome: match finished.ending {
                Ending::Exited(status) => self.outcome(Status::of(status), &stdout, &stderr),
                Ending::TimedOut => Outcome::TimedOut,
                Ending::Cancelled => Outcome::Cancelled,
            },
            elapsed: finished.elapsed,
            stdout,
            stderr: pipeline::without_marks(&stderr),
            fault: traced.then_some(finished.fault),
        })
    }

    /// The first command of a pipeline that fails is the cause: later ones only lack their input.
    /// A command whose reader has left did not fail, and one that never ran spoils all the others.
    fn outcome(&self, status: Status, stdout: &str, stderr: &str) -> Outcome {
        let stages = &self.runner.template.stages;
        let (marks, unmarked) = pipeline::marks(stderr);
        let failures = marks.iter().filter_map(|mark| {
            let (stage, status) = (stages.get(mark.stage)?, Status::from_shell(mark.status));
            let cut_off = status == Status::BROKEN_PIPE || mark.stderr.contains("Broken pipe");
            (status != Status::SUCCESS && !(stage.piped && cut_off)).then(|| Failure {
                stage: Some((mark.stage, stage.name.clone())),
                status,
                stdout: if stage.piped { "" } else { stdout }.to_owned(),
                stderr: mark.stderr.to_owned(),
            })
        });
        match failures.min_by_key(|failure| !failure.status.is_unstarted()) {
            Some(failure) => Outcome::Failed(failure),
            None if status == Status::SUCCESS => Outcome::Succeeded,
            None => Outcome::Failed(Failure {
                stage: None,
                status,
                stdout: stdout.to_owned(),
                stderr: unmarked.to_owned(),
            }),
        }
    }

    /// The whole signature of a run's failure. A silent crash that was not traced is run again.
    pub fn identify(&self, trial: &Trial, run: &Run) -> Result<Option<Signature>, OracleError> {
        let Outcome::Failed(failure) = &run.outcome else {
            return Ok(None);
        };
        let signature = trial.signature(failure);
        let site = match (signature.is_silent(), &run.fault) {
            (false, _) => None,
            (true, Some(_)) => run.site(),
            (true, None) => self.run(trial, Manner::Traced)?.site(),
        };
        Ok((!trial.cancel.is_cancelled()).then(|| signature.at(site)))
    }

    /// The first run of all. Its failure to start is an error, and no finding.
    pub fn first_run(&self, trial: &Trial, manner: Manner) -> Result<Run, OracleError> {
        let run = self.run(trial, manner)?;
        self.unstarted(&run).map_or(Ok(run), Err)
    }

    /// Runs the command on a module of which nothing is known, and has `judge` say what that shows.
    pub fn screen(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
        judge: impl FnOnce(&Trial, &Run) -> Result<Screening, OracleError>,
    ) -> Result<Screening, OracleError> {
        let trial = match self.trial(words, slot, cancel) {
            Ok(Some(trial)) => trial,
            Ok(None) => return Ok(Screening::Cancelled),
            Err(error) => return passes_if_unprintable(error),
        };
        let run = self.run(&trial, Manner::Plain)?;
        match self.unstarted(&run) {
            Some(error) => Ok(Screening::Unstarted(error)),
            None => judge(&trial, &run),
        }
    }

    pub fn unstarted(&self, run: &Run) -> Option<OracleError> {
        match &run.outcome {
            Outcome::Failed(failure) => self.runner.unstarted(failure.status, &run.stderr),
            _ => None,
        }
    }

    /// Says that the input is not interesting, because `subject` ran as it did and not as `wanted`.
    pub fn refusal(&self, subject: &str, run: &Run, wanted: &str) -> OracleError {
        let seconds = run.elapsed.as_secs_f64();
        let ended = match &run.outcome {
            Outcome::Succeeded => format!("succeeded after {seconds:.2} s"),
            Outcome::Failed(Failure { stage, status, .. }) => match stage {
                Some((index, _)) => format!("failed with {status} from command {}", index + 1),
                None => format!("failed with {status}"),
            },
            Outcome::TimedOut | Outcome::Cancelled => format!("timed out after {seconds:.2} s"),
        };
        let evidence = self.runner.evidence(&run.stdout, &run.stderr);
        OracleError::InputNotInteresting(format!("{subject} {ended}, {wanted}{evidence}"))
    }
}

fn start_of(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(SHOWN).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
