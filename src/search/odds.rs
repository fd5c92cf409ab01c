//! How likely edits are to keep a bug that needs much of the module, and which to test together.
//!
//! No few things explain such a bug's failures. What carries over from one test to the next is how
//! edits of a *class* have lately fared, and which *sites* the failed ones touched. Every answer
//! changes only the counts of its own edits, so nothing here grows with the number of tests.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// How many tests' worth of trust a class starts with in its family's rate. A class whose family
/// passes a third of its tests or more is then tried whole.
const PRIOR_STRENGTH: f64 = 0.6;
/// What a failure leaves of a class's successes, and a success of its failures. Batches then grow
/// and shrink geometrically, and settle where a little over half of them pass.
const SUCCESSES_KEPT: f64 = 0.7;
const FAILURES_KEPT: f64 = 0.8;
/// What each answer leaves of a family's earlier ones.
const MEMORY: f64 = 0.95;
/// A family that has had no test is taken to pass as often as all others lately, but at least this often.
const LEAST_PRIOR: f64 = 0.4;
/// The logarithm of the odds that an edit loses by touching all that a failed one touched.
const BLAME: f64 = 1.2;
/// What is left of the chance of an edit that failed alone, once the module has changed.
const SECOND_CHANCE: f64 = 0.03;

/// How much the worst kind that an edit removes counts against it, as a power of that kind's rate.
const KIND_WEIGHT: f64 = 1.0;
/// What [`Odds::fade`] leaves of old failures.
const FADED: f64 = 0.6;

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
            odds: (-(history.suspicion + blame).min(30.0)).exp() * spared.powf(KIND_WEIGHT),
            chance: SECOND_CHANCE.powf(history.failures_alone),
        }
    }

    /// The indices of the edits that raise the expected gain of a candidate most, and what they add.
    /// `edits` are sorted by class.
    pub fn choose(&self, edits: &[Edit], so_far: Stake) -> (Vec<usize>, Stake) {
        let mut start = 0;
        let mut runs = Vec::new();
        for class in edits.chunk_by(|a, b| a.class == b.class) {
            let (indices, stake) = self.choose_in_class(class, so_far);
            runs.push((
                Vec::from_iter(indices.into_iter().map(|index| start + index)),
                stake,
            ));
            start += class.len();
        }
        runs.sort_by(|a, b| so_far.and(b.1).value().total_cmp(&so_far.and(a.1).value()));
        let (mut chosen, mut stake, mut taken) = (Vec::new(), Stake::NONE, FxHashSet::default());
        for (indices, more) in runs {
            let sites = || indices.iter().flat_map(|&index| &edits[index].sites);
            if so_far.and(stake).and(more).value() > so_far.and(stake).value()
                && !sites().any(|site| taken.contains(site))
            {
                taken.extend(sites().copied());
                chosen.extend(indices);
                stake = stake.and(more);
            }
        }
        (chosen, stake)
    }

    /// Each edit that passes makes the next of its class likelier, so the best number to take can
    /// lie beyond worse ones.
    fn choose_in_class(&self, edits: &[Edit], so_far: Stake) -> (Vec<usize>, Stake) {
        let tally = self.tally(&edits[0]);
        let builds = self
            .classes
            .get(&edits[0].class)
            .map_or_else(Tally::default, |class| class.builds);
        let worth = builds.rate(1.0);
        let is_open = |edit: &Edit| {
            !self.refused.contains(&edit.id)
                && !edit.sites.iter().any(|site| self.busy.contains(site))
        };
        let open = edits.iter().enumerate().filter(|(_, edit)| is_open(edit));
        let mut ranked = Vec::from_iter(open.map(|(index, edit)| {
            let handicap = self.handicap(edit);
            (index, handicap, edit.gain * handicap.chance(tally, 0))
        }));
        ranked.sort_by(|a, b| b.2.total_cmp(&a.2));

        let (mut chosen, mut stake, mut taken) = (Vec::new(), Stake::NONE, FxHashSet::default());
        let mut best = (0, Stake::NONE);
        for (index, handicap, _) in ranked {
            let edit = &edits[index];
            if edit.sites.iter().any(|site| taken.contains(site)) {
                continue;
            }
            taken.extend(edit.sites.iter().copied());
            stake = stake.and(Stake {
                gain: edit.gain * worth,
                chance: handicap.chance(tally, chosen.len()),
            });
            chosen.push(index);
            if so_far.and(stake).value() > so_far.and(best.1).value() {
                best = (chosen.len(), stake);
            } else if stake.chance < 1e-4 * best.1.chance {
                break;
            }
        }
        chosen.truncate(best.0);
        (chosen, best.1)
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
    /// Without an answer they are only put off, and say nothing of other edits.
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
