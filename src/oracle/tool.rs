//! A command that a test watches: how a run of it ended, and what to call a failure.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use super::candidate::Candidate;
use super::missed::Copies;
use super::others::Others;
use super::outputs::Outputs;
use super::runner::{Manner, RunOptions, Runner};
use super::shell::{Marked, Template};
use super::signature::{Failure, Noise, Signature, Status, harmless};
use super::{OracleError, Screening, Slot};
use crate::khronos::ToolError;
use crate::probe::{Answer, Message};
use crate::process::{Cancel, Ending, Fault, Site};

/// LeakSanitizer stops the program's threads through ptrace, which a traced program cannot do.
const UNTRACEABLE: &str = "LeakSanitizer has encountered a fatal error";

/// Pairs of runs that tell a missed file from a flaky test, in all but one case of a thousand.
const SAME_ENDINGS: usize = 4;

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
    pub ending: Ending,
    pub elapsed: Duration,
    pub stdout: String,
    pub stderr: String,
    /// Only if the run was traced.
    pub fault: Option<Fault>,
    /// Only from the probe.
    pub answer: Option<Answer>,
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
    pub fn site(&self) -> Option<Site> {
        match (&self.outcome, &self.fault) {
            (Outcome::Failed(failure), Some(Fault::Site { signal, site, .. }))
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
    /// The paths that are new in every run, the longest first.
    fn scratch(&self) -> [&Path; 2] {
        [self.candidate.path(), self.candidate.folder()]
    }
}

pub struct Tool {
    pub runner: Runner,
    pub others: Others,
    pub outputs: Outputs,
    noise: OnceLock<Noise>,
}

impl Tool {
    /// `text` is a program's path, or else a command line, whose first command to fail counts.
    pub fn new(text: &str, options: RunOptions) -> Result<Self, OracleError> {
        let template = |folder: &Path| Template::parse_pipeline(text, folder);
        Runner::new(text.to_owned(), template, options).map(Self::from)
    }

    /// `argv` is a program and its arguments, which no shell sees. The candidate comes last.
    pub fn from_words(argv: &[OsString], options: RunOptions) -> Result<Self, OracleError> {
        let text = argv.join(" ".as_ref()).to_string_lossy().into_owned();
        Runner::new(text, |folder| Template::from_words(argv, folder), options).map(Self::from)
    }

    /// Runs `text` from now on, under the same limits.
    pub fn use_command(&mut self, text: &str) -> Result<(), OracleError> {
        let other = Self::new(text, self.runner.options.clone())?.runner;
        (self.runner.text, self.runner.template) = (other.text, other.template);
        Ok(())
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.runner.time_limit()
    }

    /// Remembers what was printed for an interesting module, if that is wanted.
    pub fn keep(&self, words: &[u32], output: impl FnOnce() -> String) {
        if self.runner.options.keep_output {
            self.outputs.remember(words, output());
        }
    }

    /// Keeps the run's failure among the others, if it has one that could be reduced.
    pub fn meet(&self, trial: &Trial, run: &Run) -> Result<(), OracleError> {
        if self.unstarted(run).is_none()
            && let Some(signature) = self.identify(trial, run)?
        {
            self.others.add(signature, trial.words);
        }
        Ok(())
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
        self.run_in(self.runner.options.cwd.as_deref(), trial, manner)
    }

    fn run_in(
        &self,
        cwd: Option<&Path>,
        trial: &Trial,
        manner: Manner,
    ) -> Result<Run, OracleError> {
        let finished =
            (self.runner).start(&trial.candidate, trial.slot, cwd, manner, trial.cancel)?;
        let stdout = match manner {
            Manner::Printing => start_of(&trial.candidate.stdout_file()).unwrap_or_default(),
            Manner::Plain | Manner::Traced => finished.stdout.to_string(),
        };
        let (mut messages, stderr) = Message::split(&finished.stderr.to_string());
        let mut streams = vec![stderr];
        streams.extend(finished.further.iter().map(ToString::to_string));
        let marked = Marked::new(&streams);
        let (stderr, traced) = (marked.text(), manner == Manner::Traced);
        if traced && stderr.contains(UNTRACEABLE) {
            return self.run(trial, Manner::Plain);
        }
        Ok(Run {
            outcome: match finished.ending {
                // The probe's child ends with an answer, unless the driver ends it.
                Ending::Exited(status)
                    if status.success() && matches!(messages.last(), Some(Message::Device(_))) =>
                {
                    Outcome::Failed(Failure {
                        stage: None,
                        status: Status::SUCCESS,
                        stdout: stdout.clone(),
                        stderr: stderr.clone(),
                    })
                }
                Ending::Exited(status) => self.outcome(Status::of(status), &stdout, &marked),
                Ending::TimedOut => Outcome::TimedOut,
                Ending::Cancelled => Outcome::Cancelled,
            },
            ending: finished.ending,
            elapsed: finished.elapsed,
            stdout,
            stderr,
            fault: traced.then_some(finished.fault),
            answer: match messages.pop() {
                Some(Message::Answer(answer)) => Some(answer),
                _ => None,
            },
        })
    }

    /// The first command of a pipeline that fails is the cause: later ones only lack their input.
    /// A command whose reader has left did not fail, and one that never ran spoils all the others.
    fn outcome(&self, status: Status, stdout: &str, marked: &Marked) -> Outcome {
        let stages = &self.runner.template.stages;
        let failures = marked.marks.iter().filter_map(|mark| {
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
                stderr: marked.unmarked.clone(),
            }),
        }
    }

    /// The failure's signature, without a site.
    pub fn signature(&self, trial: &Trial, failure: &Failure) -> Result<Signature, OracleError> {
        let has_output = !(failure.stdout.is_empty() && failure.stderr.is_empty());
        if has_output && self.noise.get().is_none() {
            let noise = self.learn_noise(trial.slot, trial.cancel)?;
            if !trial.cancel.is_cancelled() {
                self.noise.get_or_init(|| noise);
            }
        }
        let none = Noise::default();
        let noise = self.noise.get().unwrap_or(&none);
        Ok(Signature::new(
            failure,
            trial.words,
            &trial.scratch(),
            noise,
        ))
    }

    /// What the command prints for the first harmless module that it takes.
    fn learn_noise(&self, slot: Slot, cancel: &Cancel) -> Result<Noise, OracleError> {
        for words in harmless::modules() {
            let Some(trial) = self.trial(&words, slot, cancel)? else {
                break;
            };
            let run = self.run(&trial, Manner::Plain)?;
            match run.outcome {
                Outcome::Succeeded => {
                    return Ok(Noise::new(
                        &[run.stdout, run.stderr].join("\n"),
                        &trial.scratch(),
                    ));
                }
                Outcome::Failed(_) => {}
                Outcome::TimedOut | Outcome::Cancelled => break,
            }
        }
        Ok(Noise::default())
    }

    /// The whole signature of a run's failure. A silent crash that was not traced is run again.
    pub fn identify(&self, trial: &Trial, run: &Run) -> Result<Option<Signature>, OracleError> {
        let Outcome::Failed(failure) = &run.outcome else {
            return Ok(None);
        };
        let signature = self.signature(trial, failure)?;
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
        self.refuse_missed_files(trial, &run)?;
        self.unstarted(&run).map_or(Ok(run), Err)
    }

    /// Fails if the command's very first run went without a file that it would find in our folder.
    pub fn refuse_missed_files(&self, trial: &Trial, run: &Run) -> Result<(), OracleError> {
        let runner = &self.runner;
        if runner.options.cwd.is_some() || runner.runs() > 1 {
            return Ok(());
        }
        let copies = Copies::of_files_named_by(&runner.text, &run.output());
        let Some(copies) = copies.map_err(OracleError::Scratch)? else {
            return Ok(());
        };
        let again = self.run_in(Some(&copies.folder), trial, Manner::Plain)?;
        let mut missed = copies.missed(&run.output(), &again.output());
        // One that only asks whether a file is there ends differently among the copies, every time.
        if missed.is_none() && again.ending != run.ending {
            let ends_as = |first: &Run, cwd| {
                Ok::<_, OracleError>(self.run_in(cwd, trial, Manner::Plain)?.ending == first.ending)
            };
            missed = copies.first();
            for _ in 0..SAME_ENDINGS {
                if missed.is_some()
                    && !(ends_as(run, None)? && ends_as(&again, Some(&copies.folder))?)
                {
                    missed = None;
                }
            }
        }
        match missed.filter(|_| !trial.cancel.is_cancelled()) {
            Some(name) => Err(OracleError::MissedFile(name.clone())),
            None => Ok(()),
        }
    }

    /// Runs the command, and has `read` say what that shows, if the command has run at all.
    pub fn screen(
        &self,
        (words, slot, cancel): (&[u32], Slot, &Cancel),
        manner: Manner,
        read: impl FnOnce(&Trial, Run) -> Result<Screening, OracleError>,
    ) -> Result<Screening, OracleError> {
        let trial = match self.trial(words, slot, cancel) {
            Ok(Some(trial)) => trial,
            Ok(None) => return Ok(Screening::Cancelled),
            // Without validation that can happen.
            Err(OracleError::Disassembly(
                ToolError::Rejected(_) | ToolError::Crashed(_) | ToolError::TimedOut,
            )) => return Ok(Screening::FailsOtherwise("it has no assembly text")),
            Err(OracleError::NoPipeline(cause)) => {
                return Ok(Screening::Untested(cause.to_string()));
            }
            Err(error) => return Err(error),
        };
        let run = self.run(&trial, manner)?;
        match (self.unstarted(&run), &run.outcome) {
            (Some(error), _) => Ok(Screening::Unstarted(error)),
            (_, Outcome::Cancelled) => Ok(Screening::Cancelled),
            _ => read(&trial, run),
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

impl From<Runner> for Tool {
    fn from(runner: Runner) -> Self {
        Tool {
            runner,
            others: Others::default(),
            outputs: Outputs::default(),
            noise: OnceLock::new(),
        }
    }
}

fn start_of(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(SHOWN).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
