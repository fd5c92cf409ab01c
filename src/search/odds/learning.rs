//! What the odds learn from an answer.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edit, Handicap, Odds, Tally};

/// What a failure leaves of a class's successes, and a success of its failures. Batches then grow
/// and shrink geometrically, and settle where a little over half of them pass.
const SUCCESSES_KEPT: f64 = 0.7;
const FAILURES_KEPT: f64 = 0.8;
/// The logarithm of the odds that an edit loses by touching all that a failed one touched.
const BLAME: f64 = 0.4;
/// What [`Odds::fade`] leaves of old failures.
const FADED: f64 = 0.6;

/// A class whose test timed out is worth less, as if this many of its edits had given no candidate.
/// The default timeout is that of ten tests, and it is waited for twice.
const TIMEOUT_COST: f64 = 20.0;

impl Odds {
    /// Lets failures count for less, as they were of a module that has since changed much.
    pub fn fade(&mut self) {
        self.blame.values_mut().for_each(|blame| *blame *= FADED);
        for history in self.histories.values_mut() {
            history.suspicion *= FADED;
            history.failures_alone *= FADED;
        }
        self.classes
            .values_mut()
            .for_each(|class| class.tests.failed *= FADED);
    }

    pub fn passed(&mut self, edits: &[Edit]) {
        let kinds: FxHashSet<u64> = edits
            .iter()
            .flat_map(|edit| edit.kinds.iter().copied())
            .collect();
        for kind in kinds {
            self.kinds.entry(kind).or_default().add(1.0, 0.0, 1.0);
        }
        self.overall.add(1.0, 0.0, 1.0);
        for class in edits.chunk_by(|a, b| a.class == b.class) {
            let count = class.len() as f64;
            self.families
                .entry(class[0].family)
                .or_default()
                .add(1.0 + count.ln(), 0.0, 1.0);
            let tests = &mut self.classes.entry(class[0].class).or_default().tests;
            *tests = Tally {
                passed: tests.passed + count,
                failed: tests.failed * FAILURES_KEPT,
            };
        }
    }

    /// Shares a failure out among the edits of a candidate, by how unlikely each was to pass.
    /// Without an answer they and their like are only put off, and no chance of another edit falls.
    pub fn failed(&mut self, edits: &[Edit], is_answer: bool) {
        let chances = self.chances(edits);
        let risk = chances
            .iter()
            .map(|chance| 1.0 - chance)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        let chance: f64 = chances.iter().product();
        if is_answer {
            self.blame(
                edits,
                &Vec::from_iter(chances.iter().map(|chance| (1.0 - chance) / risk)),
            );
        }
        for (edit, own) in edits.iter().zip(chances) {
            if !is_answer {
                let builds = &mut self.classes.entry(edit.class).or_default().builds;
                builds.failed += TIMEOUT_COST * (1.0 - own) / risk;
            }
            let history = self.histories.entry(edit.id).or_default();
            if edits.len() == 1 {
                history.failures_alone += 1.0;
            } else {
                // Bayes's rule: the odds fall to the chance that another edit was to blame. The bounds
                // keep one failure from changing everything, or nothing.
                history.suspicion -= (1.0 - chance / own.max(f64::MIN_POSITIVE))
                    .clamp(0.1, 0.8)
                    .ln();
            }
        }
    }

    /// `shares` has each edit's part in one failure.
    fn blame(&mut self, edits: &[Edit], mut shares: &[f64]) {
        self.overall.add(0.0, 1.0, 1.0);
        let mut kinds = FxHashMap::<u64, f64>::default();
        for (edit, share) in edits.iter().zip(shares) {
            // A kind that has failed before explains this failure too, and spares the others.
            let doubt = |&kind: &u64| 1.1 - self.spares(kind);
            let total: f64 = edit.kinds.iter().map(doubt).sum();
            for kind in &edit.kinds {
                *kinds.entry(*kind).or_default() += share * doubt(kind) / total;
            }
        }
        for (kind, share) in kinds {
            self.kinds.entry(kind).or_default().add(0.0, share, share);
        }
        for class in edits.chunk_by(|a, b| a.class == b.class) {
            let own;
            (own, shares) = shares.split_at(class.len());
            // What was to be expected of an edit says little about its class.
            let surprise = |edit| {
                let Handicap { odds, chance } = self.handicap(edit);
                (odds * chance).sqrt()
            };
            let telling: f64 = class
                .iter()
                .zip(own)
                .map(|(edit, share)| share * surprise(edit))
                .sum();
            let share: f64 = own.iter().sum();
            // Of many edits that failed together, some would have passed.
            let innocent = share * (class.len() as f64).ln() / 2.0;
            let tests = &mut self.classes.entry(class[0].class).or_default().tests;
            *tests = Tally {
                passed: tests.passed * SUCCESSES_KEPT.powf(telling) + innocent,
                failed: tests.failed + telling,
            };
            self.families
                .entry(class[0].family)
                .or_default()
                .add(0.0, share, share);
            for (edit, share) in class.iter().zip(own) {
                for &site in &edit.sites {
                    *self.blame.entry(site).or_default() += BLAME * share / edit.sites.len() as f64;
                }
            }
        }
    }
}
