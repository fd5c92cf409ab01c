//! Finds the shortest prefix of a list that passes, by weighted bisection with many cuts at once.

use std::ops::RangeInclusive;

pub struct Boundary {
    /// `below[k]` is the weight of all lengths under `k`.
    below: Vec<f64>,
    /// Every shorter prefix fails.
    low: usize,
    /// This one passes.
    high: usize,
    failed: Vec<usize>,
}

impl Boundary {
    /// `weights[k]` says how likely `k` is to be the answer. The last length is known to pass.
    pub fn new(weights: impl IntoIterator<Item = f64>) -> Self {
        let mut below = vec![0.0];
        weights
            .into_iter()
            .for_each(|weight| below.push(below[below.len() - 1] + weight));
        Self {
            low: 0,
            failed: Vec::new(),
            high: below.len().saturating_sub(2),
            below,
        }
    }

    /// The lengths that can still be the answer.
    pub fn open(&self) -> RangeInclusive<usize> {
        self.low..=self.high
    }

    /// Up to `count` lengths, shortest first, that cut the open weight into equal parts.
    pub fn probes(&self, count: usize) -> Vec<usize> {
        let mut probes = Vec::new();
        let mut start = self.low;
        // Each cut divides what is left, so that one heavy length wastes no probe.
        for parts in (2..=count + 1).rev() {
            if start >= self.high {
                break;
            }
            let (from, to) = (self.below[start], self.below[self.high + 1]);
            let goal = from + (to - from) / parts as f64;
            let ends = &self.below[start + 1..=self.high];
            let above = ends.partition_point(|&end| end < goal).min(ends.len() - 1);
            let nearer_below = above > 0 && goal - ends[above - 1] < ends[above] - goal;
            let leaving_room = ends.len().saturating_sub(parts - 1);
            let probe = start + (above - usize::from(nearer_below)).min(leaving_room);
            probes.push(probe);
            start = probe + 1;
        }
        probes
    }

    /// The fewest open lengths that together hold `share` of the open weight, if `most` will do.
    pub fn favourites(&self, most: usize, share: f64) -> Option<Vec<usize>> {
        let weight = |length: usize| self.below[length + 1] - self.below[length];
        let mut missing = (self.below[self.high + 1] - self.below[self.low]) * share;
        let mut favourites = Vec::new();
        while favourites.len() < most {
            let others = self.open().filter(|length| !favourites.contains(length));
            let Some(next) = others.max_by(|&a, &b| weight(a).total_cmp(&weight(b))) else {
                break;
            };
            favourites.push(next);
            missing -= weight(next);
            if missing <= 0.0 {
                return Some(favourites);
            }
        }
        None
    }

    /// Where answers contradict each other, a pass counts for more than a failure.
    pub fn record(&mut self, length: usize, passed: bool) {
        if passed {
            self.high = self.high.min(length);
        } else {
            self.failed.push(length);
        }
        let below = self.failed.iter().filter(|&&failed| failed < self.high);
        self.low = below.max().map_or(0, |failed| failed + 1);
    }
}
