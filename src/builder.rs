//! The library's way into a reduction.

use std::path::PathBuf;

use crate::error::{Error, ErrorKind};
use crate::khronos::{Rules, Tools};
use crate::oracle::{Pool, Predicate};
use crate::passes::Selection;
use crate::process::Cancel;
use crate::reducer::{self, Constraints, Job, Settings, Update};
use crate::start::{self, INPUT_TESTS, Validation};

type Test<'a> = Box<dyn Fn(&[u32]) -> bool + Sync + 'a>;
type Callback<'a> = Box<dyn FnMut(&[u32]) + 'a>;

/// Sets up and runs one reduction. Modules are words in the machine's byte order.
///
/// See the [crate's documentation](crate) for an example.
#[must_use = "nothing happens until `reduce` is called"]
pub struct Reducer<'a> {
    predicate: Test<'a>,
    on_best: Callback<'a>,
    jobs: usize,
    validate: bool,
    target_env: Option<String>,
    only: Vec<String>,
    skip: Vec<String>,
    constraints: Constraints,
    target_function: Option<String>,
    worker: Option<PathBuf>,
}

impl<'a> Reducer<'a> {
    /// A reducer that keeps candidates for which `is_interesting` is true.
    ///
    /// The predicate sees only valid modules. It is called from several threads at once unless
    /// [`jobs`](Self::jobs) is 1.
    pub fn new(is_interesting: impl Fn(&[u32]) -> bool + Sync + 'a) -> Self {
        Reducer {
            predicate: Box::new(is_interesting),
            on_best: Box::new(|_| {}),
            jobs: Pool::default_jobs(),
            validate: true,
            target_env: None,
            only: Vec::new(),
            skip: Vec::new(),
            constraints: Constraints::default(),
            target_function: None,
            worker: None,
        }
    }

    /// Calls `callback`, on the calling thread, with each module that is the best so far.
    pub fn on_best(mut self, callback: impl FnMut(&[u32]) + 'a) -> Self {
        self.on_best = Box::new(callback);
        self
    }

    /// Tests up to `jobs` candidates at once (at least one). The default is the number of cores.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.jobs = jobs;
        self
    }

    /// Validates for one of spirv-val's environments, such as `vulkan1.3` or `spv1.6`. The default
    /// is the strictest that the input passes.
    pub fn target_env(mut self, name: impl Into<String>) -> Self {
        self.target_env = Some(name.into());
        self
    }

    /// With `false`, nothing is validated, and the input need only split into instructions.
    pub fn validate(mut self, validate: bool) -> Self {
        self.validate = validate;
        self
    }

    /// Runs only these passes, named as by `spv-reduce --list-passes`. Calls add up.
    pub fn only(mut self, passes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.only.extend(passes.into_iter().map(Into::into));
        self
    }

    /// Leaves out these passes. Calls add up.
    pub fn skip(mut self, passes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.skip.extend(passes.into_iter().map(Into::into));
        self
    }

    /// Keeps entry points, descriptors, push constants, inputs, outputs and their layouts, so that
    /// the result still fits the application's pipeline.
    pub fn keep_interface(mut self, keep: bool) -> Self {
        self.constraints.keep_interface = keep;
        self
    }

    /// Keeps the name of whatever survives.
    pub fn keep_names(mut self, keep: bool) -> Self {
        self.constraints.keep_names = keep;
        self
    }

    /// Introduces no `OpUndef`.
    pub fn no_undef(mut self, forbid: bool) -> Self {
        self.constraints.no_undef = forbid;
        self
    }

    /// Changes only the body of the function with this name or decimal id, though globals may be
    /// added for it. `"0"` means all functions.
    pub fn target_function(mut self, name_or_id: impl Into<String>) -> Self {
        self.target_function = Some(name_or_id.into());
        self
    }

    /// Runs SPIRV-Tools in children of `program`, an `spv-reduce` executable of this version.
    ///
    /// Without a worker SPIRV-Tools runs in this process, and a module that crashes or hangs it
    /// does the same to the caller. The optimiser is by far the likeliest to, so its passes
    /// (`opt-*`) then run only if [`only`](Self::only) names them.
    pub fn worker(mut self, program: impl Into<PathBuf>) -> Self {
        self.worker = Some(program.into());
        self
    }

    /// Reduces `input`, which must be valid and interesting, until no pass helps.
    pub fn reduce(mut self, input: &[u32]) -> Result<Reduction, Error> {
        let mut passes = Selection::new(&self.only, &self.skip)
            .map_err(|cause| Error::new(ErrorKind::UnknownName, cause))?;
        if self.worker.is_none() && self.only.is_empty() {
            passes.exclude_optimiser();
        }
        let constraints = Constraints {
            target_function: start::target_function(input, self.target_function.as_deref())
                .map_err(Error::at_start)?,
            ..self.constraints
        };
        let rules = (self.target_env.as_deref().map(Rules::named).transpose())
            .map_err(|cause| Error::new(ErrorKind::UnknownName, cause))?;
        let validation = match rules {
            _ if !self.validate => Validation::Off,
            Some(rules) => Validation::Given(rules),
            None => Validation::Strictest(Vec::new()),
        };
        let tools = self
            .worker
            .map_or_else(Tools::in_process, Tools::with_worker);
        let (pool, stop) = (Pool::new(self.jobs), Cancel::default());
        let mut oracle = Predicate(self.predicate);

        let start::Checked { module, rules, .. } =
            start::check_input(input, validation, None, &tools, &mut oracle, &pool, &stop)
                .map_err(Error::at_start)?;
        let settings = Settings {
            rules,
            passes,
            constraints,
            ..Settings::default()
        };
        let job = Job {
            tools: &tools,
            oracle: &oracle,
            validator: None,
            pool: &pool,
            abort: stop.clone(),
            stop,
            settings,
        };
        let outcome = reducer::reduce(module, &job, &mut |event| {
            if let Update::Best { words, .. } = event {
                (self.on_best)(words);
            }
            Ok(())
        })
        .map_err(|cause| Error::new(ErrorKind::Other, cause))?;
        Ok(Reduction {
            instructions: outcome.after.instructions,
            tests: outcome.tests + INPUT_TESTS,
            words: outcome.words,
            passes: outcome.passes,
            validator_time: outcome.validator_time,
        })
    }
}

/// The result of [`Reducer::reduce`].
#[derive(Clone, Debug)]
pub struct Reduction {
    words: Vec<u32>,
    instructions: usize,
    tests: usize,
    passes: Vec<reducer::PassGain>,
    validator_time: std::time::Duration,
}

impl Reduction {
    /// The smallest interesting module found.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The number of instructions in that module.
    pub fn instructions(&self) -> usize {
        self.instructions
    }

    /// The number of tests started, the input's included.
    pub fn tests(&self) -> usize {
        self.tests
    }

    /// For the benchmarks, and not part of the stable API: the time spent validating candidates.
    #[doc(hidden)]
    pub fn validator_time(&self) -> std::time::Duration {
        self.validator_time
    }

    /// For the benchmarks, and not part of the stable API: each pass's name, whether it is
    /// speculative, its candidates and how many of them were invalid.
    #[doc(hidden)]
    pub fn validations(&self) -> impl Iterator<Item = (&'static str, bool, usize, usize)> {
        self.passes
            .iter()
            .map(|pass| (pass.name, pass.speculative, pass.candidates, pass.invalid))
    }
}
