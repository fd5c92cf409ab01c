//! The first phase: a search for the few instructions to keep.
//!
//! The constants were chosen as those of [`crate::search::Beliefs`], and the limit on fruitless
//! searches as those of [`crate::search::Odds`].

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::{Candidate, Specimen};
use super::gate::Gate;
use super::run::Run;
use super::scheduler::Search;
use crate::edit::{self, Sweep};
use crate::oracle::Verdict;
use crate::passes::Pass;
use crate::passes::slice::{Closure, Ranking, Slicer};
use crate::search::Boundary;

/// Above this many instructions, a failed slice has lost too much to say what was needed.
const LARGEST_TO_LEARN_FROM: usize = 20_000;
/// A bug that needs more separate places than this is better served by taking things away.
const MOST_SEARCHES: usize = 8;
/// So is one where this many searches in a row each removed less than this share of the module.
const MOST_FRUITLESS: usize = 2;
const LEAST_FRUIT: f64 = 0.1;

/// The sample of a huge module has this many items, which is enough for the first of every kind.
const SAMPLE: usize = 2000;
/// From this many slots on, three quarters of them go to leaps. With 4 that gained nothing.
const ROOM_TO_LEAP: usize = 8;

/// The passes that follow settle a few suspects in the tests that they need anyway. So a search
/// ends once no more than these are left, or once its favourites hold enough of the weight.
const FEW_ITEMS: usize = 6;
const MOST_FAVOURITES: usize = 2;
const FAVOURITES_SHARE: f64 = 0.6;
/// A single item can bring any number of instructions along. Above this many, no search is cut short.
const MODEST: usize = 500;

/// Finds the last needed item by bisecting the prefixes of a ranking, and then searches again in
/// what comes before it, until the needed items pass alone or little else is left.
pub struct Slicing<'s> {
    pass: &'static Pass,
    slicer: &'s Slicer<'s>,
    needed: Vec<usize>,
    searches: usize,
    fruitless: usize,
    /// The best module's instructions when the current search began.
    size: usize,
    ranking: Ranking,
    boundary: Boundary,
    may_sample: bool,
    may_leap: bool,
    has_leapt: bool,
    /// Whether the current search has had an answer.
    is_narrowed: bool,
    /// What each pending candidate asks, by its serial.
    probes: FxHashMap<u64, Probe>,
}

enum Probe {
    Prefix(usize),
    /// Whether some of the open items pass without those before them.
    Leap,
}

impl<'s> Slicing<'s> {
    pub fn new(pass: &'static Pass, slicer: &'s Slicer<'s>) -> Self {
        let ranking = slicer.first_ranking();
        Self {
            pass,
            slicer,
            needed: Vec::new(),
            searches: 0,
            fruitless: 0,
            size: slicer.module.len(),
            boundary: Boundary::new(ranking.weights.iter().copied()),
            ranking,
            may_sample: slicer.module.len() > LARGEST_TO_LEARN_FROM,
            may_leap: true,
            has_leapt: false,
            is_narrowed: false,
            probes: FxHashMap::default(),
        }
    }

    /// Whether it has ended since some items pass alone. What is left deserves a slicer of its own.
    pub fn has_leapt(&self) -> bool {
        self.has_leapt
    }

    fn search(&mut self, ranking: Ranking) {
        self.boundary = Boundary::new(ranking.weights.iter().copied());
        (self.ranking, self.may_leap, self.is_narrowed) = (ranking, true, false);
    }

    fn item(&self, length: usize) -> usize {
        self.ranking.items[length - 1]
    }

    /// The lengths whose last items can be taken as needed, if the search has come that far.
    fn conclusion(&self) -> Option<Vec<usize>> {
        let (low, high) = self.boundary.open().into_inner();
        let favourites = self.boundary.favourites(MOST_FAVOURITES, FAVOURITES_SHARE);
        // A wrong guess deep inside constructs or calls would keep them all.
        let is_safe = |lengths: &Vec<usize>| {
            low > 0
                && self
                    .slicer
                    .size(lengths.iter().map(|&length| self.item(length)))
                    <= MODEST
        };
        favourites
            .filter(is_safe)
            .or((low == high).then(|| vec![high]))
    }

    /// Starts the next search, unless too little that is unrelated is left.
    fn conclude(&mut self, favourites: &[usize], size: usize) {
        let is_fruitless = size as f64 > self.size as f64 * (1.0 - LEAST_FRUIT);
        (self.fruitless, self.size) = (if is_fruitless { self.fruitless + 1 } else { 0 }, size);
        let low = *self.boundary.open().start();
        let others = self
            .boundary
            .open()
            .filter(|length| !favourites.contains(length));
        let doubtful: Vec<usize> = others.map(|length| self.item(length)).collect();
        let items = &self.ranking.items;
        self.needed
            .extend(favourites.iter().map(|length| items[length - 1]));
        if size > MODEST || low > self.ranking.related + 1 {
            self.searches += 1;
            self.search(
                self.slicer
                    .ranking_around(&self.needed, &doubtful, &items[..low - 1]),
            );
        } else {
            self.searches = MOST_SEARCHES;
        }
    }

    /// Candidates with a part of the open items alone. One that passes saves the search that would
    /// follow this one, so it is worth spare slots, and in a huge module it saves probes as huge.
    fn leap(&mut self, run: &Run, room: usize) -> Vec<Candidate> {
        let (low, high) = self.boundary.open().into_inner();
        let is_huge = run.best.measure.instructions > LARGEST_TO_LEARN_FROM;
        let parts = if self.is_narrowed && self.needed.is_empty() && room >= ROOM_TO_LEAP {
            room - room / 4
        } else {
            usize::from(is_huge && high - low < low / 8 && std::mem::take(&mut self.may_leap))
        };
        let Some(cuts) = parts.checked_sub(1).map(|cuts| self.boundary.probes(cuts)) else {
            return Vec::new();
        };
        let starts = [low].into_iter().chain(cuts.iter().map(|cut| cut + 1));
        let parts = Vec::from_iter(starts.zip(cuts.iter().copied().chain([high])));
        let part = |(start, end): (usize, usize)| {
            let part = self.slicer.part_of(&self.ranking, start.max(1)..=end);
            (part, format!("items {start} to {end} alone"))
        };
        let parts = parts.into_par_iter().map(part).collect();
        self.alone(run, parts)
    }

    /// A huge module repeats itself, so the first few items of each kind may well show its bug.
    fn sample(&mut self, run: &Run) -> Vec<Candidate> {
        let reason = format!("the {SAMPLE} most novel items alone");
        let items = self.ranking.likeliest(1..=self.ranking.items.len(), SAMPLE);
        self.alone(run, vec![(items, reason)])
    }

    fn alone(&mut self, run: &Run, parts: Vec<(Vec<usize>, String)>) -> Vec<Candidate> {
        let (gate, best, needed) = (&run.gate, &run.best, &self.needed);
        let build =
            |(part, _): &(Vec<usize>, _)| build(gate, self.pass, best, self.slicer, needed, part);
        let built: Vec<Slice> = parts.par_iter().map(build).collect();

        let (mut candidates, mut seen) = (Vec::new(), FxHashSet::default());
        for ((_, reason), slice) in parts.into_iter().zip(built) {
            if let Slice::Admitted(specimen) = slice
                && run.is_new(&specimen)
                && seen.insert(specimen.fingerprint())
            {
                self.probes.insert(specimen.serial, Probe::Leap);
                candidates.push(candidate(run, self.pass, specimen).because(reason));
            }
        }
        candidates
    }

    /// Prefixes that cut what is open into equal parts, shortest first.
    fn cut(&mut self, run: &Run, room: usize, leaps: &[Candidate]) -> Vec<Candidate> {
        let ((low, high), lengths) = (
            self.boundary.open().into_inner(),
            self.boundary.probes(room),
        );
        let (gate, best, items) = (&run.gate, &run.best, &self.ranking.items);
        let build = |&length: &usize| {
            build(
                gate,
                self.pass,
                best,
                self.slicer,
                &self.needed,
                &items[..length],
            )
        };
        let built: Vec<Slice> = lengths.par_iter().map(build).collect();

        let mut seen = FxHashSet::from_iter(leaps.iter().map(|it| it.specimen.fingerprint()));
        let mut candidates = Vec::new();
        for (length, slice) in lengths.into_iter().zip(built) {
            match slice {
                Slice::NoGain => self.boundary.record(length, true),
                Slice::Admitted(specimen) if run.is_new(&specimen) => {
                    if seen.insert(specimen.fingerprint()) {
                        self.probes.insert(specimen.serial, Probe::Prefix(length));
                        let needed = self.needed.len();
                        let reason =
                            format!("{needed} needed items, and {length} more of {low} to {high}");
                        candidates.push(candidate(run, self.pass, specimen).because(reason));
                    }
                }
                _ => self.boundary.record(length, false),
            }
        }
        candidates
    }
}

impl Search for Slicing<'_> {
    fn propose(&mut self, run: &mut Run, room: usize) -> Vec<Candidate> {
        let size = run.best.measure.instructions;
        while self.searches < MOST_SEARCHES
            && !self.has_leapt
            && !run.is_waiting()
            && !run.is_stopped()
        {
            let (low, high) = self.boundary.open().into_inner();
            // Even then, what is needed so far gets its one test.
            let gives_up = self.fruitless >= MOST_FRUITLESS && low > 0;
            if high == 0 || size <= MODEST && high <= FEW_ITEMS || gives_up {
                break;
            }
            if let Some(favourites) = self.conclusion() {
                self.conclude(&favourites, size);
                continue;
            }
            let mut candidates = match std::mem::take(&mut self.may_sample) {
                true => self.sample(run),
                false => self.leap(run, room),
            };
            let prefixes = self.cut(run, room - candidates.len(), &candidates);
            candidates.extend(prefixes);
            if !candidates.is_empty() {
                return candidates;
            }
        }
        Vec::new()
    }

    fn observe(&mut self, _: &Run, candidate: &Candidate, verdict: Verdict) {
        match (self.probes.remove(&candidate.specimen.serial), verdict) {
            (_, Verdict::Cancelled) => {}
            // A timeout only moves the search on. What it keeps for that reason can go later.
            (Some(Probe::Prefix(length)), _) => {
                self.is_narrowed = true;
                (self.boundary).record(length, verdict == Verdict::Interesting)
            }
            (Some(Probe::Leap), Verdict::Interesting) => self.has_leapt = true,
            _ => {}
        }
    }
}

enum Slice {
    /// It is no smaller than the best, so it counts as passing.
    NoGain,
    Refused,
    Admitted(Arc<Specimen>),
}

fn build(
    gate: &Gate,
    pass: &Pass,
    best: &Specimen,
    slicer: &Slicer,
    needed: &[usize],
    prefix: &[usize],
) -> Slice {
    for closure in [Closure::Hard, Closure::Soft] {
        let cut = slicer.cut(needed.iter().chain(prefix).copied(), closure);
        let specimen = Specimen::new(edit::apply(slicer.module, [&cut], &gate.policy, Sweep::No));
        if specimen.measure >= best.measure {
            return if closure == Closure::Hard {
                Slice::NoGain
            } else {
                Slice::Refused
            };
        }
        if gate.admits(pass, &specimen) {
            return Slice::Admitted(specimen);
        }
    }
    Slice::Refused
}

fn candidate(run: &Run, pass: &'static Pass, specimen: Arc<Specimen>) -> Candidate {
    let best = &run.best;
    let learns = best.measure.instructions <= LARGEST_TO_LEARN_FROM;
    Candidate {
        difference: learns.then(|| Arc::new(run.gate.difference(best, &specimen))),
        ..Candidate::leap(best, pass, specimen)
    }
}
