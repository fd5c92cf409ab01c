//! Has the optimiser clean up in bulk. A driver does the same first thing, so its bugs mostly stay.

use super::candidate::Candidate;
use super::run::Run;
use super::scheduler::Search;
use crate::oracle::Verdict;
use crate::passes::{Pass, Step};

/// A clean-up is due again once the module is down to this share of its size at the last one, or
/// to the second share if that one lost the bug.
const DUE_AT: f64 = 0.85;
const DUE_AFTER_FAILURE_AT: f64 = 0.5;
/// Where other edits are still removing much, a clean-up has to remove this share to get a test.
const LEAST_GAIN: f64 = 0.1;

pub struct Cleaning {
    /// Each with the number of instructions at which it is due.
    passes: Vec<(&'static Pass, f64)>,
    takes_any_gain: bool,
}

impl Cleaning {
    pub fn new(passes: &[&'static Pass]) -> Self {
        Self::with(passes, |pass| matches!(pass.step, Step::CleanUp(_)))
    }

    /// Also with the optimiser's single passes, for when nothing else gains.
    pub fn with_every_rewrite(passes: &[&'static Pass]) -> Self {
        let mut cleaning = Self::with(passes, |pass| pass.optimiser_flags().is_some());
        cleaning.take_any_gain();
        cleaning
    }

    fn with(passes: &[&'static Pass], takes: impl Fn(&Pass) -> bool) -> Self {
        let taken = passes.iter().filter(|pass| takes(pass));
        Self {
            passes: taken.map(|&pass| (pass, f64::INFINITY)).collect(),
            takes_any_gain: false,
        }
    }

    pub fn take_any_gain(&mut self) {
        self.takes_any_gain = true;
    }
}

impl Search for Cleaning {
    fn propose(&mut self, run: &mut Run, _: usize) -> Vec<Candidate> {
        let (best, size) = (&run.best, run.best.measure.instructions as f64);
        let is_cleaning = |pending: &Candidate| {
            pending
                .steps
                .iter()
                .any(|step| step.pass.optimiser_flags().is_some())
        };
        if !self.takes_any_gain && best.is_small() || run.pending().any(is_cleaning) {
            return Vec::new();
        }
        for (pass, due_at) in self.passes.iter_mut().filter(|(_, due_at)| size <= *due_at) {
            *due_at = size * DUE_AT;
            let cleaned =
                (pass.optimiser_flags()).and_then(|flags| best.optimised(run.job.tools, flags));
            if let Some(cleaned) = cleaned
                && cleaned.measure < best.measure
                && (self.takes_any_gain
                    || cleaned.measure.instructions as f64 <= size * (1.0 - LEAST_GAIN))
                && run.is_new(&cleaned)
                && run.gate.admits(pass, &cleaned)
            {
                return vec![Candidate::leap(best, pass, cleaned).because("a clean-up is due")];
            }
        }
        Vec::new()
    }

    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict) {
        let share = match verdict {
            Verdict::Boring | Verdict::TimedOut => DUE_AFTER_FAILURE_AT,
            _ if candidate.specimen.serial == run.best.serial => DUE_AT,
            // It was withdrawn, or another candidate got ahead of it.
            _ => 1.0,
        };
        for (pass, due_at) in &mut self.passes {
            if candidate
                .steps
                .iter()
                .any(|step| step.pass.name == pass.name)
            {
                *due_at = run.best.measure.instructions as f64 * share;
            }
        }
    }
}
