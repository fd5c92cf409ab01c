//! The library's way into a reduction.

use std::path::PathBuf;
use std::time::Duration;

use super::context::Context;
use super::error::SessionError;
use super::event::{Event, Progress};
use super::files::Files;
use super::open::Session;
use super::public::{Error, Reduction};
use super::request::{Request, Validation};
use super::{inputs, single};
use crate::khronos::Rules;
use crate::oracle::{CommandLine, Predicate, PredicateError, Test};
use crate::process::Cancel;

type Callback<'a, T> = Box<dyn FnMut(&T) + 'a>;

/// Sets up and runs one reduction. Modules are words in the machine's byte order.
///
/// See the [crate's documentation](crate) for an example.
#[must_use = "nothing happens until `reduce` is called"]
pub struct Reducer<'a> {
    request: Request<'static>,
    predicate: Option<Box<Predicate<'a>>>,
    on_best: Callback<'a, [u32]>,
    on_progress: Callback<'a, Progress>,
    expect: Option<String>,
    validate: bool,
    target_env: Option<String>,
    files: Files,
    worker: Option<PathBuf>,
    cancel: Cancel,
}

impl<'a> Reducer<'a> {
    /// A reducer that keeps candidates for which `is_interesting` is true.
    ///
    /// The predicate sees only valid modules. It is called from several threads at once unless
    /// [`jobs`](Self::jobs) is 1.
    pub fn new(is_interesting: impl Fn(&[u32]) -> bool + Sync + 'a) -> Self {
        Self::fallible(move |words| Ok::<_, PredicateError>(is_interesting(words)))
    }

    /// As [`new`](Self::new), with a predicate whose error ends the reduction.
    pub fn fallible<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
        is_interesting: impl Fn(&[u32]) -> Result<bool, E> + Sync + 'a,
    ) -> Self {
        Reducer {
            predicate: Some(Box::new(move |words| {
                is_interesting(words).map_err(E::into)
            })),
            ..Self::of(Test::default())
        }
    }

    /// As `--test`: the command exits with 0.
    pub fn script(command: impl Into<String>) -> Self {
        Self::of(Test::Script(CommandLine::Text(command.into())))
    }

    /// As `--crash`: the command fails in the same way as on the input.
    pub fn crash(command: impl Into<String>) -> Self {
        Self::of(Test::Crash(command.into(), None))
    }

    /// As `--hang`: the command is still running `after` its start.
    pub fn hang(command: impl Into<String>, after: Duration) -> Self {
        Self::of(Test::Hang(command.into(), after))
    }

    /// As `--differ`: both commands succeed, and print different things.
    pub fn differ(first: impl Into<String>, second: impl Into<String>) -> Self {
        Self::of(Test::Differ([first.into(), second.into()]))
    }

    /// As `--invalid`: the validator complains as it does of the input.
    pub fn invalid() -> Self {
        Self::of(Test::Invalid)
    }

    /// As `--driver`: the Vulkan driver fails. It needs a [`worker`](Self::worker).
    pub fn driver() -> Self {
        Self::of(Test::Driver(None))
    }

    /// As `--wrong-result`: the Vulkan driver computes something wrong. It needs a
    /// [`worker`](Self::worker).
    pub fn wrong_result() -> Self {
        Self::of(Test::WrongResult)
    }

    /// As `--miscompile`: the command prints a translation that means something else.
    pub fn miscompile(command: impl Into<String>) -> Self {
        Self::of(Test::Miscompile(command.into()))
    }

    fn of(test: Test<'static>) -> Self {
        Reducer {
            request: Request::new(test),
            predicate: None,
            on_best: Box::new(|_| {}),
            on_progress: Box::new(|_| {}),
            expect: None,
            validate: true,
            target_env: None,
            files: Files::default(),
            worker: None,
            cancel: Cancel::default(),
        }
    }

    /// As `--expect`: what a crash must print, in place of the input's message.
    pub fn expect(mut self, regex: impl Into<String>) -> Self {
        self.expect = Some(regex.into());
        self
    }

    /// As `--device`: the Vulkan device's number, or part of its name.
    pub fn device(mut self, device: impl Into<String>) -> Self {
        self.request.target.device = Some(device.into());
        self
    }

    /// As `--defined`: tests only candidates that run without undefined behaviour.
    pub fn defined(mut self, defined: bool) -> Self {
        self.request.defined = defined;
        self
    }

    /// As `--inputs`: the file with the data that the shader runs on.
    pub fn inputs(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.inputs = Some(file.into());
        self
    }

    /// As `--timeout`: kills a command that runs longer.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.request.options.timeout = Some(timeout);
        self
    }

    /// Ends with the best module so far after this long. A predicate that is running is waited for.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.request.time_limit = Some(limit);
        self
    }

    /// Ends with the best module so far after testing this many candidates.
    pub fn step_limit(mut self, candidates: usize) -> Self {
        self.request.step_limit = Some(candidates);
        self
    }

    /// Ends with the best module so far, and with no last test of it, once `cancel` is cancelled.
    pub fn cancelled_by(mut self, cancel: Cancel) -> Self {
        self.cancel = cancel;
        self
    }

    /// As `--output`: keeps the best module so far in this file.
    pub fn output(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.output = Some(file.into());
        self
    }

    /// As `--report`: writes a `.md`, `.html` or `.json` file. Calls add up. A report refers to the
    /// [`output`](Self::output), which is `reduced.spv` unless it is given.
    pub fn report(mut self, file: impl Into<PathBuf>) -> Self {
        self.files.reports.push(file.into());
        self.files.output.get_or_insert("reduced.spv".into());
        self
    }

    /// Calls `callback`, on the calling thread, whenever tests start or one brings a gain.
    pub fn on_progress(mut self, callback: impl FnMut(&Progress) + 'a) -> Self {
        self.on_progress = Box::new(callback);
        self
    }

    /// Calls `callback`, on the calling thread, with each module that is the best so far. If the
    /// test has passed one by accident, an earlier and larger one follows.
    pub fn on_best(mut self, callback: impl FnMut(&[u32]) + 'a) -> Self {
        self.on_best = Box::new(callback);
        self
    }

    /// Tests up to `jobs` candidates at once (at least one). The default is the number of cores.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.request.jobs = Some(jobs);
        self
    }

    /// Validates for one of spirv-val's environments, such as `vulkan1.3` or `spv1.6`. The default
    /// is the strictest that the input passes.
    pub fn target_env(mut self, name: impl Into<String>) -> Self {
        self.target_env = Some(name.into());
        self
    }

    /// With `false`, the input need only split into instructions, and candidates may keep its fault.
    pub fn validate(mut self, validate: bool) -> Self {
        self.validate = validate;
        self
    }

    /// Runs only these passes, named as by `spv-reduce --list-passes`. Calls add up.
    pub fn only(mut self, passes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.only.extend(passes.into_iter().map(Into::into));
        self
    }

    /// Leaves out these passes. Calls add up.
    pub fn skip(mut self, passes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.request.skip.extend(passes.into_iter().map(Into::into));
        self
    }

    /// Keeps entry points, descriptors, push constants, inputs, outputs and their layouts, so that
    /// the result still fits the application's pipeline.
    pub fn keep_interface(mut self, keep: bool) -> Self {
        self.request.constraints.keep_interface = keep;
        self
    }

    /// Keeps the name of whatever survives.
    pub fn keep_names(mut self, keep: bool) -> Self {
        self.request.constraints.keep_names = keep;
        self
    }

    /// Introduces no `OpUndef`.
    pub fn no_undef(mut self, forbid: bool) -> Self {
        self.request.constraints.no_undef = forbid;
        self
    }

    /// Changes only the body of the function with this name or decimal id, though globals may be
    /// added for it. `"0"` means all functions.
    pub fn target_function(mut self, name_or_id: impl Into<String>) -> Self {
        self.request.target_function = Some(name_or_id.into());
        self
    }

    /// Runs SPIRV-Tools and the Vulkan driver in children of `program`: an `spv-reduce` executable of
    /// this version, or your own if it calls [`serve_if_asked`](crate::serve_if_asked).
    ///
    /// Without a worker SPIRV-Tools runs in this process, and a module that crashes or hangs it
    /// does the same to the caller. The optimiser is by far the likeliest to, so its passes
    /// (`opt-*`) then run only if [`only`](Self::only) names them.
    pub fn worker(mut self, program: impl Into<PathBuf>) -> Self {
        self.worker = Some(program.into());
        self
    }

    /// Reduces `input`, which must be valid and interesting, until no pass helps.
    pub fn reduce(self, input: &[u32]) -> Result<Reduction, Error> {
        self.run(input).map_err(Error)
    }

    fn run(mut self, input: &[u32]) -> Result<Reduction, SessionError> {
        let mut request: Request = self.request;
        let test = self
            .predicate
            .as_deref()
            .map_or(request.test, Test::Closure);
        let expect = self.expect.as_deref().map(regex::Regex::new).transpose()?;
        request.test = Test::with_details(Some(test), (expect, None))?;
        let rules = self.target_env.as_deref().map(Rules::named).transpose()?;
        request.validation = Validation::with(rules, &[]);
        if !self.validate {
            request.validation = request.validation.keeping_fault();
        }
        request.inputs = inputs::read(self.files.inputs.as_deref())?;
        let context = Context::new(self.worker, self.cancel);
        let files = self.files.output.is_some().then_some(&self.files);
        let session = Session::open(request, &context)?;
        let report = single::reduce(&session, input, files, &mut |event| match event {
            Event::Best(words, progress) => {
                (self.on_best)(words);
                (self.on_progress)(&progress);
            }
            Event::Back(words) => (self.on_best)(words),
            Event::Testing(progress) => (self.on_progress)(&progress),
            _ => {}
        });
        report.map(Reduction::of)
    }
}
