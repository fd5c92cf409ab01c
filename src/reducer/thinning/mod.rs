//! The search for a bug that needs much of the module, such as register pressure or a spill.
//!
//! Each test goes to the batch of edits with the highest expected gain. What an edit removes is
//! guessed without making it, so a candidate is built once, and a pass is asked for its edits again
//! only when they could be the best.

mod folding;
mod survey;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Specimen};
use super::run::Run;
use super::scheduler::Search;
use crate::edit::{self, Sweep};
use crate::oracle::Verdict;
use crate::passes::{Pass, Step};
use crate::search::{Fit, Odds, Stake, take_by_halving};
use folding::{Batch, Folding};
use survey::{Group, Survey, hash};

/// It ends when this many tests have removed less than this share of the module.
const STALLED_STEPS: usize = 250;
const STALLED_SHARE: f64 = 0.015;
/// Each further turn, in which old failures count for less, has at least this many tests.
const LEAST_STEPS: usize = 50;
/// A gain can give any pass new edits. After each, this many groups are asked again in turn, and all
/// are once the module is down to this share of its size.
const GROUPS_REVISITED: usize = 6;
const REVISIT_ALL_AT: f64 = 0.8;
/// Invalid edits are tried again once the module is down to this share.
const FORGET_REFUSALS_AT: f64 = 0.6;
/// How many modules may be built to find the valid part of a batch, once some of it is found.
const MOST_BUILDS: usize = 8;
/// The most passes in a candidate, and the chance below which it takes no further one.
const MOST_BATCHES: usize = 4;
const SURE_ENOUGH: f64 = 0.7;

struct Proposal {
    batches: Vec<Batch>,
    is_fold: bool,
}

pub struct Thinning {
    groups: Vec<Group>,
    surveys: Vec<Option<Survey>>,
    /// For each group, the expected gain of its best batch when it was last asked.
    values: Vec<f64>,
    /// For each group, its passes, halved by each failure. One that passes mostly tidies up after
    /// others, and so is asked again after every gain.
    streaks: Vec<usize>,
    odds: Odds,
    folding: Folding,
    /// By the serial of their candidate.
    pending: FxHashMap<u64, Proposal>,
    /// The best module that `values` have been revisited for.
    seen: u64,
    next_to_revisit: usize,
    /// The module's size when all groups were last asked, and when refusals were last forgotten.
    revisited_at: usize,
    forgot_at: usize,
    /// It goes on until this step at least.
    assured_steps: usize,
    /// The module's words at the end of the last turn.
    ended_at: f64,
}

impl Thinning {
    pub fn new(passes: &[&'static Pass], run: &Run) -> Self {
        let finds_edits = |pass: &&&Pass| {
            matches!(
                pass.step,
                Step::Finder(_) | Step::Preserving(_) | Step::Speculative(_) | Step::Guided(_)
            )
        };
        let ways =
            |&pass: &&'static Pass| [pass.sweep(), Sweep::No].map(|sweep| Group { pass, sweep });
        let groups: Vec<Group> = passes.iter().filter(finds_edits).flat_map(ways).collect();
        let size = run.best.measure.instructions;
        Self {
            surveys: groups.iter().map(|_| None).collect(),
            values: vec![f64::INFINITY; groups.len()],
            streaks: vec![0; groups.len()],
            groups,
            odds: Odds::default(),
            folding: Folding::default(),
            pending: FxHashMap::default(),
            seen: run.best.serial,
            next_to_revisit: 0,
            revisited_at: size,
            forgot_at: size,
            assured_steps: run.steps() + STALLED_STEPS,
            ended_at: f64::INFINITY,
        }
    }

    /// Says, once it has ended, whether it wants another turn. It does while turns gain.
    pub fn go_on(&mut self, run: &Run) -> bool {
        let words = run.best.measure.words as f64;
        let goes_on = !run.is_stopped() && words < self.ended_at * (1.0 - STALLED_SHARE);
        self.ended_at = words;
        self.odds.fade();
        self.assured_steps = run.steps() + LEAST_STEPS;
        self.odds.forget_refusals();
        self.values.fill(f64::INFINITY);
        goes_on
    }

    fn follow_gain(&mut self, best: &Specimen) {
        if std::mem::replace(&mut self.seen, best.serial) == best.serial || self.groups.is_empty() {
            return;
        }
        let size = best.measure.instructions;
        for _ in 0..GROUPS_REVISITED {
            self.next_to_revisit = (self.next_to_revisit + 1) % self.groups.len();
            self.values[self.next_to_revisit] = f64::INFINITY;
        }
        for (value, &streak) in self.values.iter_mut().zip(&self.streaks) {
            *value = if streak > 0 { f64::INFINITY } else { *value };
        }
        if size as f64 <= self.revisited_at as f64 * REVISIT_ALL_AT {
            self.revisited_at = size;
            self.odds.fade();
            self.values.fill(f64::INFINITY);
        }
        if size as f64 <= self.forgot_at as f64 * FORGET_REFUSALS_AT {
            self.forgot_at = size;
            self.odds.forget_refusals();
        }
    }

    fn choose(
        &mut self,
        run: &Run,
        group: usize,
        specimen: &Specimen,
        so_far: Stake,
    ) -> (Vec<usize>, Stake) {
        let survey = &mut self.surveys[group];
        survey.take_if(|survey| survey.serial != specimen.serial);
        let survey =
            survey.get_or_insert_with(|| Survey::new(&run.gate, self.groups[group], specimen));
        self.odds.choose(&survey.edits, so_far)
    }

    /// The group with the best batch, and that batch. Values mostly fall, so a group whose old value
    /// is below a new one is not asked.
    fn best_batch(&mut self, run: &Run) -> Option<(usize, Vec<usize>)> {
        let mut batches = FxHashMap::default();
        while !run.is_stopped() {
            let groups = (0..self.groups.len())
                .rev()
                .filter(|&group| self.values[group] > 0.0);
            let group = groups.max_by(|&a, &b| self.values[a].total_cmp(&self.values[b]))?;
            if let Some(batch) = batches.remove(&group) {
                return Some((group, batch));
            }
            let (batch, stake) = self.choose(run, group, &run.best, Stake::NONE);
            self.values[group] = stake.value();
            batches.insert(group, batch);
        }
        None
    }

    /// Adds to `tip` as much of a batch as gives a candidate.
    fn build(
        &mut self,
        run: &Run,
        tip: &Candidate,
        group: usize,
        chosen: &[usize],
    ) -> Option<(Candidate, Batch)> {
        let (Group { pass, sweep }, survey) = (self.groups[group], self.surveys[group].as_ref()?);
        let (mut taken, mut built, mut builds) = (Vec::new(), None::<Arc<Specimen>>, 0);
        take_by_halving(chosen.len(), |range| {
            if builds >= MOST_BUILDS && built.is_some() || run.is_stopped() {
                return Fit::Stop;
            }
            builds += 1;
            let more = [&taken[..], &chosen[range.clone()]].concat();
            let mut offered =
                Vec::from_iter(more.iter().map(|&index| &survey.opportunities[index]));
            offered.sort_by_key(|(place, _)| place);
            let offered = offered.into_iter().map(|(_, opportunity)| opportunity);
            let specimen = Specimen::new(edit::apply(
                &tip.specimen.module,
                offered,
                &run.gate.policy,
                sweep,
            ));
            let to_beat = built.as_ref().unwrap_or(&tip.specimen).measure;
            if specimen.measure < to_beat
                && run.is_new(&specimen)
                && run.gate.admits(pass, &specimen)
            {
                (taken, built) = (more, Some(specimen));
                return Fit::Done;
            }
            if let [single] = chosen[range] {
                self.odds.refuse(&survey.edits[single]);
                if builds >= MOST_BUILDS {
                    return Fit::Stop;
                }
            }
            Fit::TooMuch
        });
        let batch = Batch {
            group,
            edits: taken
                .iter()
                .map(|&index| survey.edits[index].clone())
                .collect(),
            opportunities: taken
                .iter()
                .map(|&index| hash(&survey.opportunities[index].1))
                .collect(),
        };
        Some((tip.then(pass, built?), batch))
    }

    /// The best batch, and those of other passes for as long as they raise the expected gain.
    fn compose(&mut self, run: &Run) -> Option<(Candidate, Vec<Batch>)> {
        let start = Candidate::unchanged(&run.best);
        let (mut tip, first) = loop {
            let (group, chosen) = self.best_batch(run)?;
            if let Some(built) = self.build(run, &start, group, &chosen) {
                break built;
            }
        };
        let mut stake = self.odds.stake(&first.edits);
        let mut others =
            Vec::from_iter((0..self.groups.len()).filter(|&group| group / 2 != first.group / 2));
        others.sort_by(|&a, &b| self.values[b].total_cmp(&self.values[a]));
        let mut batches = vec![first];
        for group in others.into_iter().take(MOST_BATCHES - 1) {
            if stake.chance < SURE_ENOUGH {
                break;
            }
            let (chosen, _) = self.choose(run, group, &tip.specimen, stake);
            if let Some((further, batch)) = self.build(run, &tip, group, &chosen) {
                (tip, stake) = (further, stake.and(self.odds.stake(&batch.edits)));
                batches.push(batch);
            }
        }
        let count: usize = batches.iter().map(|batch| batch.edits.len()).sum();
        tip.chance = Some(stake.chance);
        let reason = format!(
            "{count} edits, for an expected gain of {:.2}",
            stake.value()
        );
        Some((tip.because(reason), batches))
    }

    fn compose_or_revisit(&mut self, run: &Run) -> Option<(Candidate, Vec<Batch>)> {
        self.compose(run).or_else(|| {
            (!run.is_waiting()).then(|| self.values.fill(f64::INFINITY))?;
            self.compose(run)
        })
    }
}

impl Search for Thinning {
    fn propose(&mut self, run: &mut Run, _: usize) -> Vec<Candidate> {
        self.follow_gain(&run.best);
        let is_folding = self.pending.values().any(|proposal| proposal.is_fold);
        let fold = (!is_folding)
            .then(|| self.folding.fold(run, &self.groups))
            .flatten();
        let is_fold = fold.is_some();
        let goes_on =
            run.steps() < self.assured_steps || !run.has_stalled((STALLED_STEPS, STALLED_SHARE));
        let Some((candidate, batches)) =
            fold.or_else(|| goes_on.then(|| self.compose_or_revisit(run))?)
        else {
            return Vec::new();
        };
        for batch in batches.iter().filter(|_| !is_fold) {
            self.odds.start(&batch.edits);
        }
        self.pending
            .insert(candidate.specimen.serial, Proposal { batches, is_fold });
        vec![candidate]
    }

    fn observe(&mut self, run: &Run, candidate: &Candidate, verdict: Verdict) {
        let Some(Proposal { batches, is_fold }) = self.pending.remove(&candidate.specimen.serial)
        else {
            return;
        };
        for batch in batches.iter().filter(|_| !is_fold) {
            self.odds.end(&batch.edits);
            self.values[batch.group] = f64::INFINITY;
            match verdict {
                Verdict::Interesting => {
                    self.odds.passed(&batch.edits);
                    self.streaks[batch.group] += 1;
                }
                Verdict::Boring => self.streaks[batch.group] /= 2,
                _ => {}
            }
        }
        match verdict {
            Verdict::Interesting => self.folding.passed(run, candidate, batches),
            Verdict::Cancelled if is_fold => self.folding.put_back(batches),
            Verdict::Cancelled => {}
            _ if is_fold && batches.len() > 1 => self.folding.failed(batches),
            _ => {
                let edits = Vec::from_iter(batches.into_iter().flat_map(|batch| batch.edits));
                self.odds.failed(&edits, verdict == Verdict::Boring);
            }
        }
    }

    /// What passes beside the best is folded in later.
    fn supersedes(&self, _: &Candidate, _: &Candidate) -> bool {
        false
    }
}
