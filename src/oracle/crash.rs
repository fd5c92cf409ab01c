//! The oracle that learns how a command fails on the input, and asks for the same failure.

use std::ffi::OsString;
use std::time::Duration;

use regex::Regex;

use super::others::{OtherFailure, Others};
use super::outputs::Outputs;
use super::runner::{Manner, ScriptOptions, unless_unprintable};
use super::signature::{Failure, Signature};
use super::tool::{Outcome, Tool, Trial};
use super::{Oracle, OracleError, Screening, Slot, Symptom, Verdict};
use crate::process::{Cancel, Fault};

/// Traced runs of the input that must agree on a site. After a race or a stray write, it may move.
const SITE_RUNS: usize = 3;

pub struct Crash {
    tool: Tool,
    expect: Option<Regex>,
    /// What a command that succeeds prints if it has tried the module.
    proof: Option<&'static str>,
    learned: Option<Signature>,
    /// Why a silent crash has no site.
    no_site: Option<&'static str>,
    others: Others,
    outputs: Outputs,
}

impl Crash {
    /// `text` is a program's path, or else a command line. `expect` replaces the learned message.
    pub fn new(
        text: &str,
        expect: Option<Regex>,
        options: ScriptOptions,
    ) -> Result<Self, OracleError> {
        Tool::new(text, options).map(|tool| Self::with(tool, expect))
    }

    /// `argv` is a program and its arguments, which no shell sees. The candidate comes last.
    pub fn from_words(
        argv: &[OsString],
        expect: Option<Regex>,
        options: ScriptOptions,
    ) -> Result<Self, OracleError> {
        Tool::from_words(argv, options).map(|tool| Self::with(tool, expect))
    }

    /// For a command that also succeeds without trying the module, but then does not print `proof`.
    pub fn with_proof(self, proof: &'static str) -> Self {
        let proof = Some(proof);
        Crash { proof, ..self }
    }

    fn with(tool: Tool, expect: Option<Regex>) -> Self {
        Crash {
            tool,
            expect,
            proof: None,
            learned: None,
            no_site: None,
            others: Others::default(),
            outputs: Outputs::default(),
        }
    }

    fn judge(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let Some(trial) = self.tool.trial(words, slot, cancel)? else {
            return Ok(Verdict::Cancelled);
        };
        let learned = self.learned.as_ref();
        let manner = match learned.and_then(Signature::site) {
            Some(_) => Manner::Traced,
            None => Manner::Plain,
        };
        let run = self.tool.run(&trial, manner)?;
        let failure = match &run.outcome {
            Outcome::Failed(failure) => failure,
            Outcome::Succeeded => return Ok(Verdict::Boring),
            Outcome::TimedOut => return Ok(Verdict::TimedOut),
            Outcome::Cancelled => return Ok(Verdict::Cancelled),
        };
        let is_same = learned.is_some_and(|learned| match &self.expect {
            Some(expect) => learned.ends_like(failure) && says(failure, expect),
            None => learned.covers(&trial.signature(failure).at(run.site())),
        });
        if !is_same {
            self.others.meet(&self.tool, &trial, &run)?;
            return Ok(Verdict::Boring);
        }
        if self.tool.runner.options.keep_output {
            self.outputs.remember(words, run.output());
        }
        Ok(Verdict::Interesting)
    }

    /// Where the input crashes, or else why we cannot tell.
    fn learn_site(
        &self,
        trial: &Trial,
        signature: &Signature,
    ) -> Result<Result<String, &'static str>, OracleError> {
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
        Ok(match (sites.pop(), sites.is_empty()) {
            (Some(site), true) => Ok(site),
            (Some(_), false) => Err("the faulting site changes from run to run"),
            (None, _) => Err("tracing shows no faulting site"),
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
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        unless_unprintable(self.judge(candidate, slot, cancel))
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        let Some(trial) = self.tool.trial(input, slot, cancel)? else {
            return Ok(());
        };
        let run = self.tool.first_run(&trial, Manner::Plain)?;
        let refuse = |wanted: &str| Err(self.tool.refusal("the command", &run, wanted));
        let failure = match &run.outcome {
            Outcome::Failed(failure) => failure,
            Outcome::Succeeded => return refuse("but it must fail"),
            Outcome::TimedOut => return refuse("but it must fail; --hang reduces a hang"),
            Outcome::Cancelled => return Ok(()),
        };
        let mut signature = trial.signature(failure);
        if let Some(expect) = &self.expect {
            if !says(failure, expect) {
                return refuse(&format!("but printed nothing that matches /{expect}/"));
            }
            signature = signature.saying(&format!("/{expect}/"));
        }
        self.tool.runner.settle_limit(run.elapsed);
        if signature.is_silent() {
            let site = self.learn_site(&trial, &signature)?;
            self.no_site = site.as_ref().err().copied();
            signature = signature.at(site.ok());
        }
        if self.tool.runner.options.keep_output {
            self.outputs.remember(input, run.output());
        }
        self.learned = Some(signature);
        Ok(())
    }

    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        self.tool.screen(words, slot, cancel, |trial, run| {
            let has_tried = self.proof.is_none_or(|proof| run.stderr.contains(proof));
            let signature = match (&run.outcome, &self.expect) {
                (Outcome::Succeeded, _) if !has_tried => return Ok(run.untested()),
                (Outcome::Succeeded, _) => return Ok(Screening::Passes("the command succeeds")),
                (Outcome::TimedOut, _) => return Ok(Screening::TimedOut),
                (Outcome::Failed(failure), Some(expect)) if says(failure, expect) => {
                    Some(trial.signature(failure).saying(&format!("/{expect}/")))
                }
                (Outcome::Failed(failure), Some(_)) => {
                    self.others.add(trial.signature(failure), words);
                    return Ok(Screening::Passes(
                        "it fails, but prints nothing that matches --expect",
                    ));
                }
                _ => self.tool.identify(trial, run)?,
            };
            Ok(signature.map_or(Screening::Cancelled, |signature| {
                Screening::Fails(Some(signature.symptom()))
            }))
        })
    }

    fn symptom(&self) -> Option<Symptom> {
        self.learned
            .as_ref()
            .filter(|_| self.no_site.is_none())
            .map(Signature::symptom)
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.outputs.latest(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        self.tool.runner.options.timeout
    }

    fn signature(&self) -> Option<String> {
        self.learned.as_ref().map(Signature::to_string)
    }

    fn notes(&self) -> Vec<String> {
        let no_site = self.no_site.map(|why| {
            format!("{why}, so only the signal is compared: the result may be a different crash")
        });
        no_site.into_iter().chain(self.others.note()).collect()
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        self.others.take()
    }
}
