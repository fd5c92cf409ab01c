//! Gives each module of a triage the test that a single reduction would give it.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use crate::cli::args::Args;
use crate::cli::context::Context;
use crate::cli::error::CliError;
use crate::cli::probe::DeviceInfo;
use crate::cli::{evidence, judges};
use crate::oracle::{Insistent, Oracle, Script, ScriptOptions};
use crate::passes::Selection;
use crate::pipeline::Inputs;
use crate::start::Validation;
use crate::triage::{INPUTS, Judge, Plan, REDUCED, Tester};

pub struct Flags<'a> {
    args: Args,
    /// For the crashes that `args` meet, if they seek something else.
    crash_args: Args,
    inputs: Option<Inputs>,
    device: Option<DeviceInfo>,
    validator: Option<Script>,
    versions: OnceLock<Vec<String>>,
    context: &'a Context,
}

impl<'a> Flags<'a> {
    /// Fails on the mistakes that would spoil every file.
    pub fn new(args: Args, context: &'a Context) -> Result<Self, CliError> {
        Selection::new(&args.shrink.only, &args.shrink.skip)?;
        let inputs = args
            .test
            .uses_interpreter()
            .then(|| args.test.inputs.read())
            .transpose()?;
        judges::oracle(&args, inputs.as_ref(), judges::options(&args.test, context))?;
        let mut crash_args = args.clone();
        let test = &mut crash_args.test;
        test.crash = test.crash.take().or(test.hang.take());
        test.driver |= std::mem::take(&mut test.wrong_result);
        let validator = args.validation.validator.as_deref();
        Ok(Self {
            validator: validator
                .map(|command| Script::new(command, ScriptOptions::default()))
                .transpose()?,
            device: judges::device(&args, context)?,
            versions: OnceLock::new(),
            args,
            crash_args,
            inputs,
            context,
        })
    }

    fn for_module(
        &self,
        words: &[u32],
        seeks_crash: bool,
    ) -> Result<(Args, Option<Inputs>), CliError> {
        let args = if seeks_crash {
            &self.crash_args
        } else {
            &self.args
        };
        let fit = |inputs: &Inputs| {
            crate::cli::args::with_flags(inputs.clone(), &args.test.device, words, self.context)
        };
        let inputs = self.inputs.as_ref().map(fit).transpose()?;
        Ok((
            judges::with_flags_for(inputs.as_ref(), args, words, self.context)?,
            inputs,
        ))
    }
}

fn saved_inputs(args: &Args) -> Option<&'static Path> {
    args.test.wrong_result.then_some(Path::new(INPUTS))
}

impl Tester for Flags<'_> {
    fn judge(
        &self,
        words: &[u32],
        seeks_crash: bool,
        limit: Option<Duration>,
    ) -> Result<Judge, String> {
        let judge = || -> Result<Judge, CliError> {
            let (args, defined) = self.for_module(words, seeks_crash)?;
            let mut options = judges::options(&args.test, self.context);
            options.timeout = options.timeout.or(limit);
            let oracle = judges::oracle(&args, defined.as_ref(), options)?;
            Ok(Judge {
                oracle: Insistent::new(oracle, args.test.retries, args.test.confirm),
                defined,
            })
        };
        judge().map_err(|error| error.to_string())
    }

    fn plan(&self, words: &[u32], seeks_crash: bool) -> Result<Plan, String> {
        let plan = || -> Result<Plan, CliError> {
            let (args, _) = self.for_module(words, seeks_crash)?;
            let inputs = saved_inputs(&args);
            let mut settings = args.shrink.settings(words)?;
            settings.fail_on_invalid = args.validation.fail_on_validation_error;
            let versions = self.versions.get_or_init(|| match &self.device {
                Some(device) => vec![device.description.clone()],
                None => evidence::versions(&args),
            });
            Ok(Plan {
                settings,
                command: evidence::commands(&args, inputs).join("\n"),
                reproduce: evidence::reproduce(&args, Path::new(REDUCED), inputs),
                versions: versions.clone(),
            })
        };
        plan().map_err(|error| error.to_string())
    }

    fn script(&self, words: &[u32], seeks_crash: bool) -> Result<String, String> {
        (self.for_module(words, seeks_crash))
            .and_then(|(args, _)| evidence::script(&args, REDUCED, saved_inputs(&args)))
            .map_err(|error| error.to_string())
    }

    fn validation(&self, words: &[u32]) -> Validation {
        judges::validation(&self.args, self.device.as_ref(), words, self.context)
    }

    fn validator(&self) -> Option<&dyn Oracle> {
        self.validator.as_ref().map(|script| script as &dyn Oracle)
    }
}
