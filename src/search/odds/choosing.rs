//! The batch with the highest expected gain.

use rustc_hash::FxHashSet;

use super::{Edit, Odds, Stake, Tally};

impl Odds {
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
}
