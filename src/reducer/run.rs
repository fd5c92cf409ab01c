//! The state of one reduction: the best module, the tests under way, and what the others have shown.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Fingerprint, Specimen};
use super::evidence::Evidence;
use super::gate::Gate;
use super::job::{Job, Observer, ReduceError, Update};
use super::ledger::{Credits, Ledger, Progress, Reduced, Size};
use super::nearest::Misses;
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::oracle::Verdict;

/// The display calls it polish when this many tests have removed less than this share of the module.
const POLISH: (usize, f64) = (40, 0.02);

/// A candidate that waits for its answer.
pub struct Pending {
    pub candidate: Candidate,
    credits: Credits,
    /// How many tests had to end, one after the other, before it could be chosen.
    depth: usize,
}

pub struct Run<'a> {
    pub job: &'a Job<'a>,
    pub gate: Gate<'a>,
    pub best: Arc<Specimen>,
    pub ledger: Ledger,
    pub evidence: Evidence,
    /// The longest series of tests of which each had to wait for the one before.
    pub depth: usize,
    pending: VecDeque<Pending>,
    tested: FxHashSet<Fingerprint>,
    /// The best module's words before each step. Unlike tests, steps never depend on timing.
    sizes: Vec<usize>,
    misses: Misses,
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
            evidence: Evidence::new(),
            depth: 0,
            pending: VecDeque::new(),
            tested: FxHashSet::default(),
            sizes: Vec::new(),
            misses: Misses::default(),
            before,
            observe,
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.job.stop.is_cancelled()
            || self.steps_left() == 0
            || self.gate.validator.validations().outage.is_some()
    }

    pub fn steps(&self) -> usize {
        self.sizes.len()
    }

    pub fn steps_left(&self) -> usize {
        let limit = self.job.settings.step_limit;
        limit.map_or(usize::MAX, |limit| limit.saturating_sub(self.steps()))
    }

    /// Whether the last `steps` removed less than a `share` of the words.
    pub fn has_stalled(&self, (steps, share): (usize, f64)) -> bool {
        let then = self.steps().checked_sub(steps).map(|step| self.sizes[step]);
        then.is_some_and(|then| self.best.measure.words as f64 > then as f64 * (1.0 - share))
    }

    /// The candidates in the window, oldest first.
    pub fn pending(&self) -> impl Iterator<Item = &Candidate> {
        self.pending.iter().map(|pending| &pending.candidate)
    }

    pub fn is_waiting(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn chance_that_all_fail(&self) -> f64 {
        self.pending()
            .map(|pending| 1.0 - pending.chance())
            .product()
    }

    pub fn was_tested(&self, specimen: &Specimen) -> bool {
        self.tested.contains(&specimen.fingerprint())
    }

    /// Whether it has not been tested, and is not about to be.
    pub fn is_new(&self, specimen: &Specimen) -> bool {
        let is_same = |other: &Candidate| other.specimen.fingerprint() == specimen.fingerprint();
        !self.was_tested(specimen) && !self.pending().any(is_same)
    }

    pub fn explain(&mut self, decision: fmt::Arguments) -> Result<(), ReduceError> {
        Ok((self.observe)(Update::Decision(decision))?)
    }

    pub fn proposed(&mut self, candidate: Candidate) -> Result<(), ReduceError> {
        let progress = self.progress(&candidate);
        let (credits, depth) = (self.ledger.credits(), self.depth);
        self.pending.push_back(Pending {
            candidate,
            credits,
            depth,
        });
        Ok((self.observe)(Update::Testing(&progress))?)
    }

    pub fn may_end(&mut self, spare_slots: usize) -> Result<(), ReduceError> {
        Ok((self.observe)(Update::Ending(spare_slots))?)
    }

    pub fn take_pending(&mut self, place: usize) -> Option<Pending> {
        self.pending.remove(place)
    }

    /// One that was released is a step even if it had not started, so that timing decides nothing.
    pub fn withdrawn(&mut self, candidate: &Candidate, was_released: bool, had_started: bool) {
        self.sizes
            .extend(was_released.then_some(self.best.measure.words));
        if had_started {
            self.ledger.tested(candidate);
        }
    }

    /// Learns from an answer, and keeps the candidate if it is the smallest to have passed.
    pub fn answered(
        &mut self,
        pending: Pending,
        verdict: Verdict,
    ) -> Result<Candidate, ReduceError> {
        let Pending {
            candidate,
            credits,
            depth,
        } = pending;
        self.depth = self.depth.max(depth + 1);
        self.sizes.push(self.best.measure.words);
        self.tested.insert(candidate.specimen.fingerprint());
        self.ledger.tested(&candidate);
        self.ledger.timeouts += usize::from(verdict == Verdict::TimedOut);
        self.evidence.learn(&candidate, verdict, &self.best);
        if verdict == Verdict::Boring && candidate.base == self.best.serial {
            self.misses.note(&self.best, &candidate.specimen);
        }
        let wins =
            verdict == Verdict::Interesting && candidate.specimen.measure < self.best.measure;
        let answer = match verdict {
            Verdict::Interesting if wins => "interesting, and kept",
            Verdict::Interesting => "interesting, but not the smallest",
            Verdict::Boring => "not interesting",
            Verdict::TimedOut => "timed out",
            Verdict::Cancelled => "cancelled",
        };
        let step = self.steps();
        self.explain(format_args!("step {step}: {candidate}: {answer}"))?;
        if wins {
            self.best = Arc::clone(&candidate.specimen);
            self.gate.rebase(&self.best);
            self.evidence.accept(&candidate);
            self.ledger.accepted(&candidate, &credits);
            let (words, progress) = (self.best.module.to_words(), self.progress(&candidate));
            (self.observe)(Update::Best {
                words: &words,
                progress: &progress,
            })?;
        }
        Ok(candidate)
    }

    fn progress(&self, candidate: &Candidate) -> Progress {
        Progress {
            size: self.best.measure.into(),
            pass: candidate.steps.first().map_or("", |step| step.pass.name),
            is_polish: self.has_stalled(POLISH),
        }
    }

    pub fn finish(mut self) -> Result<Reduced, ReduceError> {
        let stopped = self.is_stopped();
        let (steps, depth) = (self.steps(), self.depth);
        self.explain(format_args!(
            "{steps} steps, of which {depth} had to follow one another"
        ))?;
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
            near_misses: self.misses.nearest(&self.gate, &self.best),
            is_trivial: super::measure::is_trivial(&self.best.module),
        })
    }
}
