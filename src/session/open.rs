//! A request that has been found workable, with what all its modules share.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::context::Context;
use super::error::SessionError;
use super::request::{Request, Validation};
use super::{start, versions};
use crate::khronos::{Rules, Tools};
use crate::oracle::{Oracle, OracleError, Pool, RunOptions, Setup, Slot, Test};
use crate::passes::Selection;
use crate::pipeline::archive::modules_in;
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::FEATURE_FLAGS;
use crate::pipeline::{Inputs, PlanError};
use crate::probe::{DeviceInfo, ProbeError, Target};
use crate::process::Cancel;
use crate::report::{Report, View};
use crate::rules::{Demand, Leniency};

pub struct Session<'a> {
    pub request: Request<'a>,
    pub context: &'a Context,
    pub pool: Pool,
    pub(super) passes: Selection,
    /// The modules of `--with`.
    pub(super) companions: Vec<Vec<u32>>,
    device: Option<DeviceInfo>,
    versions: OnceLock<Vec<String>>,
}

impl<'a> Session<'a> {
    /// Fails on the mistakes that would spoil every module.
    pub fn open(mut request: Request<'a>, context: &'a Context) -> Result<Self, SessionError> {
        let mut passes = Selection::new(&request.only, &request.skip)?;
        if context.worker.is_none() && request.only.is_empty() {
            passes.exclude_optimiser();
        }
        request.options.assembly = (request.hands_assembly).then(|| Arc::clone(&context.tools));
        request.target.may_be_invalid = request.validation.demand().leniency == Leniency::KeepFault;
        let with = request
            .target
            .with
            .iter()
            .map(|path| context.load(path.as_ref()));
        let companions = with.collect::<Result<Vec<_>, _>>()?;
        if request.hands_archive {
            let (target, with) = (request.target.clone(), companions.clone());
            let tools = Arc::clone(&context.tools);
            request.options.archive = Some(Arc::new(move |it| target.pipeline(it, &with, &tools)));
        }
        let find_device = || device(&request.target, context);
        let session = Session {
            pool: Pool::new(request.jobs.unwrap_or_else(Pool::default_jobs)),
            device: request.test.uses_device().then(find_device).transpose()?,
            versions: OnceLock::new(),
            companions,
            request,
            context,
            passes,
        };
        session.oracle(&session.request.test, &session.request.target, None, None)?;
        Ok(session)
    }

    /// `limit` is for a test that has no time limit of its own.
    pub(super) fn oracle(
        &self,
        test: &Test<'a>,
        target: &Target,
        inputs: Option<&Inputs>,
        limit: Option<Duration>,
    ) -> Result<Box<dyn Oracle + 'a>, OracleError> {
        let request = &self.request;
        test.oracle(Setup {
            options: RunOptions {
                timeout: request.options.timeout.or(limit),
                ..request.options.clone()
            },
            target,
            inputs,
            probe: self.context.probe(),
            tools: &self.context.tools,
            demand: request.validation.demand(),
        })
    }

    /// A driver need only take what is valid for its own Vulkan version, with those features that the
    /// module needs.
    pub(super) fn validation(&self, words: &[u32], tools: &Tools) -> Validation {
        let asked = &self.request.validation;
        let (Validation::Tools(demand), Some(device)) = (asked, &self.device) else {
            return match self.request.test {
                Test::Invalid => asked.keeping_fault(),
                _ => asked.clone(),
            };
        };
        let env = format!("vulkan1.{}", device.minor_version.min(4));
        let rules = match demand.is_env_given {
            true => demand.rules.clone(),
            false => demand
                .rules
                .in_env_of(&Rules::named(&env).expect("a known environment")),
        };
        let mut needed = Vec::new();
        for module in modules_in(words) {
            let place = |flags: &[&str]| {
                let complaint = tools.complaint(&module, &rules.clone().with_flags(flags));
                Some(complaint.ok()?.map(|it| it.at))
            };
            if place(&[]) != Some(None) {
                let loosest = place(&FEATURE_FLAGS);
                let others =
                    |flag| Vec::from_iter(FEATURE_FLAGS.into_iter().filter(|it| *it != flag));
                needed.extend(
                    FEATURE_FLAGS
                        .into_iter()
                        .filter(|flag| place(&others(*flag)) != loosest),
                );
            }
        }
        Validation::Tools(Demand {
            rules: rules.with_flags(&needed),
            is_env_given: true,
            leniency: match demand.leniency {
                Leniency::EitherRelease => Leniency::None,
                other => other,
            },
        })
    }

    /// Quickly. A caller that holds a slot must give it, since no other may ever come free.
    pub fn check_valid(
        &self,
        words: &[u32],
        held: Option<Slot>,
        stop: &Cancel,
    ) -> Result<(), SessionError> {
        let modules = modules_in(words);
        let parsed = modules.iter().map(|module| start::parse(module));
        let parsed = parsed.collect::<Result<Vec<_>, _>>()?;
        let validation = self.validation(words, &self.context.tools);
        let needs_slot = held.is_none() && matches!(validation, Validation::Command(_));
        let lease = needs_slot.then(|| self.pool.acquire());
        for (module, words) in parsed.iter().zip(&modules) {
            start::check_valid(module, &validation, &self.context.tools)?;
            if let Some(slot) = held.or(lease.as_ref().map(|lease| lease.slot())) {
                start::validator(words, &validation, slot, stop)?;
            }
        }
        Ok(())
    }

    /// The pipeline that these words are, or the one round the module that they are.
    pub(super) fn pipeline(&self, words: &[u32]) -> Result<Pipeline, PlanError> {
        (self.request.target).pipeline(words, &self.companions, &self.context.saving_tools)
    }

    pub fn device(&self) -> Option<&DeviceInfo> {
        self.device.as_ref()
    }

    /// The text of the report that goes to `path`.
    pub fn render(&self, report: &Report, view: View, path: &Path) -> String {
        report.render(view, path, || self.versions(), &self.context.saving_tools)
    }

    /// A line for each tool or device under test.
    fn versions(&self) -> &[String] {
        self.versions.get_or_init(|| match &self.device {
            Some(device) => vec![device.description.clone()],
            None => versions::of(self.request.test.tools()),
        })
    }
}

/// Without this check, a missing device would pass for the bug.
fn device(target: &Target, context: &Context) -> Result<DeviceInfo, SessionError> {
    match context.probe()?.device(target)? {
        device if device.minor_version >= 2 => Ok(device),
        _ => Err(ProbeError::Failed("the device lacks Vulkan 1.2".into()).into()),
    }
}
