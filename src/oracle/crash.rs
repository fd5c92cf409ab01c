//! The oracle that learns how a command fails on the input, and asks for the same failure.

use std::slice;

use regex::Regex;

use super::runner::Manner;
use super::signature::{Failure, Signature};
use super::tool::{Outcome, Run, Tool, Trial};
use super::{Evidence, Oracle, OracleError, Screening, Slot, Symptom};
use crate::probe::Answer;
use crate::process::{Cancel, Fault, Site};

/// Traced runs of the input that whose frames count as far as they agree. After a race or a stray write,
/// a fault may move.
const SITE_RUNS: usize = 3;

pub struct Crash {
    tool: Tool,
    expect: Option<Regex>,
    /// The probe also succeeds if the driver never saw the module.
    is_probe: bool,
    learned: Option<Signature>,
    /// Why a silent crash has no site.
    no_site: Option<&'static str>,
    /// Whether the learned site has fewer frames than one run shows.
    is_loose: bool,
}

impl Crash {
    /// `expect` replaces the learned message. With `is_probe`, the tool is the
    /// [probe's](crate::probe::Probe::build_command).
    pub fn new(tool: Tool, expect: Option<Regex>, is_probe: bool) -> Self {
        Crash {
            tool,
            expect,
            is_probe,
            learned: None,
            no_site: None,
            is_loose: false,
        }
    }

    /// What a failure shows.
    fn read(&self, trial: &Trial, run: &Run, failure: &Failure) -> Result<Screening, OracleError> {
        let signature = || self.tool.signature(trial, failure);
        let is_same = match (&self.learned, &self.expect) {
            (Some(learned), Some(expect)) => learned.ends_like(failure) && says(failure, expect),
            (Some(learned), None) => learned.covers(&signature()?.at(run.site())),
            (None, Some(expect)) if says(failure, expect) => {
                let signature = signature()?.saying(&format!("/{expect}/"));
                return Ok(Screening::Fails(Some(signature.symptom())));
            }
            (None, Some(_)) => {
                self.tool.others.add(signature()?, trial.words);
                return Ok(Screening::FailsOtherwise(
                    "it fails, but prints nothing that matches --expect",
                ));
            }
            (None, None) => {
                let symptom = self.tool.identify(trial, run)?.map(|it| it.symptom());
                return Ok(symptom.map_or(Screening::Cancelled, |it| Screening::Fails(Some(it))));
            }
        };
        if !is_same {
            self.tool.meet(trial, run)?;
            return Ok(Screening::FailsOtherwise("it fails in another way"));
        }
        self.tool.keep(trial.words, || run.output());
        Ok(Screening::Fails(None))
    }

    /// Where the input crashes in each run, or else why we cannot tell.
    fn trace_sites(
        &self,
        trial: &Trial,
        signature: &Signature,
    ) -> Result<Result<Vec<Site>, &'static str>, OracleError> {
        let mut sites = Vec::new();
        for _ in 0..SITE_RUNS {
            let run = self.tool.run(trial, Manner::Traced)?;
            if matches!(run.fault, Some(Fault::TracingDenied)) {
                return Ok(Err("tracing is not allowed here"));
            }
            if matches!(&run.outcome, Outcome::Failed(failure) if signature.ends_like(failure)) {
                sites.extend(run.site());
            }
        }
        sites.dedup();
        Ok(match sites.is_empty() {
            true => Err("tracing shows no faulting site"),
            false => Ok(sites),
        })
    }
}

/// `^` and `$` match at the ends of a line.
fn says(failure: &Failure, expect: &Regex) -> bool {
    [&failure.stdout, &failure.stderr]
        .iter()
        .any(|text| expect.is_match(text) || text.lines().any(|line| expect.is_match(line)))
}

impl Oracle for Crash {
    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        let refuse = |wanted: &str| Err(self.tool.refusal("the command", &run, wanted));
        let failure = match &run.outcome {
            Outcome::Failed(failure) => failure,
            Outcome::Succeeded if self.is_probe => {
                return Err(OracleError::InputNotInteresting(format!(
                    "it shows no crash or error of the driver; the probe says:\n{}",
                    run.stderr.trim_end()
                )));
            }
            Outcome::TimedOut if self.is_probe => {
                let why = "the driver timed out on it; to reduce a hang, add --hang-after SECONDS";
                return Err(OracleError::InputNotInteresting(why.to_owned()));
            }
            Outcome::Succeeded => return refuse("but it must fail"),
            Outcome::TimedOut => return refuse("but it must fail; --hang reduces a hang"),
            Outcome::Cancelled => return Ok(()),
        };
        if let Some(expect) = self.expect.as_ref().filter(|expect| !says(failure, expect)) {
            return refuse(&format!("but printed nothing that matches /{expect}/"));
        }
        self.tool.runner.expect_time(run.elapsed);
        let mut signature = self.tool.signature(&trial, failure)?;
        if let Some(expect) = &self.expect {
            signature = signature.saying(&format!("/{expect}/"));
        }
        if signature.is_silent() {
            let sites = self.trace_sites(&trial, &signature)?;
            self.is_loose = sites.as_ref().map_or(true, |sites| sites.len() > 1);
            let site = sites.and_then(|sites| {
                (sites.iter().try_fold(sites[0].clone(), Site::shared_with))
                    .ok_or("the faulting site changes from run to run")
            });
            self.no_site = site.as_ref().err().copied();
            signature = signature.at(site.ok());
        }
        self.tool.keep(input, || run.output());
        self.learned = Some(signature);
        Ok(())
    }

    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let manner = match self.learned.as_ref().and_then(Signature::site) {
            Some(_) => Manner::Traced,
            None => Manner::Plain,
        };
        let read = |trial: &Trial, run: Run| match (&run.outcome, &run.answer) {
            (Outcome::Failed(failure), _) => self.read(trial, &run, failure),
            (Outcome::TimedOut, _) => Ok(Screening::TimedOut),
            (_, answer) if self.is_probe && !matches!(answer, Some(Answer::Built(_))) => {
                Ok(run.untested())
            }
            _ => Ok(Screening::Passes("the command succeeds")),
        };
        self.tool.screen((words, slot, cancel), manner, read)
    }

    fn evidence(
        &self,
        words: &[u32],
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Option<Evidence>, OracleError> {
        let Some((learned, trial)) =
            (self.learned.as_ref()).zip(self.tool.trial(words, slot, cancel)?)
        else {
            return Ok(None);
        };
        let manner = if learned.is_signal() {
            Manner::Traced
        } else {
            Manner::Plain
        };
        let run = self.tool.run(&trial, manner)?;
        let Outcome::Failed(failure) = &run.outcome else {
            return Ok(None);
        };
        let Screening::Fails(_) = self.read(&trial, &run, failure)? else {
            return Ok(None);
        };
        let own = self
            .tool
            .signature(&trial, failure)?
            .at(learned.site().cloned());
        Ok(Some(Evidence {
            signature: self.expect.is_none().then(|| own.to_string()),
            ..self.tool.evidence(&trial, &run)?
        }))
    }

    fn symptom(&self) -> Option<Symptom> {
        self.learned
            .as_ref()
            .filter(|_| !self.is_loose)
            .map(Signature::symptom)
    }

    fn tool_mut(&mut self) -> Option<&mut Tool> {
        Some(&mut self.tool)
    }

    fn tools(&self) -> &[Tool] {
        slice::from_ref(&self.tool)
    }

    fn signature(&self) -> Option<String> {
        self.learned.as_ref().map(Signature::to_string)
    }

    fn doubt(&self) -> Option<String> {
        self.no_site.map(|why| {
            format!("{why}, so only the signal is compared: the result may be a different crash")
        })
    }
}
