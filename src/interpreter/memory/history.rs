//! Who has touched one scalar of shared memory, which is enough to find every race on it.
//!
//! Barriers cut a workgroup's run into epochs. Two accesses are ordered if they are by one
//! invocation, or in different epochs of one workgroup, or in different phases of one subgroup.

use crate::interpreter::Undefined;
use crate::interpreter::fault::{Actor, MayHalt};
use crate::interpreter::program::{Atomic, AtomicOperation, Sharing};

#[derive(Clone, Copy, Default)]
pub struct Clock {
    epoch: u32,
    /// The first epoch of the running workgroup.
    start: u32,
    /// The writes of earlier epochs have been made available and visible by a barrier.
    flushed: u32,
}

impl Clock {
    pub fn tick(&mut self, flushes: bool) {
        self.epoch = self.epoch.saturating_add(1);
        if flushes {
            self.flushed = self.epoch;
        }
    }

    pub fn start_workgroup(&mut self) {
        self.tick(false);
        self.start = self.epoch;
    }

    pub fn access(
        self,
        actor: Actor,
        [subgroup, phase]: [u32; 2],
        sharing: Sharing,
        alias: u16,
    ) -> Access {
        Access {
            stamp: Stamp {
                actor,
                epoch: self.epoch,
                subgroup: subgroup as u16,
                phase,
                sharing,
            },
            clock: self,
            alias,
        }
    }
}

#[derive(Clone, Copy)]
struct Stamp {
    actor: Actor,
    epoch: u32,
    phase: u32,
    subgroup: u16,
    sharing: Sharing,
}

/// A stamp as it happens.
#[derive(Clone, Copy)]
pub struct Access {
    stamp: Stamp,
    clock: Clock,
    alias: u16,
}

impl Access {
    fn is_past_barrier(&self, earlier: &Stamp) -> bool {
        let own = &self.stamp;
        (self.clock.start..own.epoch).contains(&earlier.epoch)
            || (earlier.epoch, earlier.subgroup) == (own.epoch, own.subgroup)
                && earlier.phase < own.phase
    }

    fn is_own(&self, earlier: &Stamp) -> bool {
        earlier.actor.invocation == self.stamp.actor.invocation
    }

    fn follows(&self, earlier: &Stamp) -> bool {
        let is_shared = earlier.sharing.min(self.stamp.sharing) > Sharing::Private;
        self.is_own(earlier) || (is_shared && self.is_past_barrier(earlier))
    }

    fn sees(&self, write: &Stamp) -> bool {
        let is_coherent = write.sharing.min(self.stamp.sharing) == Sharing::Coherent;
        self.is_own(write)
            || (self.follows(write) && (is_coherent || write.epoch < self.clock.flushed))
    }

    fn races(&self, other: Option<&Stamp>) -> MayHalt {
        other.map_or(Ok(()), |other| {
            Err(self.stamp.actor.clashes(other.actor, Undefined::DataRace))
        })
    }
}

/// Stands for any number of stamps: if one of them is not ordered before an access, nor is one here.
#[derive(Default)]
struct Stamps([Option<Stamp>; 2]);

impl Stamps {
    fn add(&mut self, access: Access) {
        let new = access.stamp;
        let [Some(first), second] = self.0 else {
            self.0[0] = Some(new);
            return;
        };
        let is_mixed = second.is_some_and(|it| it.subgroup != first.subgroup);
        // Nothing will ever follow a stamp of an earlier workgroup.
        if first.epoch < access.clock.start {
            return;
        }
        if new.sharing == Sharing::Private && first.sharing != Sharing::Private {
            let other = self.find(|it| !access.is_own(it)).copied();
            self.0 = [Some(new), other];
        } else if first.sharing != Sharing::Private
            && access.is_past_barrier(&first)
            && (first.epoch < new.epoch || !is_mixed)
        {
            self.0 = [Some(new), None];
        } else if !access.is_own(&first) && (!is_mixed || new.subgroup != first.subgroup) {
            self.0[1] = Some(new);
        }
    }

    fn find(&self, test: impl Fn(&Stamp) -> bool) -> Option<&Stamp> {
        self.0.iter().flatten().find(|stamp| test(stamp))
    }
}

const SEVERAL: u16 = u16::MAX;

#[derive(Default)]
pub struct History {
    write: Option<Stamp>,
    reads: Stamps,
    /// Of the variable through which it has been touched, `SEVERAL`, or 0 for none.
    alias: u16,
    atomics: Option<Box<Atomics>>,
}

#[derive(Default)]
struct Atomics {
    loads: Stamps,
    updates: Stamps,
    /// Of those since the last barrier: their marks, and the one way in which they all update.
    marks: u64,
    operation: Option<AtomicOperation>,
    is_mixed: bool,
    is_local: bool,
}

/// How an atomic stands to those that no barrier orders before it.
#[derive(Default)]
pub struct Contention {
    /// The atomics whose results depend on the order.
    pub marks: u64,
    pub has_other_updates: bool,
    pub is_mixed: bool,
}

impl History {
    pub fn read(&mut self, access: Access) -> MayHalt {
        self.check_write(access, false)?;
        if let Some(atomics) = &self.atomics {
            access.races(atomics.updates.find(|update| !access.sees(update)))?;
        }
        self.reads.add(access);
        Ok(())
    }

    pub fn write(&mut self, access: Access) -> MayHalt {
        self.check_write(access, true)?;
        access.races(self.reads.find(|read| !access.follows(read)))?;
        if let Some(atomics) = self.atomics.take() {
            access.races(atomics.updates.find(|update| !access.sees(update)))?;
            access.races(atomics.loads.find(|load| !access.follows(load)))?;
        }
        self.write = Some(access.stamp);
        Ok(())
    }

    pub fn atomic(&mut self, access: Access, atomic: &Atomic) -> MayHalt<Contention> {
        let updates = atomic.operation != AtomicOperation::Load;
        self.check_write(access, updates)?;
        access.races(self.reads.find(|read| updates && !access.follows(read)))?;

        let all = self.atomics.get_or_insert_default();
        let is_recent = |stamp: &Stamp| !access.is_past_barrier(stamp);
        if all.updates.find(is_recent).is_none() {
            (all.operation, all.is_mixed) = (None, false);
            if all.loads.find(is_recent).is_none() {
                all.marks = 0;
            }
        }
        all.marks |= atomic.mark;
        all.is_local |= atomic.is_local;
        let update = all.updates.find(|update| !access.follows(update));
        let other = update.or(all.loads.find(|load| updates && !access.follows(load)));
        access.races(other.filter(|other| all.is_local && other.epoch < access.clock.start))?;
        let mut contention = Contention {
            marks: other.map_or(0, |_| all.marks),
            has_other_updates: update.is_some(),
            is_mixed: false,
        };
        if updates {
            let operation = match atomic.operation {
                AtomicOperation::Subtract => AtomicOperation::Add,
                operation => operation,
            };
            all.is_mixed |= *all.operation.get_or_insert(operation) != operation;
            contention.is_mixed = all.is_mixed;
            all.updates.add(access);
        } else {
            all.loads.add(access);
        }
        Ok(contention)
    }

    /// Checks an access against the last plain write, and against other variables on its binding.
    fn check_write(&mut self, access: Access, writes: bool) -> MayHalt {
        if self.alias == 0 {
            self.alias = access.alias;
        } else if self.alias != access.alias {
            self.alias = SEVERAL;
            let updates = self.atomics.as_ref().and_then(|it| it.updates.0[0]);
            if writes || self.write.or(updates).is_some() {
                return Err(access.stamp.actor.commits(Undefined::Aliasing));
            }
        }
        access.races(self.write.as_ref().filter(|write| !access.sees(write)))
    }
}
