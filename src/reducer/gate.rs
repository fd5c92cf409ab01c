//! What no candidate may do. Every candidate passes through here, so no pass can forget a rule.

use std::sync::Arc;

use spirv::Capability;

use super::candidate::Specimen;
use super::defined::Definedness;
use super::traits;
use super::validator::Validator;
use super::{constraints::Constraints, job::Job};
use crate::analysis::Analysis;
use crate::edit::{Opportunity, Policy};
use crate::interpreter::Trace;
use crate::passes::{Pass, Step};
use crate::search::{Difference, Profile};

pub struct Gate<'a> {
    pub policy: Policy,
    pub validator: Validator<'a>,
    definedness: Option<Definedness<'a>>,
    constraints: &'a Constraints,
    input: Arc<Analysis>,
    needs_entry_point: bool,
    may_link: bool,
}

impl<'a> Gate<'a> {
    pub fn new(first: &Specimen, job: &'a Job<'a>) -> Self {
        let (input, defined) = (&first.module, job.settings.defined.as_ref());
        let constraints = &job.settings.constraints;
        let may_link = input.declares(Capability::Linkage);
        let is_library = may_link && input.declares(Capability::Kernel);
        let mut gate = Self {
            policy: Policy {
                no_undef: constraints.no_undef || defined.is_some(),
                ..constraints.policy(input)
            },
            definedness: defined.map(|inputs| Definedness::new(inputs, &job.stop)),
            validator: Validator::new(input, job),
            constraints,
            input: Arc::clone(input),
            needs_entry_point: input.entry_points().next().is_some() && !is_library,
            may_link,
        };
        gate.rebase(first);
        gate
    }

    /// Hears of a new best module.
    pub fn rebase(&mut self, best: &Specimen) {
        self.definedness
            .iter_mut()
            .for_each(|defined| defined.rebase(best));
    }

    /// What a module does when it runs, if it has to stay defined.
    pub fn trace(&self, specimen: &Specimen) -> Option<Arc<Trace>> {
        self.definedness.as_ref()?.trace(specimen)
    }

    pub fn profile<'s>(&self, specimen: &'s Specimen) -> &'s Profile {
        specimen.profile.get_or_init(|| {
            let trace = (self.definedness.as_ref()).and_then(|it| it.brief_trace(specimen));
            traits::profile(&specimen.module, trace.as_ref())
        })
    }

    pub fn difference(&self, before: &Specimen, after: &Specimen) -> Difference {
        self.profile(before).difference(self.profile(after))
    }

    /// A pass's opportunities, less those that the user's constraints rule out.
    pub fn opportunities(&self, pass: &Pass, base: &Specimen) -> Vec<Opportunity> {
        let mut found = match pass.step {
            Step::Guided(find) | Step::Choice(find) => self
                .trace(base)
                .map_or_else(Vec::new, |trace| find(&base.module, &trace)),
            _ => pass.find(&base.module),
        };
        found.retain(|opportunity| self.policy.allows(&base.module, opportunity));
        found
    }

    /// Whether a candidate that `pass` made may be tested.
    pub fn admits(&self, pass: &Pass, specimen: &Specimen) -> bool {
        let module = &specimen.module;
        (!self.needs_entry_point || module.entry_points().next().is_some())
            && (self.may_link || !module.declares(Capability::Linkage))
            && self.constraints.hold(&self.input, &self.policy, module)
            && self.validator.accepts(pass, specimen)
            && self
                .definedness
                .as_ref()
                .is_none_or(|defined| defined.holds(specimen))
    }
}
