//! What no candidate may do. Every candidate passes through here, so no pass can forget a rule.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use spirv::Capability;

use super::Job;
use super::candidate::{Fingerprint, Specimen};
use super::newer_rules::NewerRules;
use crate::analysis::Analysis;
use crate::edit::Policy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Admission {
    Admitted,
    /// It gives up something that the reduction has to keep.
    Forbidden,
    Invalid,
}

pub struct Gate<'a> {
    job: &'a Job<'a>,
    pub policy: Policy,
    input: Arc<Analysis>,
    needs_entry_point: bool,
    may_link: bool,
    newer_rules: NewerRules<'a>,
    validated: Mutex<FxHashMap<Fingerprint, bool>>,
}

impl<'a> Gate<'a> {
    pub fn new(input: &Arc<Analysis>, job: &'a Job<'a>) -> Self {
        let may_link = input.declares(Capability::Linkage);
        let is_library = may_link && input.declares(Capability::Kernel);
        Self {
            job,
            policy: job.settings.constraints.policy(input),
            input: Arc::clone(input),
            needs_entry_point: input.entry_points().next().is_some() && !is_library,
            may_link,
            newer_rules: NewerRules::obeyed_by(input, job.tools, job.settings.rules.as_ref()),
            validated: Mutex::default(),
        }
    }

    pub fn admit(&self, specimen: &Specimen) -> Admission {
        let module = &specimen.module;
        if self.needs_entry_point && module.entry_points().next().is_none()
            || !self.may_link && module.declares(Capability::Linkage)
            || !self
                .job
                .settings
                .constraints
                .hold(&self.input, &self.policy, module)
        {
            Admission::Forbidden
        } else if self.is_valid(specimen) {
            Admission::Admitted
        } else {
            Admission::Invalid
        }
    }

    fn is_valid(&self, specimen: &Specimen) -> bool {
        let Some(rules) = &self.job.settings.rules else {
            return true;
        };
        let validated = || {
            self.validated
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let fingerprint = specimen.fingerprint();
        let known = validated().get(&fingerprint).copied();
        known.unwrap_or_else(|| {
            let valid = self.newer_rules.hold(&specimen.module)
                && self
                    .job
                    .tools
                    .validate(&specimen.module.to_words(), rules)
                    .is_ok();
            validated().insert(fingerprint, valid);
            valid
        })
    }
}
