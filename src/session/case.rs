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
use super::timer::stop_after;
use crate::analysis::Analysis;
use crate::formats::Form;
use crate::ir::Module;
use crate::khronos::Rules;
use crate::oracle::{LIMIT_FACTOR, Oracle, OracleError, Test, Verdict};
use crate::pipeline::Inputs;
use crate::pipeline::archive::modules_in;
use crate::pipeline::description::Pipeline;
use crate::probe::Target;
use crate::process::Cancel;
use crate::reducer::{self, Constraints, Job, ReduceError, Settings, Update};
use crate::report::{PipelineState, Report};
use crate::rules::Leniency;
use crate::subject;
use crate::trust::{self, CONFIRMATIONS, Chances, Change, Tally, Wary, first_pass};

/// A flaky or slowed test may need time beyond the limit to confirm the result. It gets half as much again,
/// or that of ten tests, or this.
const LEAST_GRACE: Duration = Duration::from_secs(5);

pub struct Case<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) test: Test<'a>,
    target: Target,
    /// What the module must stay defined on, if it must.
    pub inputs: Option<Inputs>,
    pub oracle: Box<dyn Oracle + 'a>,
    /// What a reproducer validates by. Only a guess until the module is checked.
    pub(super) rules: Rules,
    pub(super) started: Instant,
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
        if let (Some(inputs), true) = (&inputs, test.builds_pipeline()) {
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

    /// Finds the module fit to be reduced, and then interesting. The time limit runs from here. With
    /// `is_invalid`, its fault is no reason to refuse it.
    pub fn check(
        &mut self,
        words: &[u32],
        is_invalid: bool,
        abort: &Cancel,
    ) -> Result<Checked, SessionError> {
        let (stop, limit) = (abort.child(), self.session.request.time_limit);
        let started = Instant::now();
        let _time_limit = limit.map(|time| stop_after(time, &stop));
        let (mut checked, test_time) = match self.check_until(words, is_invalid, &stop, abort) {
            _ if abort.is_cancelled() => return Err(SessionError::Stopped),
            _ if stop.is_cancelled() => return Err(SessionError::OutOfTime),
            checked => checked?,
        };
        // The search ends early enough for its result to be confirmed in time.
        let left = limit.map(|limit| limit.saturating_sub(started.elapsed()));
        let confirming = test_time * CONFIRMATIONS as u32;
        checked._time_limit = left.map(|left| {
            let grace = (left / 2).max(test_time * LIMIT_FACTOR).max(LEAST_GRACE);
            [
                stop_after(left - confirming.min(left / 2), &stop),
                stop_after(left.saturating_add(grace), &checked.overtime),
            ]
        });
        Ok(checked)
    }

    /// Also gives the time that a test takes.
    fn check_until(
        &mut self,
        words: &[u32],
        is_invalid: bool,
        stop: &Cancel,
        abort: &Cancel,
    ) -> Result<(Checked, Duration), SessionError> {
        let (session, request) = (self.session, &self.session.request);
        let last = start::last_module(words)?;
        let archive = (*last != *words).then(|| words.to_vec());
        let (mut module, tools) = (
            start::parse(&last)?,
            &session.context.tools.stopped_by(stop.clone()),
        );
        let mut validation = session.validation(words, tools);
        if is_invalid {
            validation = validation.keeping_fault();
        }
        if archive.is_some() {
            for stage in modules_in(words) {
                start::standard(&start::parse(&stage)?, &validation, tools)?;
            }
        }
        tools.explain(&mut module);
        let find = |name| reducer::find_function(&Analysis::new(module.clone()), name);
        let settings = Settings {
            constraints: Constraints {
                target_function: request.target_function.as_deref().map_or(Ok(None), find)?,
                ..request.constraints.clone()
            },
            standard: start::standard(&module, &validation, tools)?,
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
        let run = |inputs| start::run_defined(module.clone(), inputs, stop);
        let run = self.inputs.as_ref().map(run).transpose()?;
        let lease = session.pool.acquire();
        let validator = start::validator(&last, &validation, lease.slot(), stop)?;
        let (chances, started) = (self.chances(), Instant::now());
        let (calibrated, tries) = first_pass(
            chances,
            || self.oracle.calibrate(words, lease.slot(), stop),
            |answer| {
                matches!(answer, Err(OracleError::InputNotInteresting(_))) && !stop.is_cancelled()
            },
        );
        calibrated?;
        let checked = Checked {
            module,
            archive,
            settings,
            may_stop_validating,
            validator,
            validation,
            tries,
            is_inexact: run.is_some_and(|run| !run.is_exact()),
            stop: stop.clone(),
            abort: abort.clone(),
            overtime: abort.child(),
            _time_limit: None,
            replaced: None,
        };
        Ok((checked, started.elapsed() / self.runs().max(tries) as u32))
    }

    fn chances(&self) -> Chances {
        Chances {
            retries: self.session.request.retries,
            is_generous: true,
            limit: self.oracle.time_limit(),
        }
    }

    /// How often the test's command has run, which a built-in test does several times to learn from it.
    fn runs(&self) -> usize {
        (self.oracle.tools().first()).map_or(0, |tool| tool.runner.runs())
    }

    /// Takes `words` in place of the checked module, if they obey the same rules and show the same failure.
    pub fn adopt(&self, checked: &mut Checked, words: &[u32]) -> Result<bool, SessionError> {
        let (stop, lease) = (&checked.stop, self.session.pool.acquire());
        let (tools, mut validation) = (
            self.session.context.tools.stopped_by(stop.clone()),
            checked.validation.clone(),
        );
        // The rules stay those of the input, though the other module may pass stricter ones.
        if let (Some(standard), Validation::Tools(demand)) =
            (&checked.settings.standard, &mut validation)
        {
            (demand.rules, demand.is_env_given) = (standard.rules.clone(), true);
        }
        let last = start::last_module(words)?;
        let fit = start::parse(&last).and_then(|mut module| {
            tools.explain(&mut module);
            self.check_defined(words, stop)?;
            start::validator(&last, &validation, lease.slot(), stop)?;
            Ok((start::standard(&module, &validation, &tools)?, module))
        });
        let test = || self.oracle.test(words, lease.slot(), stop);
        let is_miss = |answer: &_| matches!(answer, Ok(Verdict::Boring | Verdict::TimedOut));
        match fit.map(|fit| (fit, first_pass(self.chances(), test, is_miss))) {
            _ if checked.abort.is_cancelled() => Err(SessionError::Stopped),
            _ if stop.is_cancelled() => Err(SessionError::OutOfTime),
            Ok(((standard, module), (Ok(Verdict::Interesting), _))) => {
                checked.may_stop_validating &=
                    module.instructions.len() == checked.module.instructions.len();
                checked.settings.standard = standard;
                checked.replaced = Some(checked.words());
                checked.module = module;
                checked.archive = (*last != *words).then(|| words.to_vec());
                Ok(true)
            }
            Ok((_, (Err(error), _))) => Err(error.into()),
            _ => Ok(false),
        }
    }

    pub fn reduce(
        &self,
        checked: &mut Checked,
        search: Search,
        observe: &mut dyn FnMut(Event) -> io::Result<()>,
    ) -> Result<Report, ReduceError> {
        let (request, abort) = (&self.session.request, &checked.overtime);
        let first = Tally {
            shown: 1,
            runs: checked.tries,
        };
        let repeats = (request.retries, request.confirm);
        let words = checked.words();
        let input = checked.replaced.as_ref().unwrap_or(&words);
        let wary = Wary::new(search.oracle, (input, first), search.width, repeats);
        checked
            .replaced
            .take()
            .inspect(|_| wary.resume_from(&words));
        wary.count(self.runs().saturating_sub(checked.tries));
        drop((std::mem::take(&mut checked.module.instructions), words));
        let mut job = Job {
            tools: &self.session.context.tools.stopped_by(checked.stop.clone()),
            oracle: &wary,
            validator: checked.validator.as_ref().map(|it| it as &dyn Oracle),
            pool: &self.session.pool,
            stop: checked.stop.clone(),
            settings: Settings {
                width: Some(search.width),
                ..checked.settings.clone()
            },
        };
        let (mut reduced, mut confidence) =
            trust::reduce(&wary, &job, abort, None, &mut |it| tell(it, &wary, observe))?;
        let is_stuck =
            !reduced.stopped && reduced.after.instructions >= reduced.before.instructions;
        if is_stuck && checked.may_stop_validating {
            let note =
                "No instruction can go without a new fault, so the test alone judges from here";
            observe(Event::Note(note))?;
            job.settings.standard = None;
            (reduced, confidence) = trust::reduce(&wary, &job, abort, Some(reduced), &mut |it| {
                tell(it, &wary, observe)
            })?;
        }
        let reproducer = self.reproducer(
            search.inputs,
            Form::is_archive(search.output) || Pipeline::in_words(&reduced.words).is_some(),
        );
        let is_searched = !reduced.stopped && !request.constraints.keep_interface;
        Ok(Report {
            input: search.input.to_owned(),
            output: search.output.to_owned(),
            inputs: search.inputs.map(Path::to_owned),
            test: reproducer.as_given(),
            reproduce: reproducer.lines(search.output, &reduced.words),
            pipeline: PipelineState::of(
                &reduced.words,
                is_searched,
                &self.session.context.saving_tools,
            ),
            signature: self.oracle.signature(),
            programs: self.test.programs(),
            short_command: None,
            evidence: None,
            passing: None,
            invalid: None,
            disagreement: self.oracle.disagreement(&reduced.words),
            others: Vec::new(),
            validator: (job.settings.standard.as_ref()).map(|it| job.tools.release(&it.rules)),
            standard: job.settings.standard,
            jobs: search.width,
            timeout: self.oracle.time_limit(),
            elapsed: self.started.elapsed(),
            interrupted: checked.abort.is_cancelled(),
            confidence,
            reduced,
        })
    }

    /// `inputs` is where those were saved. An archive holds its own state, which takes no flags.
    pub fn reproducer<'s>(&'s self, inputs: Option<&'s Path>, is_archive: bool) -> Reproducer<'s> {
        let inputs = inputs.filter(|_| self.test.runs_module());
        let (request, test) = (&self.session.request, &self.test);
        let target = if is_archive {
            self.target.device_alone()
        } else {
            self.target.clone()
        };
        let mut commands = test.commands(&target, &self.rules, inputs.unwrap_or(Path::new("")));
        // Under looser rules the result may be one that would be held back from the driver.
        if (test.uses_device() || test.runs_module()) && !request.validation.is_default() {
            commands[0] += " --no-validate";
        }
        Reproducer {
            request,
            test,
            commands,
            inputs,
            is_archive,
        }
    }
}

fn tell(
    change: Change,
    wary: &Wary,
    observe: &mut dyn FnMut(Event) -> io::Result<()>,
) -> io::Result<()> {
    let public = |progress: &reducer::Progress| Progress {
        instructions: progress.size.instructions,
        bytes: progress.size.bytes,
        tests: wary.tests(),
        pass: progress.pass,
        is_polish: progress.is_polish,
    };
    match change {
        Change::Search(Update::Best { words, progress }) => {
            observe(Event::Best(words, public(progress)))
        }
        Change::Search(Update::Testing(progress)) => observe(Event::Testing(public(progress))),
        Change::Search(Update::Ending(_)) => Ok(()),
        Change::Search(Update::Decision(line)) => observe(Event::Decision(line)),
        Change::Flaky(Tally { shown, runs }) => observe(Event::Note(&format!(
            "The test has contradicted itself, so it is repeated from here on; the input passed {shown} of {runs} runs"
        ))),
        Change::Back(words) => {
            let instructions = subject::size(words).instructions;
            observe(Event::Back(words))?;
            observe(Event::Note(&format!(
                "Going back to {instructions} instructions: the smaller modules lack the bug"
            )))
        }
    }
}
