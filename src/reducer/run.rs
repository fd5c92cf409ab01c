//! The state of one reduction: the best module, and what the tests have shown.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Fingerprint, Specimen};
use super::gate::Gate;
use super::ledger::Ledger;
use super::nearest::Misses;
use super::{Job, Observer, Progress, ReduceError, Reduced, Size, Update, round};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::oracle::Verdict;
use crate::passes::Step;
use crate::search::{Beliefs, Difference, Doubt};

pub struct Run<'a> {
    pub job: &'a Job<'a>,
    pub gate: Gate<'a>,
    pub best: Arc<Specimen>,
    pub ledger: Ledger,
    beliefs: Beliefs,
    /// Set until `beliefs` know of `best`. A profile of a huge module is not worth making unasked.
    rebase: Option<Doubt>,
    /// Failures that `beliefs` will hear of when next asked.
    unlearned: Vec<Arc<Difference>>,
    tested: FxHashSet<Fingerprint>,
    /// Candidates tested so far.
    steps: usize,
    misses: Misses,
    /// Whether failures from before a real gain still rule edits out.
    has_undoubted_failures: bool,
    before: Size,
    observe: Observer<'a>,
}

impl<'a> Run<'a> {
    pub fn new<'o: 'a>(input: Module, job: &'a Job<'a>, observe: Observer<'o>) -> Self {
        let before = Size::of(&input);
        let best = Specimen::new(Arc::new(Analysis::new(input)));
        Self {
            job,
            gate: Gate::new(&best, job),
            best,
            ledger: Ledger {
                history: vec![(0, before)],
                ..Ledger::default()
            },
            beliefs: Beliefs::new(),
            rebase: Some(Doubt::None),
            unlearned: Vec::new(),
            tested: FxHashSet::default(),
            steps: 0,
            misses: Misses::default(),
            has_undoubted_failures: false,
            before,
            observe,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.job.stop.is_cancelled()
            || self.slots() == 0
            || self.gate.validator.validations().outage.is_some()
    }

    /// How many candidates the next round may have.
    pub fn slots(&self) -> usize {
        let left = self
            .job
            .settings
            .step_limit
            .map(|limit| limit.saturating_sub(self.steps));
        self.width().min(left.unwrap_or(usize::MAX))
    }

    fn width(&self) -> usize {
        self.job.settings.width.unwrap_or(self.job.pool.jobs())
    }

    pub fn beliefs(&mut self) -> &Beliefs {
        self.beliefs.failed(self.unlearned.drain(..));
        if let Some(doubt) = self.rebase.take() {
            self.beliefs.rebase(self.best.profile(), doubt);
        }
        &self.beliefs
    }

    /// Before giving up, lets the failures from before the last gain be asked once more. Says
    /// whether there were any.
    pub fn reconsider(&mut self) -> bool {
        self.rebase = Some(Doubt::EarlierFailures);
        std::mem::take(&mut self.has_undoubted_failures)
    }

    pub fn was_tested(&self, specimen: &Specimen) -> bool {
        self.tested.contains(&specimen.fingerprint())
    }

    /// Tests admitted candidates, learns from the answers, and keeps the smallest that passes.
    /// For `supersedes`, see [`round::test_all`].
    pub fn test(
        &mut self,
        candidates: &[Candidate],
        supersedes: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<Verdict>, ReduceError> {
        let Some(first) = candidates.first() else {
            return Ok(Vec::new());
        };
        let progress = self.progress(first);
        (self.observe)(Update::Round(&progress))?;
        let (verdicts, failure) = round::test_all(self.job, &self.job.stop, candidates, supersedes);

        for (candidate, &verdict) in candidates.iter().zip(&verdicts) {
            self.learn(candidate, verdict);
        }
        let passed = candidates
            .iter()
            .zip(&verdicts)
            .filter(|(candidate, verdict)| {
                **verdict == Verdict::Interesting && !candidate.steps.is_empty()
            });
        if let Some((winner, _)) = passed.min_by_key(|(candidate, _)| candidate.specimen.measure) {
            let only_looks = winner
                .steps
                .iter()
                .all(|step| matches!(step.pass.step, Step::Cosmetic(_)));
            // Asking everything again after each gain is cheap only in a small module.
            let doubt = if winner.specimen.is_small() && !only_looks {
                Doubt::EarlierFailures
            } else {
                Doubt::None
            };
            self.rebase = Some(doubt.max(self.rebase.unwrap_or(Doubt::None)));
            self.best = Arc::clone(&winner.specimen);
            self.gate.rebase(&self.best);
            self.has_undoubted_failures =
                doubt == Doubt::None && (self.has_undoubted_failures || !only_looks);
            self.ledger.accepted(winner);
            let (words, progress) = (self.best.module.to_words(), self.progress(winner));
            (self.observe)(Update::Best {
                words: &words,
                progress: &progress,
            })?;
        }
        failure.map_or(Ok(verdicts), |failure| Err(failure.into()))
    }

    fn learn(&mut self, candidate: &Candidate, verdict: Verdict) {
        let ledger = &mut self.ledger;
        ledger.tested(candidate);
        ledger.timeouts += usize::from(verdict == Verdict::TimedOut);
        self.steps += 1;
        if verdict == Verdict::Boring {
            self.misses.note(&candidate.specimen);
        }
        self.tested.insert(candidate.specimen.fingerprint());
        let passed = match verdict {
            Verdict::Cancelled => return,
            verdict => verdict == Verdict::Interesting,
        };
        if let Some(chance) = candidate.chance {
            self.beliefs.calibrate(chance, passed);
        }
        match &candidate.difference {
            Some(difference) if passed => self.beliefs.passed(difference),
            Some(difference) => self.unlearned.push(Arc::clone(difference)),
            None => {}
        }
    }

    fn progress(&self, candidate: &Candidate) -> Progress {
        Progress {
            size: self.best.measure.into(),
            pass: candidate.steps.first().map_or("", |step| step.pass.name),
        }
    }

    pub fn finish(mut self) -> Result<Reduced, ReduceError> {
        let stopped = self.is_stopped();
        let validations = std::mem::take(&mut *self.gate.validator.validations());
        if let Some(outage) = validations.outage {
            return Err(outage);
        }
        for pass in self.job.settings.passes.passes() {
            validations
                .counts
                .get(pass.name)
                .into_iter()
                .for_each(|&counts| self.ledger.validated(pass, counts));
        }
        let Ledger {
            tests,
            timeouts,
            passes,
            history,
        } = self.ledger;
        let (words, after) = (self.best.module.to_words(), self.best.measure.into());
        Ok(Reduced {
            words,
            before: self.before,
            after,
            tests,
            timeouts,
            validator_time: validations.time,
            passes,
            history,
            stopped,
            nearest_miss: self
                .misses
                .nearest(&self.best)
                .map(|module| module.to_words()),
            is_trivial: super::measure::is_trivial(&self.best.module),
        })
    }
}
