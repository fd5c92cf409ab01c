//! What no candidate may do. Every candidate passes through here, so no pass can forget a rule.

use std::sync::Arc;

use spirv::Capability;

use super::candidate::Specimen;
use super::validator::Validator;
use super::{Constraints, Job};
use crate::analysis::Analysis;
use crate::edit::Policy;
use crate::passes::Pass;

pub struct Gate<'a> {
    pub policy: Policy,
    pub validator: Validator<'a>,
    constraints: &'a Constraints,
    input: Arc<Analysis>,
    needs_entry_point: bool,
    may_link: bool,
}

impl<'a> Gate<'a> {
    pub fn new(input: &Arc<Analysis>, job: &'a Job<'a>) -> Self {
        let constraints = &job.settings.constraints;
        let may_link = input.declares(Capability::Linkage);
        let is_library = may_link && input.declares(Capability::Kernel);
        Self {
            policy: constraints.policy(input),
            validator: Validator::new(input, job),
            constraints,
            input: Arc::clone(input),
            needs_entry_point: input.entry_points().next().is_some() && !is_library,
            may_link,
        }
    }

    /// Whether a candidate that `pass` made may be tested.
    pub fn admits(&self, pass: &Pass, specimen: &Specimen) -> bool {
        let module = &specimen.module;
        (!self.needs_entry_point || module.entry_points().next().is_some())
            && (self.may_link || !module.declares(Capability::Linkage))
            && self.constraints.hold(&self.input, &self.policy, module)
            && self.validator.accepts(pass, specimen)
    }
}
