//! How likely a candidate is to keep the bug, given the tests so far.
//!
//! The model: a bug needs a few of the module's traits, each independently of the others. So a
//! failed test proves that one of the differences that it made is to blame, and a passed one
//! clears them all. Keeping those facts gives bisection, inference and learning in one formula.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Difference, Profile, Trait, knob};

/// A trait's id, and whether it was gained rather than lost.
type Suspect = (u64, bool);

#[derive(Clone)]
pub struct Beliefs {
    /// The differences of failed tests, less what has been cleared since.
    failures: Vec<Difference>,
    /// Differences that passed in a candidate that did not become the best.
    cleared: FxHashSet<Suspect>,
    /// Rises when tests fail more often than predicted, and falls when they pass more often.
    caution: f64,
    best_weight: f64,
    /// For each suspect, the failures that it is part of, with its hazard there.
    blame: FxHashMap<Suspect, SmallVec<[(usize, f64); 2]>>,
    /// For each failure, the total hazard of its suspects.
    totals: Vec<f64>,
}

fn suspects(difference: &Difference) -> impl Iterator<Item = (Suspect, f64)> + '_ {
    let lost = difference
        .lost
        .iter()
        .map(|lost| ((lost.id, false), f64::from(lost.weight)));
    // A gain can hide a bug too, but far less often than a loss.
    let factor = knob("gain", 0.05);
    lost.chain(
        difference
            .gained
            .iter()
            .map(move |gained| ((gained.id, true), f64::from(gained.weight) * factor)),
    )
}

impl Beliefs {
    pub fn new() -> Self {
        let (failures, cleared, blame, totals) = Default::default();
        Self {
            failures,
            cleared,
            caution: knob("caution", 1.0),
            best_weight: 0.0,
            blame,
            totals,
        }
    }

    fn hazards<'a>(
        &'a self,
        difference: &'a Difference,
    ) -> impl Iterator<Item = (Suspect, f64)> + 'a {
        // However large the module, a bug needs only a few things in it.
        let scale = self.caution * (knob("needs", 2.0) / self.best_weight).min(1.0);
        suspects(difference).map(move |(suspect, weight)| {
            let doubt = if self.cleared.contains(&suspect) {
                0.01
            } else {
                1.0
            };
            (suspect, weight * scale * doubt)
        })
    }

    /// The chance of passing. It is zero for a candidate that makes every difference that some
    /// failed one made.
    pub fn chance(&self, difference: &Difference) -> f64 {
        let mut hazard = 0.0;
        let mut risked = FxHashMap::<usize, f64>::default();
        for (suspect, own) in self.hazards(difference) {
            hazard += own;
            for &(failure, share) in self.blame.get(&suspect).into_iter().flatten() {
                *risked.entry(failure).or_default() += share;
            }
        }
        let any_needed = |hazard: f64| -(-hazard).exp_m1();
        let spared = risked.iter().map(|(&failure, &risked)| {
            let total = self.totals[failure];
            let rest = total - risked;
            if rest < total * 1e-9 {
                0.0
            } else {
                any_needed(rest) / any_needed(total)
            }
        });
        spared.product::<f64>() * (-hazard).exp()
    }

    /// Adjusts the caution by how far a prediction was off.
    pub fn calibrate(&mut self, predicted: f64, passed: bool) {
        let surprise = predicted - f64::from(u8::from(passed));
        self.caution = (self.caution * (knob("eta", 0.5) * surprise).exp()).clamp(0.05, 1000.0);
    }

    pub fn failed(&mut self, difference: Difference) {
        self.failures.push(difference);
        self.assign_blame();
    }

    /// Notes a pass, so that later candidates make the same differences at almost no risk.
    pub fn passed(&mut self, difference: &Difference) {
        self.cleared
            .extend(suspects(difference).map(|(suspect, _)| suspect));
    }

    /// Takes a new best module: whatever differs in it is no longer a suspect.
    pub fn rebase(&mut self, best: &Profile) {
        for failure in &mut self.failures {
            failure.lost.retain(|lost: &Trait| best.has(lost.id));
            failure.gained.retain(|gained| !best.has(gained.id));
        }
        self.cleared.retain(|&(id, gained)| best.has(id) != gained);
        self.best_weight = best.weight();
        self.assign_blame();
    }

    /// Narrow failures come first and raise the hazard of their suspects, which then also explain
    /// the wider failures that they are part of.
    fn assign_blame(&mut self) {
        self.failures
            .retain(|failure| !failure.lost.is_empty() || !failure.gained.is_empty());
        self.failures.sort_by_key(|failure| failure.lost.len());
        let mut blame = FxHashMap::<Suspect, SmallVec<_>>::default();
        let mut raised = FxHashMap::<Suspect, f64>::default();
        let mut totals = Vec::with_capacity(self.failures.len());
        for (index, failure) in self.failures.iter().enumerate() {
            let current = |(suspect, hazard)| (suspect, *raised.get(&suspect).unwrap_or(&hazard));
            let hazards: Vec<(Suspect, f64)> = self.hazards(failure).map(current).collect();
            let total: f64 = hazards.iter().map(|(_, hazard)| hazard).sum();
            for (suspect, hazard) in hazards {
                blame.entry(suspect).or_default().push((index, hazard));
                raised.insert(suspect, hazard * (knob("explained", 3.0) / total).max(1.0));
            }
            totals.push(total);
        }
        (self.blame, self.totals) = (blame, totals);
    }
}
