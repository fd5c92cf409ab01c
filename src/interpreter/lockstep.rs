//! Runs a workgroup a block at a time, so that it is known who meets at each subgroup operation.
//!
//! The tangles here are those of maximal reconvergence. Vulkan promises less by default, so each
//! invocation also has a *party*: it is sure to be together only with others of the same one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::MemorySemantics;

use super::fault::MayHalt;
use super::machine::{Invocation, Machine, Pause};
use super::memory::KINDS;
use super::program::{Action, Construct, Reconvergence, Step};
use super::pure::undefined;
use super::{Stop, Undefined, Watcher};
use crate::pipeline::Subgroups;

/// Indices into the workgroup, of invocations that are at one step.
type Tangle = Vec<usize>;

/// `None` if the invocation may be together with others of its subgroup that are in another tangle.
type Party = Option<u64>;

/// The specification's limit on the nesting of control flow, with room for calls.
const DEPTH_LIMIT: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Return,
    Merge(u32),
    Continue { step: u32, merge: u32 },
}

/// A call, a construct or an iteration that some invocations are in.
struct Region {
    end: End,
    entered: Vec<(usize, Party)>,
    pending: Vec<Tangle>,
    arrived: Tangle,
}

pub struct Lockstep<'a, 'b, W> {
    machine: &'b mut Machine<'a, W>,
    all: &'b mut [Invocation],
    subgroups: &'b Subgroups,
    /// How many invocations each subgroup has.
    headcounts: BTreeMap<u32, usize>,
    parties: Vec<Party>,
    latest_party: u64,
    regions: Vec<Region>,
    /// By a first step and an end that is to be avoided.
    reaches: FxHashMap<[u32; 3], bool>,
}

impl<'a, 'b, W: Watcher> Lockstep<'a, 'b, W> {
    pub fn new(
        machine: &'b mut Machine<'a, W>,
        all: &'b mut [Invocation],
        subgroups: &'b Subgroups,
    ) -> Self {
        let mut new = Self {
            parties: vec![Some(0); all.len()],
            machine,
            all,
            subgroups,
            headcounts: BTreeMap::new(),
            latest_party: 0,
            regions: Vec::new(),
            reaches: FxHashMap::default(),
        };
        new.headcounts = new.count(0..new.all.len());
        new
    }

    pub fn run(mut self) -> MayHalt {
        let everyone = Vec::from_iter(0..self.all.len());
        self.open(End::Return, &everyone)?;
        self.send(everyone);
        while let Some(region) = self.regions.last_mut() {
            match region.pending.pop() {
                Some(tangle) => self.advance(tangle)?,
                None => self.close(),
            }
        }
        Ok(())
    }

    /// Runs a tangle to the end of its block.
    fn advance(&mut self, tangle: Tangle) -> MayHalt {
        let step = loop {
            let mut pause = Pause::Ended;
            for &index in &tangle {
                pause = self.machine.resume(&mut self.all[index])?;
            }
            match pause {
                Pause::Waiting(step) => self.meet(step, &tangle)?,
                Pause::Moved(step) => break step,
                Pause::Ended | Pause::Killed => return Ok(()),
            }
        };
        match (&step.action, self.machine.program.constructs.get(&step.at)) {
            (Action::Return, _) => {
                let call = self.regions.iter_mut().rfind(|it| it.end == End::Return);
                call.into_iter()
                    .for_each(|call| call.arrived.extend(&tangle));
                return Ok(());
            }
            (Action::Call(_), _) => self.open(End::Return, &tangle)?,
            (_, Some(&Construct { merge, continues })) => {
                if self
                    .regions
                    .last()
                    .is_none_or(|it| it.end != End::Merge(merge))
                {
                    self.open(End::Merge(merge), &tangle)?;
                }
                if let Some(step) = continues {
                    self.open(End::Continue { step, merge }, &tangle)?;
                }
            }
            _ => {}
        }
        self.fork(step, tangle);
        Ok(())
    }

    fn open(&mut self, end: End, tangle: &[usize]) -> MayHalt {
        if self.regions.len() == DEPTH_LIMIT {
            let what = format!("control flow nested more than {DEPTH_LIMIT} deep");
            return Err(Stop::Unsupported(what).into());
        }
        self.regions.push(Region {
            end,
            entered: tangle.iter().map(|&it| (it, self.parties[it])).collect(),
            pending: Vec::new(),
            arrived: Vec::new(),
        });
        Ok(())
    }

    fn fork(&mut self, branch: &Step, tangle: Tangle) {
        if !matches!(branch.action, Action::Branch { .. } | Action::Switch { .. }) {
            return self.send(tangle);
        }
        // Even those who take the same case of a switch may part, if their selectors differ.
        let selector = |it: &Invocation| match branch.action {
            Action::Switch { selector, .. } => it.registers[selector as usize].likeliest(),
            _ => 0,
        };
        let mut ways = BTreeMap::<u32, Tangle>::new();
        let mut parties = FxHashMap::default();
        for &index in &tangle {
            let it = &self.all[index];
            ways.entry(it.next).or_default().push(index);
            let fresh = self.latest_party + 1 + parties.len() as u64;
            let party = *parties
                .entry((self.parties[index], it.next, selector(it)))
                .or_insert(fresh);
            self.parties[index] = self.parties[index].and(Some(party));
        }
        self.latest_party += parties.len() as u64;
        let targets = Vec::from_iter(ways.keys().copied());
        for (target, way) in ways.into_iter().rev() {
            if let Some(company) = self.may_be_joined(branch, target, &targets, &tangle) {
                let own = self.count(way.iter().copied());
                for &index in &way {
                    let subgroup = &self.all[index].subgroup;
                    if own.get(subgroup) != company.get(subgroup) {
                        self.parties[index] = None;
                    }
                }
            }
            self.send(way);
        }
    }

    /// If a driver may run those who go to `target` together with others, how many there are in each
    /// subgroup with those. A case may be fallen into, and a way out of a loop put after the loop.
    fn may_be_joined(
        &mut self,
        branch: &Step,
        target: u32,
        targets: &[u32],
        tangle: &[usize],
    ) -> Option<BTreeMap<u32, usize>> {
        let program = self.machine.program;
        if program.reconvergence != Reconvergence::Maximal {
            let own_function = self.regions.iter().enumerate().rev();
            let mut own_function = own_function.take_while(|(_, it)| it.end != End::Return);
            let iteration = own_function.find_map(|(index, it)| match it.end {
                End::Continue { step, merge } => Some((index, step, merge)),
                _ => None,
            });
            if let Some((index, step, merge)) = iteration
                && !self.reaches(target, step, merge)
            {
                let entered = &self.regions[index - 1].entered;
                return Some(self.count(entered.iter().map(|it| it.0)));
            }
        }
        let merge = program.constructs.get(&branch.at)?.merge;
        let falls = |this: &mut Self, from, to| from != to && this.reaches(from, to, merge);
        let is_switch = matches!(branch.action, Action::Switch { .. });
        (is_switch
            && targets
                .iter()
                .any(|&other| falls(self, other, target) || falls(self, target, other)))
        .then(|| self.count(tangle.iter().copied()))
    }

    fn reaches(&mut self, from: u32, to: u32, avoiding: u32) -> bool {
        let program = self.machine.program;
        let find = || program.reach([from], &[avoiding]).contains(&to);
        *self
            .reaches
            .entry([from, to, avoiding])
            .or_insert_with(find)
    }

    /// Lets a tangle wait at the end of a region if it is there, and otherwise go on.
    fn send(&mut self, tangle: Tangle) {
        let Some(next) = tangle.first().map(|&first| self.all[first].next) else {
            return;
        };
        for region in self.regions.iter_mut().rev() {
            match region.end {
                End::Return => break,
                End::Merge(step) | End::Continue { step, .. } if step == next => {
                    return region.arrived.extend(tangle);
                }
                _ => {}
            }
        }
        if let Some(region) = self.regions.last_mut() {
            region.pending.push(tangle);
        }
    }

    fn close(&mut self) {
        let Some(mut region) = self.regions.pop() else {
            return;
        };
        region.arrived.sort_unstable();
        let promise = self.machine.program.reconvergence;
        let arrived = self.count(region.arrived.iter().copied());
        let mut shared = BTreeMap::new();
        for &(index, party) in &region.entered {
            let scope = match promise {
                Reconvergence::Workgroup => 0,
                _ => self.all[index].subgroup,
            };
            let known = shared.entry(scope).or_insert(party);
            *known = known.filter(|_| *known == party);
        }
        let is_merge = matches!(region.end, End::Merge(_));
        for &(index, party) in &region.entered {
            let subgroup = &self.all[index].subgroup;
            let is_promised = match promise {
                Reconvergence::Maximal => true,
                Reconvergence::Subgroup => {
                    is_merge
                        && shared[subgroup].is_some()
                        && arrived.get(subgroup) == self.headcounts.get(subgroup)
                }
                Reconvergence::Workgroup => {
                    is_merge && shared[&0].is_some() && region.arrived.len() == self.all.len()
                }
            };
            if is_promised && region.arrived.binary_search(&index).is_ok() {
                self.parties[index] = party;
            }
        }
        self.send(region.arrived);
    }

    fn count(&self, indices: impl Iterator<Item = usize>) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        indices.for_each(|index| *counts.entry(self.all[index].subgroup).or_default() += 1);
        counts
    }

    fn meet(&mut self, step: &Step, tangle: &[usize]) -> MayHalt {
        if let Action::Barrier(_) = step.action {
            if tangle.len() < self.all.len() {
                let actor = self.all[tangle[0]].actor(step.at);
                return Err(actor.commits(Undefined::DivergentBarrier));
            }
            self.machine.pass_barrier(step, self.all.iter_mut());
            self.parties.fill(Some(0));
        }
        let mut subgroups = BTreeMap::<u32, Vec<(u32, usize)>>::new();
        for &index in tangle {
            let seat = self.subgroups.seats[index];
            (subgroups.entry(seat.subgroup).or_default()).push((seat.lane, index));
        }
        for (subgroup, mut seats) in subgroups {
            seats.sort_unstable();
            let party = self.parties[seats[0].1];
            let is_sure = party.is_some() && seats.iter().all(|it| self.parties[it.1] == party);
            match &step.action {
                Action::Collective(collective) => {
                    let spoilt = (!is_sure).then(|| undefined(step.at, Undefined::Reconvergence));
                    collective.run(step, self.all, &seats, self.subgroups.size, spoilt);
                }
                // Among some of a subgroup, it is taken to order nothing.
                Action::SubgroupBarrier(own)
                    if is_sure && seats.len() == self.headcounts[&subgroup] =>
                {
                    let fences = seats.iter().map(|it| self.all[it.1].fenced.in_subgroup);
                    let fenced =
                        own.in_subgroup | fences.fold(MemorySemantics::all(), |a, b| a & b);
                    for &(_, index) in &seats {
                        for (phase, kind) in self.all[index].phases.iter_mut().zip(KINDS) {
                            *phase += u32::from(fenced.contains(kind));
                        }
                    }
                }
                _ => {}
            }
        }
        (tangle.iter()).for_each(|&index| self.machine.show(&self.all[index], step));
        Ok(())
    }
}
