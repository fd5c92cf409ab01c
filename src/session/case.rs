//! A session's test, fitted to one module: check, reduce and report.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::error::SessionError;
use super::event::{Event, Progress};
use super::inputs;
use super::open::Session;
use super::reproduce::Reproducer;
use super::request::Validation;
use super::start::{self, Checked};
use super::timer::Timer;
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::Rules;
use crate::oracle::{Insistent, Oracle, OracleError, Test};
use crate::pipeline::Inputs;
use crate::probe::Target;
use crate::process::Cancel;
use crate::reducer::{self, Constraints, Job, ReduceError, Reduced, Settings, Update};
use crate::report::Report;
use crate::rules::Leniency;

pub struct Case<'a> {
    pub(super) session: &'a Session<'a>,
    test: Test<'a>,
    target: Target,
    /// What the module must stay defined on, if it must.
    pub inputs: Option<Inputs>,
    pub oracle: Box<dyn Oracle + 'a>,
    /// What a reproducer validates by. Only a guess until the module is checked.
    rules: Rules,
    started: Instant,
}

pub struct Search<'a> {
    /// The case's own, or one that stands in front of it.
    pub oracle: &'a dyn Oracle,
    /// How many tests run at once.
    pub width: usize,
    /// What the report calls the input, the result, and the saved inputs.
    pub input: &'a Path,
    pub output: &'a Path,
    pub inputs: Option<&'a Path>,
}

impl<'a> Case<'a> {
    /// `limit` is for a test that has no time limit of its own.
    pub fn new(
        session: &'a Session<'a>,
        test: Test<'a>,
        words: &[u32],
        limit: Option<Duration>,
    ) -> Result<Self, SessionError> {
        let (request, tools) = (&session.request, &session.context.tools);
        let mut target = request.target.clone();
        let fit = || inputs::fit(&request.inputs, &target, words, tools);
        let mut inputs = request.uses_interpreter().then(fit).transpose()?;
        if let (Some(inputs), Test::Driver(_)) = (&inputs, &test) {
            inputs::aim(&mut target, inputs, words, tools)?;
        }
        let demand = request.validation.demand();
        let guess = (demand.rules.loosest_of_client(words)).filter(|_| !demand.is_env_given);
        if let (Some(inputs), Test::WrongResult) = (&mut inputs, &test) {
            let refusal = |answer| {
                OracleError::InputNotInteresting(format!(
                    "cannot learn the device's subgroups: {answer}"
                ))
            };
            inputs::learn_subgroups(inputs, &target, words, session.context)?.map_err(refusal)?;
        }
        Ok(Case {
            rules: guess.unwrap_or(demand.rules),
            oracle: session.oracle(&test, &target, inputs.as_ref(), limit)?,
            started: Instant::now(),
            session,
            test,
            target,
            inputs,
        })
    }

    /// Whether the module runs defined, if it has to.
    pub fn check_defined(&self, words: &[u32], stop: &Cancel) -> Result<(), SessionError> {
        let run = |inputs| start::run_defined(Module::from_words(words)?, inputs, stop).map(drop);
        self.inputs.as_ref().map_or(Ok(()), run)
    }

    /// Finds the module fit to be reduced, and then interesting. The time limit runs from here.
    pub fn check(
        &mut self,
        words: &[u32],
        validation: &Validation,
        abort: &Cancel,
    ) -> Result<Checked, SessionError> {
        let (session, stop) = (self.session, abort.child());
        let (request, expiring) = (&session.request, stop.clone());
        let time_limit =
            (request.time_limit).map(|time| Timer::after(time, move || expiring.cancel()));
        let (mut module, tools) = (start::parse(words)?, &session.context.tools);
        tools.explain(&mut module);
        let find = |name| reducer::find_function(&Analysis::new(module.clone()), name);
        let settings = Settings {
            constraints: Constraints {
                target_function: request.target_function.as_deref().map_or(Ok(None), find)?,
                ..request.constraints.clone()
            },
            standard: start::standard(&module, validation, tools)?,
            passes: session.passes.clone(),
            step_limit: request.step_limit,
            fail_on_invalid: request.fail_on_invalid,
            defined: self.inputs.clone(),
            width: None,
        };
        if let Some(standard) = &settings.standard {
            self.rules = standard.rules.clone();
        }
        let may_stop_validating = settings.standard.is_some()
            && validation.demand().leniency == Leniency::KeepFault
            && !matches!(self.test, Test::Invalid);
        let run = |inputs| start::run_defined(module.clone(), inputs, &stop);
        let run = self.inputs.as_ref().map(run).transpose()?;
        let lease = session.pool.acquire();
        let validator = start::validator(words, validation, lease.slot(), &stop)?;
        let question = (words, lease.slot(), &stop);
        let tests = Insistent::calibrate(&mut *self.oracle, request.retries, question)?;
        if stop.is_cancelled() {
            return Err(SessionError::Stopped);
        }
        Ok(Checked {
            module,
            settings,
            may_stop_validating,
            validator,
            tests,
            is_inexact: run.is_some_and(|run| !run.is_exact()),
            stop,
            abort: abort.clone(),
            _time_limit: time_limit,
        })
    }

    pub fn reduce(
        &self,
        checked: Checked,
        search: Search,
        observe: &mut dyn FnMut(Event) -> io::Result<()>,
    ) -> Result<Report, ReduceError> {
        let request = &self.session.request;
        let oracle = Insistent::new(search.oracle, request.retries, request.confirm);
        let mut job = Job {
            tools: &self.session.context.tools,
            oracle: &oracle,
            validator: checked.validator.as_ref().map(|it| it as &dyn Oracle),
            pool: &self.session.pool,
            stop: checked.stop,
            abort: checked.abort,
            settings: Settings {
                width: Some(search.width),
                ..checked.settings
            },
        };
        let mut reduced = search_from(checked.module, &job, checked.tests, observe)?;
        let is_stuck =
            !reduced.stopped && reduced.after.instructions >= reduced.before.instructions;
        if is_stuck
            && checked.may_stop_validating
            && let Ok(mut module) = Module::from_words(&reduced.words)
        {
            let note =
                "No instruction can go without a new fault, so the test alone judges from here";
            observe(Event::Note(note))?;
            job.tools.explain(&mut module);
            job.settings.standard = None;
            let steps = reduced.tests - checked.tests;
            job.settings.step_limit = request.step_limit.map(|it| it.saturating_sub(steps));
            let earlier = reduced;
            reduced = search_from(module, &job, earlier.tests, observe)?;
            reduced.before = earlier.before;
            reduced.timeouts += earlier.timeouts;
            reduced.history.splice(..1, earlier.history);
        }
        reduced.tests += oracle.extra_tests();
        let reproducer = self.reproducer(search.inputs);
        Ok(Report {
            input: search.input.to_owned(),
            output: search.output.to_owned(),
            inputs: search.inputs.map(Path::to_owned),
            test: reproducer.as_given(),
            reproduce: reproducer.lines(search.output),
            signature: self.oracle.signature(),
            disagreement: self.oracle.disagreement(&reduced.words),
            others: Vec::new(),
            validator: (job.settings.standard.as_ref()).map(|it| job.tools.release(&it.rules)),
            standard: job.settings.standard,
            jobs: search.width,
            timeout: self.oracle.time_limit(),
            elapsed: self.started.elapsed(),
            interrupted: job.abort.is_cancelled(),
            reduced,
        })
    }

    /// `inputs` is where those were saved.
    pub fn reproducer<'s>(&'s self, inputs: Option<&'s Path>) -> Reproducer<'s> {
        let inputs = inputs.filter(|_| self.test.runs_module());
        let (request, test) = (&self.session.request, &self.test);
        let mut commands =
            test.commands(&self.target, &self.rules, inputs.unwrap_or(Path::new("")));
        // Under looser rules the result may be one that would be held back from the driver.
        if (test.uses_device() || test.runs_module()) && !request.validation.is_default() {
            commands[0] += " --no-validate";
        }
        Reproducer {
            request,
            test,
            commands,
            inputs,
        }
    }
}

/// Counts its tests after `earlier` ones.
fn search_from(
    module: Module,
    job: &Job,
    earlier: usize,
    observe: &mut dyn FnMut(Event) -> io::Result<()>,
) -> Result<Reduced, ReduceError> {
    let public = |progress: &reducer::Progress| Progress {
        instructions: progress.size.instructions,
        bytes: progress.size.bytes,
        tests: progress.tests + earlier,
        pass: progress.pass,
    };
    let mut reduced = reducer::reduce(module, job, &mut |update| match update {
        Update::Best { words, progress } => observe(Event::Best(words, public(progress))),
        Update::Round(progress) => observe(Event::Testing(public(progress))),
    })?;
    reduced.tests += earlier;
    (reduced.history.iter_mut()).for_each(|(tests, _)| *tests += earlier);
    Ok(reduced)
}
