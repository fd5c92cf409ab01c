//! Validates each distinct candidate once, and keeps count.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Job;
use super::candidate::{Fingerprint, Specimen};
use super::newer_rules::NewerRules;
use crate::analysis::Analysis;
use crate::khronos::ToolError;
use crate::passes::Pass;

#[derive(Default)]
pub struct Validations {
    verdicts: FxHashMap<Fingerprint, bool>,
    /// By pass: its candidates, and how many of them were invalid.
    pub counts: FxHashMap<&'static str, (usize, usize)>,
    pub time: Duration,
    /// Why no validator could be run. Going on would pass every candidate off as invalid.
    pub outage: Option<ToolError>,
}

pub struct Validator<'a> {
    job: &'a Job<'a>,
    newer_rules: NewerRules<'a>,
    validations: Mutex<Validations>,
}

impl<'a> Validator<'a> {
    pub fn new(input: &Analysis, job: &'a Job<'a>) -> Self {
        let newer_rules = NewerRules::obeyed_by(input, job.tools, job.settings.rules.as_ref());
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
        let Some(rules) = &self.job.settings.rules else {
            return true;
        };
        let fingerprint = specimen.fingerprint();
        if let Some(&valid) = self.validations().verdicts.get(&fingerprint) {
            return valid;
        }
        let started = Instant::now();
        let words = self
            .newer_rules
            .hold(&specimen.module)
            .then(|| specimen.module.to_words());
        let verdict = words.map(|words| self.job.tools.validate(&words, rules));
        let (valid, elapsed) = (matches!(verdict, Some(Ok(()))), started.elapsed());

        let mut validations = self.validations();
        validations.time += elapsed;
        if validations.verdicts.insert(fingerprint, valid).is_none() {
            let (candidates, invalid) = validations.counts.entry(pass.name).or_default();
            *candidates += 1;
            *invalid += usize::from(!valid);
        }
        if let Some(Err(outage @ ToolError::Unavailable(_))) = verdict {
            validations.outage = Some(outage);
        }
        valid
    }
}
