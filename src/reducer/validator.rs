//! Validates each distinct candidate once, and keeps count.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::candidate::{Fingerprint, Specimen};
use super::job::{Job, ReduceError};
use crate::analysis::Analysis;
use crate::khronos::ToolError;
use crate::oracle::{Slot, Verdict};
use crate::passes::{Pass, Step};
use crate::rules::NewerRules;

#[derive(Default)]
pub struct Validations {
    verdicts: FxHashMap<Fingerprint, bool>,
    /// By pass: its candidates, and how many of them were invalid.
    pub counts: FxHashMap<&'static str, (usize, usize)>,
    pub time: Duration,
    /// What has to end the run, such as that no validator can be started.
    pub outage: Option<ReduceError>,
}

pub struct Validator<'a> {
    job: &'a Job<'a>,
    newer_rules: NewerRules<'a>,
    validations: Mutex<Validations>,
}

impl<'a> Validator<'a> {
    pub fn new(input: &Analysis, job: &'a Job<'a>) -> Self {
        let rules = job.settings.standard.as_ref().map(|it| &it.rules);
        let newer_rules = NewerRules::obeyed_by(input, job.tools, rules);
        Self {
            job,
            newer_rules,
            validations: Mutex::default(),
        }
    }

    pub fn validations(&self) -> MutexGuard<'_, Validations> {
        self.validations
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// A validator that crashes or hangs rejects the candidate.
    pub fn accepts(&self, pass: &Pass, specimen: &Specimen) -> bool {
        if self.job.settings.standard.is_none() && self.job.validator.is_none() {
            return true;
        }
        let fingerprint = specimen.fingerprint();
        if let Some(&valid) = self.validations().verdicts.get(&fingerprint) {
            return valid;
        }
        let started = Instant::now();
        let verdict = self.ask(&specimen.module);
        let (valid, elapsed) = (verdict.is_ok(), started.elapsed());

        let mut validations = self.validations();
        validations.time += elapsed;
        if validations.verdicts.insert(fingerprint, valid).is_none() {
            let (candidates, invalid) = validations.counts.entry(pass.name).or_default();
            *candidates += 1;
            *invalid += usize::from(!valid);
        }
        // The slice has a second try for an invalid cut, and the optimiser is not ours to vouch for.
        let promises_validity = !pass.is_speculative()
            && !matches!(pass.step, Step::Slice)
            && pass.optimiser_flags().is_none();
        match verdict {
            Err(Refusal::Outage(outage)) => validations.outage = Some(outage),
            Err(Refusal::Invalid(message))
                if self.job.settings.fail_on_invalid && promises_validity =>
            {
                validations.outage = Some(ReduceError::Invalid {
                    pass: pass.name,
                    message,
                });
            }
            _ => {}
        }
        valid
    }

    fn ask(&self, module: &Arc<Analysis>) -> Result<(), Refusal> {
        if !self.newer_rules.hold(module) {
            return Err(Refusal::Invalid(
                "it breaks a rule of newer validators".to_owned(),
            ));
        }
        if let Some(command) = self.job.validator {
            return match command.test(&module.to_words(), Slot(0), &self.job.stop) {
                Ok(Verdict::Interesting) => Ok(()),
                Ok(Verdict::Boring) => Err(Refusal::Invalid("the validator rejects it".to_owned())),
                Ok(_) => Err(Refusal::NoAnswer),
                Err(error) => Err(Refusal::Outage(error.into())),
            };
        }
        let Some(standard) = &self.job.settings.standard else {
            return Ok(());
        };
        let verdict = standard.admits(module, self.job.tools);
        verdict.map_err(|error| match error {
            ToolError::Rejected(message) => Refusal::Invalid(message),
            ToolError::Unavailable(_) => Refusal::Outage(ReduceError::Validator(error)),
            _ => Refusal::NoAnswer,
        })
    }
}

enum Refusal {
    Invalid(String),
    NoAnswer,
    Outage(ReduceError),
}
