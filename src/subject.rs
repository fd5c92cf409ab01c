//! What is reduced: a module, or a pipeline in an archive of its own. Both are words.
//!
//! A pipeline is reduced one stage at a time with the rest held fixed, and then its state. The
//! search sees only modules.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashSet;

use crate::ir::{Module, raw_instructions};
use crate::khronos::Tools;
use crate::oracle::{Oracle, OracleError, Screening, Slot};
use crate::pipeline::Simplification;
use crate::pipeline::archive::modules_in;
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::PipelineRules;
use crate::process::Cancel;
use crate::reducer::{self, Job, PassGain, Progress, ReduceError, Reduced, Settings, Size, Update};
use crate::rules::{Demand, Leniency};

type Observer<'a> = &'a mut dyn FnMut(Update) -> io::Result<()>;

/// Takes the place of a pass's name.
const STATE: &str = "pipeline-state";
/// Of all stages together. A report may test each again.
const NEAR_MISSES: usize = 16;

/// Of all its modules together.
pub fn size(words: &[u32]) -> Size {
    let modules = modules_in(words);
    Size {
        instructions: modules.iter().map(|it| raw_instructions(it).count()).sum(),
        bytes: modules.iter().map(|it| size_of_val(&**it)).sum(),
    }
}

/// The job's oracle and the observer get words of the same kind as these, which have been checked.
pub fn reduce(words: &[u32], job: &Job, observe: Observer) -> Result<Reduced, ReduceError> {
    let Some(best) = Pipeline::in_words(words) else {
        return reducer::reduce(parse(words, job.tools), job, observe);
    };
    let mut run = PipelineRun {
        job,
        observe,
        obeys_rules: PipelineRules::hold_for(&best, job.tools),
        best,
        total: unchanged(words.to_vec(), size(words)),
        misses: BTreeMap::new(),
    };
    run.simplify(Pipeline::stage_removals)?;
    // A stage is done for as long as nothing round it changes.
    let mut done = Vec::new();
    while !run.is_stopped() {
        // A stage can lose an output only once the next has lost the input.
        let mut stages = (0..run.best.stages().len()).rev();
        match stages.find(|&index| !done.contains(&(index, run.best.with_module(index, &[])))) {
            Some(index) => {
                done.push((index, run.best.with_module(index, &[])));
                run.reduce_stage(index)?;
            }
            None if run.simplify(Pipeline::simplifications)? => {}
            None => break,
        }
    }
    let stopped = run.is_stopped();
    let words = run.best.to_archive();
    Ok(Reduced {
        after: size(&words),
        words,
        stopped,
        near_misses: run.near_misses(),
        ..run.total
    })
}

fn unchanged(words: Vec<u32>, size: Size) -> Reduced {
    Reduced {
        words,
        before: size,
        after: size,
        tests: 0,
        timeouts: 0,
        validator_time: Default::default(),
        passes: Vec::new(),
        history: Vec::new(),
        stopped: false,
        near_misses: Vec::new(),
        is_trivial: false,
    }
}

/// Adds what each pass, and the validator, did in another search.
pub fn add_figures(reduced: &mut Reduced, other: Reduced) {
    reduced.validator_time += other.validator_time;
    for old in other.passes {
        let Some(row) = reduced.passes.iter_mut().find(|row| row.name == old.name) else {
            reduced.passes.push(old);
            continue;
        };
        row.tests += old.tests;
        row.steps += old.steps;
        row.instructions += old.instructions;
        row.bytes += old.bytes;
        row.candidates += old.candidates;
        row.invalid += old.invalid;
    }
}

fn parse(words: &[u32], tools: &Tools) -> Module {
    let mut module = Module::from_words(words).expect("it has been checked");
    tools.explain(&mut module);
    module
}

struct PipelineRun<'a> {
    job: &'a Job<'a>,
    observe: Observer<'a>,
    best: Pipeline,
    /// Whether the input does, so that candidates must.
    obeys_rules: bool,
    total: Reduced,
    /// For each stage, the result of its last search and the near misses of that.
    misses: BTreeMap<usize, (Vec<u32>, Vec<Vec<u32>>)>,
}

impl PipelineRun<'_> {
    fn steps_left(&self) -> Option<usize> {
        (self.job.settings.step_limit).map(|limit| limit.saturating_sub(self.total.tests))
    }

    fn is_stopped(&self) -> bool {
        self.total.stopped || self.job.stop.is_cancelled() || self.steps_left() == Some(0)
    }

    /// The best pipeline with one stage replaced, from the last stage.
    fn near_misses(&self) -> Vec<Vec<u32>> {
        let stages = self.best.stages();
        let current = (self.misses.iter().rev()).filter(|&(&index, (words, _))| {
            stages.get(index).is_some_and(|it| *it.words() == **words)
        });
        let replaced = current.flat_map(|(&index, (_, misses))| {
            misses
                .iter()
                .map(move |it| self.best.with_module(index, it))
        });
        replaced
            .filter(|it| !self.obeys_rules || PipelineRules::hold_for(it, self.job.tools))
            .take(NEAR_MISSES)
            .map(|it| it.to_archive())
            .collect()
    }

    fn reduce_stage(&mut self, index: usize) -> Result<(), ReduceError> {
        let (job, words) = (self.job, self.best.stages()[index].words());
        let module = parse(&words, job.tools);
        let own_standard = |rules| {
            let demand = Demand {
                rules,
                is_env_given: true,
                leniency: Leniency::KeepFault,
            };
            demand.standard(&module, job.tools).ok()
        };
        let oracle = InPipeline {
            job,
            pipeline: &self.best,
            index,
            obeys_rules: self.obeys_rules,
        };
        let stage_job = Job {
            oracle: &oracle,
            stop: job.stop.clone(),
            settings: Settings {
                standard: (job.settings.standard.as_ref())
                    .and_then(|it| own_standard(it.rules.clone())),
                step_limit: self.steps_left(),
                ..job.settings.clone()
            },
            ..*job
        };
        if job.settings.standard.is_some() && stage_job.settings.standard.is_none() {
            return Ok(());
        }
        let (all, own) = (size(&self.best.to_archive()), size(&words));
        let of_all = |progress: &Progress| Progress {
            size: Size {
                instructions: all.instructions - own.instructions + progress.size.instructions,
                bytes: all.bytes - own.bytes + progress.size.bytes,
            },
            ..*progress
        };
        let mut reduced = reducer::reduce(module, &stage_job, &mut |update| match update {
            Update::Best { words, progress } => (self.observe)(Update::Best {
                words: &self.best.with_module(index, words).to_archive(),
                progress: &of_all(progress),
            }),
            Update::Testing(progress) => (self.observe)(Update::Testing(&of_all(progress))),
            // Other stages, or the state, come next.
            Update::Ending(_) => Ok(()),
            Update::Decision(line) => (self.observe)(Update::Decision(line)),
        })?;
        self.best = self.best.with_module(index, &reduced.words);
        let misses = std::mem::take(&mut reduced.near_misses);
        self.misses.insert(index, (reduced.words.clone(), misses));
        self.total.tests += reduced.tests;
        self.total.stopped |= reduced.stopped;
        add_figures(&mut self.total, reduced);
        Ok(())
    }

    /// Takes each of these that keeps the bug. Says whether there was any.
    fn simplify(
        &mut self,
        list: fn(&Pipeline) -> Vec<Simplification>,
    ) -> Result<bool, ReduceError> {
        let (job, before) = (self.job, size(&self.best.to_archive()));
        if job.settings.constraints.keep_interface {
            return Ok(false);
        }
        let mut gain = PassGain {
            name: STATE,
            ..PassGain::default()
        };
        let (mut refused, mut pending) = (FxHashSet::default(), list(&self.best).into_iter());
        while let Some(step) = pending.next().filter(|_| !self.is_stopped()) {
            if refused.contains(&step.what) {
                continue;
            }
            let candidate = self.best.simplified(&step);
            if self.obeys_rules && !PipelineRules::hold_for(&candidate, job.tools) {
                continue;
            }
            let words = candidate.to_archive();
            (self.total.tests, gain.tests) = (self.total.tests + 1, gain.tests + 1);
            let screening = job
                .oracle
                .screen(&words, job.pool.acquire().slot(), &job.stop)?;
            if !matches!(screening, Screening::Fails(_)) {
                refused.insert(step.what);
                continue;
            }
            let progress = &Progress {
                size: size(&words),
                pass: STATE,
                is_polish: false,
            };
            (self.observe)(Update::Best {
                words: &words,
                progress,
            })?;
            gain.steps += 1;
            gain.instructions = before.instructions as i64 - progress.size.instructions as i64;
            gain.bytes = before.bytes as i64 - progress.size.bytes as i64;
            pending = list(&candidate).into_iter();
            self.best = candidate;
        }
        let has_gained = gain.steps > 0;
        add_figures(
            &mut self.total,
            Reduced {
                passes: vec![gain],
                ..unchanged(Vec::new(), before)
            },
        );
        Ok(has_gained)
    }
}

/// Tests a module as one stage of a pipeline.
struct InPipeline<'a> {
    job: &'a Job<'a>,
    pipeline: &'a Pipeline,
    index: usize,
    obeys_rules: bool,
}

impl Oracle for InPipeline<'_> {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let candidate = self.pipeline.with_module(self.index, words);
        match self.obeys_rules && !PipelineRules::hold_for(&candidate, self.job.tools) {
            true => Ok(Screening::Untested("it does not fit its pipeline".into())),
            false => self
                .job
                .oracle
                .screen(&candidate.to_archive(), slot, cancel),
        }
    }
}
