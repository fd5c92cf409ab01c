//! The order in which a search adds items, and where it expects the last needed one.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Slicer;
use super::closure::construct;
use crate::passes::suspicion::{self, Kind};

/// How many neighbours of the needed items go first.
const NEIGHBOURS: usize = 32;
/// A part that is tried alone brings this many neighbours of this many of its likeliest items. From
/// 3 to 12 neighbours, the twelve real bugs of `docs/performance.md` do about equally well.
const NEIGHBOURS_OF_PART: usize = 6;
const LIKELIEST_OF_PART: usize = 2;

pub struct Ranking {
    pub items: Vec<usize>,
    /// For each length from 0 on, how likely that prefix is to be the shortest that passes.
    pub weights: Vec<f64>,
    /// How many of the first items are next to needed ones, or of their kind.
    pub related: usize,
}

impl Ranking {
    fn new(weight_of_none: f64) -> Self {
        Self {
            items: Vec::new(),
            weights: vec![weight_of_none],
            related: 0,
        }
    }

    /// Of the last items of the prefixes with these lengths, the `count` likeliest.
    pub fn likeliest(&self, lengths: RangeInclusive<usize>, count: usize) -> Vec<usize> {
        let mut lengths = Vec::from_iter(lengths);
        let order =
            |&a: &usize, &b: &usize| self.weights[b].total_cmp(&self.weights[a]).then(a.cmp(&b));
        if count < lengths.len() {
            lengths.select_nth_unstable_by(count, order);
            lengths.truncate(count);
        }
        lengths.sort_unstable_by(order);
        Vec::from_iter(lengths.into_iter().map(|length| self.items[length - 1]))
    }

    /// Appends items whose weights are scaled to add up to `share`.
    fn append(&mut self, items: &[usize], weights: Vec<f64>, share: f64) {
        let total: f64 = weights.iter().sum();
        self.items.extend(items);
        self.weights
            .extend(weights.iter().map(|weight| weight / total * share));
    }
}

impl Slicer<'_> {
    pub fn first_ranking(&self) -> Ranking {
        let mut ranking = Ranking::new(0.01);
        ranking.append(&self.items, self.novelty(&self.items), 1.0);
        ranking
    }

    /// Only the last items of the prefixes with these lengths, and a few of their neighbours.
    pub fn part_of(&self, all: &Ranking, lengths: RangeInclusive<usize>) -> Vec<usize> {
        let (earlier, items) = all.items[..*lengths.end()].split_at(lengths.start() - 1);
        let implied = self.close(items.iter().copied(), super::Closure::Hard);
        let among = self.marked(earlier.iter().filter(|&&at| !implied[at]));
        let mut part = self.neighbours(&all.likeliest(lengths, LIKELIEST_OF_PART), &among);
        part.truncate(NEIGHBOURS_OF_PART);
        part.extend(items);
        part
    }

    /// Ranks `open` and the `doubtful` items, which a search had not quite ruled out, given that
    /// `needed` is kept anyway. Most often nothing more is needed; else a
    /// neighbour is; else the bug counts things of one kind; else it is anywhere.
    pub fn ranking_around(&self, needed: &[usize], doubtful: &[usize], open: &[usize]) -> Ranking {
        let module = self.module;
        let implied = self.close(needed.iter().copied(), super::Closure::Hard);
        let left = open.iter().filter(|&&at| !implied[at]);
        let neighbours = self.neighbours(needed, &self.marked(left.clone().chain(doubtful)));
        let is_neighbour = self.marked(&neighbours);
        let doubtful: Vec<usize> = doubtful
            .iter()
            .copied()
            .filter(|&at| !is_neighbour[at])
            .collect();
        let kinds: FxHashSet<Kind> = needed
            .iter()
            .map(|&at| suspicion::kind(module, &module[at]))
            .collect();
        let (kin, rest): (Vec<usize>, Vec<usize>) = (left.filter(|&&at| !is_neighbour[at]))
            .partition(|&&at| kinds.contains(&suspicion::kind(module, &module[at])));

        let falling = |count: usize| (1..=count).map(|rank| 1.0 / rank as f64);
        let mut ranking = Ranking::new(0.55);
        ranking.append(&neighbours, falling(neighbours.len()).collect(), 0.25);
        ranking.append(
            &kin,
            falling(kin.len())
                .map(|weight| weight * weight)
                .rev()
                .collect(),
            0.07,
        );
        ranking.related = ranking.items.len();
        ranking.append(&doubtful, self.novelty(&doubtful), 0.1);
        ranking.append(&rest, self.novelty(&rest), 0.13);
        ranking
    }

    /// If any instruction of some kind shows the bug, the first of that kind is where a prefix
    /// starts to pass. So the first of a kind weighs most, then the first on new kinds of operands.
    fn novelty(&self, items: &[usize]) -> Vec<f64> {
        let module = self.module;
        let mut kinds = FxHashMap::<Kind, u32>::default();
        let mut pairs = FxHashSet::default();
        let weigh = |&at: &usize| {
            let kind = suspicion::kind(module, &module[at]);
            let count = kinds.entry(kind).or_default();
            *count += 1;
            let defs = module[at].references().filter_map(|id| module.def(id));
            let new_pairs = defs
                .filter(|def| pairs.insert((kind, suspicion::kind(module, def))))
                .count();
            let novelty = match *count {
                1 => 1.0,
                _ if new_pairs > 0 => 0.4,
                count => 0.1 / f64::from(count - 1),
            };
            novelty * f64::from(suspicion::weight(module, &module[at]))
        };
        items.iter().map(weigh).collect()
    }

    /// By position, whether it is one of `items`.
    fn marked<'i>(&self, items: impl IntoIterator<Item = &'i usize>) -> Vec<bool> {
        let mut marked = vec![false; self.module.len()];
        items.into_iter().for_each(|&at| marked[at] = true);
        marked
    }

    /// The nearest of `among`, by way of operands, users and enclosing constructs.
    fn neighbours(&self, needed: &[usize], among: &[bool]) -> Vec<usize> {
        let module = self.module;
        let mut seen = self.marked(needed);
        let mut queue = std::collections::VecDeque::from_iter(needed.iter().copied());
        let mut found = Vec::new();
        while let Some(at) = queue.pop_front().filter(|_| found.len() < NEIGHBOURS) {
            let operands = module[at].ids().filter_map(|(_, id)| module.def_at(id));
            let operands = operands.filter(|&def| {
                module[at].op().is_debug()
                    || module[def].ty.is_some() && module[def].op() != Op::Function
            });
            let enclosing = module.block_at(at).and_then(|(function, block)| {
                let flow = module.flow(function);
                let own = (flow.is_loop_header(block) && !module[at].op().is_control_flow())
                    .then_some(block);
                construct(function, false, own.or(flow.enclosing[block]))
            });
            // Who else uses a constant or a common type says nothing.
            let is_shared = module[at].op().is_constant()
                || module[at].ty.is_none() && module[at].op() != Op::TypeStruct;
            let users = module[at].result.filter(|_| !is_shared).into_iter();
            let users = users
                .flat_map(|id| module.strong_uses(id))
                .map(|usage| usage.at());
            for next in operands
                .chain(enclosing)
                .chain(users.take(NEIGHBOURS))
                .filter(|&next| !std::mem::replace(&mut seen[next], true))
            {
                found.extend(among[next].then_some(next));
                queue.push_back(next);
            }
        }
        found
    }
}
