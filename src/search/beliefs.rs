//! How likely a candidate is to keep the bug, given the tests so far.
//!
//! The model: a bug needs a few of the module's traits, each independently of the others. So a
//! failed test shows that one of the differences that it made is to blame, and a passed one clears
//! them all. Keeping those facts gives bisection, inference and learning in one formula.
//!
//! The constants were chosen on 39 failures of spirv-opt, spirv-cross, spirv-remap and Mesa.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Difference, Profile};

/// However large the module, a bug needs about this many things that no test has pointed to yet.
const EXPECTED_NEEDS: f64 = 2.0;
/// A gain can hide a bug too, but far less often than a loss.
const GAIN_FACTOR: f64 = 0.05;
/// What is left of the hazard of a difference that has passed.
const CLEARED_FACTOR: f64 = 0.01;
/// The chance that a failure in doubt does not repeat.
const MISFIT: f64 = 0.02;
/// The hazard that a failure's suspects are raised to: near certainty that one is needed.
const EXPLAINED: f64 = 8.0;
/// By how much a prediction that was wholly wrong moves the logarithm of the caution.
const LEARNING_RATE: f64 = 0.5;

/// A trait's id, and whether it was gained rather than lost.
type Suspect = (u64, bool);

/// Real bugs do not quite fit the model: what was needed in a larger module may not be needed now.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// Earlier failures still count against an edit, but no longer rule it out.
    EarlierFailures,
}

#[derive(Clone)]
struct FailedTest {
    /// Less what has been cleared since.
    difference: Arc<Difference>,
    /// Whether it rules out every candidate that makes the same differences.
    is_binding: bool,
    /// The hazard of all its suspects.
    total: f64,
}

#[derive(Clone)]
pub struct Beliefs {
    failures: Vec<FailedTest>,
    /// Differences that passed in a candidate that did not become the best.
    cleared: FxHashSet<Suspect>,
    /// Rises when tests fail more often than predicted, and falls when they pass more often.
    caution: f64,
    best_weight: f64,
    /// For each suspect, the failures that it is part of, with its hazard there.
    blame: FxHashMap<Suspect, SmallVec<[(usize, f64); 2]>>,
}

fn suspects(difference: &Difference) -> impl Iterator<Item = (Suspect, f64)> + '_ {
    let lost = difference
        .lost
        .iter()
        .map(|lost| ((lost.id, false), f64::from(lost.weight)));
    lost.chain(
        difference
            .gained
            .iter()
            .map(|gained| ((gained.id, true), f64::from(gained.weight) * GAIN_FACTOR)),
    )
}

impl Beliefs {
    pub fn new() -> Self {
        let (failures, cleared, blame) = Default::default();
        Self {
            failures,
            cleared,
            caution: 1.0,
            best_weight: 0.0,
            blame,
        }
    }

    fn hazards<'a>(
        &'a self,
        difference: &'a Difference,
    ) -> impl Iterator<Item = (Suspect, f64)> + 'a {
        let scale = self.caution * (EXPECTED_NEEDS / self.best_weight).min(1.0);
        suspects(difference).map(move |(suspect, weight)| {
            let doubt = if self.cleared.contains(&suspect) {
                CLEARED_FACTOR
            } else {
                1.0
            };
            (suspect, weight * scale * doubt)
        })
    }

    /// The chance of passing. It is zero only for a candidate that makes every difference that a
    /// failed one made, unless that failure is in doubt.
    pub fn chance(&self, difference: &Difference) -> f64 {
        let mut hazard = 0.0;
        let mut risked = vec![0.0; self.failures.len()];
        for (suspect, own) in self.hazards(difference) {
            hazard += own;
            for &(failure, share) in self.blame.get(&suspect).into_iter().flatten() {
                risked[failure] += share;
            }
        }
        let any_needed = |hazard: f64| -(-hazard).exp_m1();
        let mut chance = (-hazard).exp();
        for (failure, risked) in self
            .failures
            .iter()
            .zip(risked)
            .filter(|&(_, risked)| risked > 0.0)
        {
            let FailedTest {
                is_binding, total, ..
            } = *failure;
            let rest = total - risked;
            if is_binding && rest < total * 1e-9 {
                return 0.0;
            }
            chance *= (any_needed(rest) / any_needed(total)).max(MISFIT);
        }
        chance.max(f64::MIN_POSITIVE)
    }

    /// Adjusts the caution by how far a prediction was off.
    pub fn calibrate(&mut self, predicted: f64, passed: bool) {
        let surprise = predicted - f64::from(u8::from(passed));
        self.caution = (self.caution * (LEARNING_RATE * surprise).exp()).clamp(0.05, 1000.0);
    }

    pub fn failed(&mut self, differences: impl IntoIterator<Item = Arc<Difference>>) {
        let failure = |difference| FailedTest {
            difference,
            is_binding: true,
            total: 0.0,
        };
        let known = self.failures.len();
        self.failures.extend(differences.into_iter().map(failure));
        if self.failures.len() > known {
            self.assign_blame();
        }
    }

    /// Notes a test without an answer. Its like are put off, as they would cost as much, but stay open.
    pub fn timed_out(&mut self, difference: Arc<Difference>) {
        self.failures.push(FailedTest {
            difference,
            is_binding: false,
            total: 0.0,
        });
        self.assign_blame();
    }

    /// Notes a pass, so that later candidates make the same differences at almost no risk.
    pub fn passed(&mut self, difference: &Difference) {
        self.cleared
            .extend(suspects(difference).map(|(suspect, _)| suspect));
    }

    /// Takes a new best module: whatever differs in it is no longer a suspect.
    pub fn rebase(&mut self, best: &Profile, doubt: Doubt) {
        for failure in &mut self.failures {
            let difference = Arc::make_mut(&mut failure.difference);
            difference.lost.retain(|lost| best.has(lost.id));
            difference.gained.retain(|gained| !best.has(gained.id));
            failure.is_binding &= doubt == Doubt::None;
        }
        self.failures
            .retain(|failure| !failure.difference.lost.is_empty());
        self.cleared.retain(|&(id, gained)| best.has(id) != gained);
        self.best_weight = best.weight();
        self.assign_blame();
    }

    /// Narrow failures come first and raise the hazard of their suspects, which then also explain
    /// the wider failures that they are part of.
    fn assign_blame(&mut self) {
        self.failures
            .sort_by_key(|failure| failure.difference.lost.len());
        self.blame.clear();
        let mut raised = FxHashMap::<Suspect, f64>::default();
        for index in 0..self.failures.len() {
            let current = |(suspect, hazard)| (suspect, *raised.get(&suspect).unwrap_or(&hazard));
            let hazards: Vec<(Suspect, f64)> = self
                .hazards(&self.failures[index].difference)
                .map(current)
                .collect();
            let total: f64 = hazards.iter().map(|(_, hazard)| hazard).sum();
            for (suspect, hazard) in hazards {
                self.blame.entry(suspect).or_default().push((index, hazard));
                raised.insert(suspect, hazard * (EXPLAINED / total).max(1.0));
            }
            self.failures[index].total = total;
        }
    }
}
