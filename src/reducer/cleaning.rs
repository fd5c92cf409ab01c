//! Has the optimiser clean up in bulk. A driver does the same first thing, so its bugs mostly stay.

use super::candidate::Candidate;
use super::run::Run;
use super::scheduler::Search;
use crate::oracle::Verdict;
use crate::passes::{Pass, Step};

/// A clean-up is due again once the module is down to this share of its size at the last one, or
/// to the second share if that one lost the bug. Not fitted: a reduction to a tenth then has about
/// 14 of each.
const DUE_AT: f64 = 0.85;
const DUE_AFTER_FAILURE_AT: f64 = 0.5;

pub struct Cleaning {
    /// Each with the number of instructions at which it is due.
    passes: Vec<(&'static Pass, f64)>,
}

impl Cleaning {
    /// The first is due at once. Later ones change more, and so leave the largest cuts to go first.
    pub fn new(passes: &[&'static Pass], run: &Run) -> Self {
        let clean_ups = passes.iter().copied().filter(|pass| is_clean_up(pass));
        let size = run.best.measure.instructions as f64;
        let due_at = (0..).map(|earlier| size * DUE_AT.powi(earlier));
        Self {
            passes: clean_ups.zip(due_at).collect(),
        }
    }

    /// With those of the optimiser's passes that are `wanted` all due at once.
    pub fn at_once(passes: &[&'static Pass], wanted: impl Fn(&Pass) -> bool) -> Self {
        let wanted = passes.iter().filter(|pass| wanted(pass));
        Self {
            passes: wanted.map(|&pass| (pass, f64::INFINITY)).collect(),
        }
    }
}

pub fn is_clean_up(pass: &Pass) -> bool {
    matches!(pass.step, Step::CleanUp(_))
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
        if run.pending().any(is_cleaning) {
            return Vec::new();
        }
        for (pass, due_at) in self.passes.iter_mut().filter(|(_, due_at)| size <= *due_at) {
            *due_at = size * DUE_AT;
            let cleaned =
                (pass.optimiser_flags()).and_then(|flags| best.optimised(run.job.tools, flags));
            if let Some(cleaned) = cleaned
                && cleaned.measure < best.measure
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
