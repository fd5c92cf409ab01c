//! How likely edits are to keep a bug that needs much of the module, and which to test together.
//!
//! No few things explain such a bug's failures. What carries over from one test to the next is how
//! edits of a *class* have lately fared, and which *sites* the failed ones touched. Every answer
//! changes only the counts of its own edits, so nothing here grows with the number of tests.
//!
//! The constants here and in `thinning/` were chosen on six reductions of register pressure and
//! spills in Mesa's compilers. Of those that were varied, none moved the mean size by much more
//! than chance does.

mod choosing;
mod learning;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// How many tests' worth of trust a class starts with in its family's rate. A class whose family
/// passes a third of its tests or more is then tried whole.
const PRIOR_STRENGTH: f64 = 1.5;
/// What each answer leaves of a family's earlier ones.
const MEMORY: f64 = 0.95;
/// A family that has had no test is taken to pass as often as all others lately, but at least this often.
const LEAST_PRIOR: f64 = 0.4;
/// What is left of the chance of an edit that failed alone, once the module has changed.
const SECOND_CHANCE: f64 = 0.03;

#[derive(Clone)]
pub struct Edit {
    /// The same for as long as the edit does the same.
    pub id: u64,
    /// Edits that are likely to fare alike.
    pub class: u64,
    /// Classes that fare alike until tests tell them apart.
    pub family: u64,
    pub gain: f64,
    /// What it removes or changes.
    pub sites: SmallVec<[u64; 4]>,
    /// The kinds of what it removes, each once.
    pub kinds: SmallVec<[u64; 4]>,
}

/// What a candidate stands to gain, and its chance of passing.
#[derive(Clone, Copy)]
pub struct Stake {
    pub gain: f64,
    pub chance: f64,
}

impl Stake {
    pub const NONE: Self = Self {
        gain: 0.0,
        chance: 1.0,
    };

    pub fn value(self) -> f64 {
        self.gain * self.chance
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            gain: self.gain + other.gain,
            chance: self.chance * other.chance,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    passed: f64,
    failed: f64,
}

impl Tally {
    /// The share that passes, where `prior` counts as one test.
    fn rate(self, prior: f64) -> f64 {
        (self.passed + prior) / (self.passed + self.failed + 1.0)
    }

    /// Lets what is there fade by as much as `tests` answers do.
    fn add(&mut self, passed: f64, failed: f64, tests: f64) {
        let kept = MEMORY.powf(tests);
        *self = Self {
            passed: self.passed * kept + passed,
            failed: self.failed * kept + failed,
        };
    }
}

#[derive(Clone, Copy, Default)]
struct Class {
    tests: Tally,
    /// Whether its edits gave a candidate at all.
    builds: Tally,
    /// Its batches that wait for an answer. Each counts as part of a failure, which spreads the slots.
    pending: f64,
}

#[derive(Clone, Copy, Default)]
struct History {
    /// The logarithm of the odds that it has lost in failed batches.
    suspicion: f64,
    failures_alone: f64,
}

#[derive(Default)]
pub struct Odds {
    families: FxHashMap<u64, Tally>,
    /// Of all edits, for a family that is new.
    overall: Tally,
    classes: FxHashMap<u64, Class>,
    kinds: FxHashMap<u64, Tally>,
    histories: FxHashMap<u64, History>,
    blame: FxHashMap<u64, f64>,
    /// Edits that gave no candidate.
    refused: FxHashSet<u64>,
    /// The sites of the batches that wait for an answer.
    busy: FxHashSet<u64>,
}

/// An edit's standing, apart from its class's.
#[derive(Clone, Copy)]
struct Handicap {
    odds: f64,
    chance: f64,
}

impl Handicap {
    /// The edit's chance, if `before` others of its class have passed.
    fn chance(self, class: Tally, before: usize) -> f64 {
        let passed = (class.passed + before as f64) * self.odds;
        passed / (passed + class.failed) * self.chance
    }
}

impl Odds {
    fn tally(&self, edit: &Edit) -> Tally {
        let family = self.families.get(&edit.family).copied().unwrap_or_default();
        let rate = family.rate(self.overall.rate(0.5).max(LEAST_PRIOR));
        let class = self.classes.get(&edit.class).copied().unwrap_or_default();
        Tally {
            passed: class.tests.passed + PRIOR_STRENGTH * rate,
            failed: class.tests.failed
                + class.pending * (1.0 - rate)
                + PRIOR_STRENGTH * (1.0 - rate),
        }
    }

    /// The chance that the bug can do without an instruction of a kind.
    fn spares(&self, kind: u64) -> f64 {
        self.kinds.get(&kind).map_or(1.0, |tally| tally.rate(1.0))
    }

    fn handicap(&self, edit: &Edit) -> Handicap {
        let history = self.histories.get(&edit.id).copied().unwrap_or_default();
        let blame: f64 = edit
            .sites
            .iter()
            .filter_map(|site| self.blame.get(site))
            .sum();
        let spared = edit
            .kinds
            .iter()
            .map(|&kind| self.spares(kind))
            .fold(1.0, f64::min);
        Handicap {
            odds: (-(history.suspicion + blame).min(30.0)).exp() * spared,
            chance: SECOND_CHANCE.powf(history.failures_alone),
        }
    }

    /// For each edit, its chance if those before it pass.
    fn chances(&self, edits: &[Edit]) -> Vec<f64> {
        let classes = edits.chunk_by(|a, b| a.class == b.class).flat_map(|class| {
            let tally = self.tally(&class[0]);
            (class.iter().enumerate())
                .map(move |(before, edit)| self.handicap(edit).chance(tally, before))
        });
        classes.collect()
    }

    pub fn stake(&self, edits: &[Edit]) -> Stake {
        Stake {
            gain: edits.iter().map(|edit| edit.gain).sum(),
            chance: self.chances(edits).into_iter().product(),
        }
    }

    /// Keeps later batches off these edits until [`Self::end`].
    pub fn start(&mut self, edits: &[Edit]) {
        self.busy
            .extend(edits.iter().flat_map(|edit| edit.sites.iter().copied()));
        for class in edits.chunk_by(|a, b| a.class == b.class) {
            let record = self.classes.entry(class[0].class).or_default();
            record.pending += 1.0;
            record.builds.passed += class.len() as f64;
        }
    }

    pub fn end(&mut self, edits: &[Edit]) {
        for site in edits.iter().flat_map(|edit| &edit.sites) {
            self.busy.remove(site);
        }
        for class in edits.chunk_by(|a, b| a.class == b.class) {
            self.classes.entry(class[0].class).or_default().pending -= 1.0;
        }
    }

    /// Leaves out an edit that gave no candidate, until [`Self::forget_refusals`].
    pub fn refuse(&mut self, edit: &Edit) {
        self.refused.insert(edit.id);
        self.classes.entry(edit.class).or_default().builds.failed += 1.0;
    }

    pub fn forget_refusals(&mut self) {
        self.refused.clear();
        self.classes
            .values_mut()
            .for_each(|class| class.builds.failed /= 4.0);
    }
}
