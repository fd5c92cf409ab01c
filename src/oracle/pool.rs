//! The limit on simultaneous tests, which several reductions can share.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::process::locked;

/// A number below the pool's size that no other running test has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub usize);

pub struct Pool {
    jobs: usize,
    taken: Mutex<BTreeSet<usize>>,
    freed: Condvar,
}

impl Pool {
    /// A pool of `jobs` slots, or of one if that is zero.
    pub fn new(jobs: usize) -> Self {
        Pool {
            jobs: jobs.max(1),
            taken: Mutex::default(),
            freed: Condvar::new(),
        }
    }

    /// One job for each core.
    pub fn default_jobs() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    pub fn jobs(&self) -> usize {
        self.jobs
    }

    /// Waits for a free slot, and takes the lowest.
    pub fn acquire(&self) -> SlotGuard<'_> {
        let mut taken = locked(&self.taken);
        loop {
            if let Some(free) = (0..self.jobs).find(|slot| !taken.contains(slot)) {
                taken.insert(free);
                return SlotGuard {
                    pool: self,
                    slot: Slot(free),
                };
            }
            taken = self
                .freed
                .wait(taken)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }
}

/// Holds a slot until dropped.
pub struct SlotGuard<'a> {
    pool: &'a Pool,
    slot: Slot,
}

impl SlotGuard<'_> {
    pub fn slot(&self) -> Slot {
        self.slot
    }
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        locked(&self.pool.taken).remove(&self.slot.0);
        self.pool.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_free_slot_is_next() {
        let pool = Pool::new(3);
        let (first, second) = (pool.acquire(), pool.acquire());
        assert_eq!((first.slot(), second.slot()), (Slot(0), Slot(1)));
        drop(first);
        assert_eq!(pool.acquire().slot(), Slot(0));
    }

    #[test]
    fn a_slot_has_one_holder() {
        let pool = Pool::new(2);
        let holders = [Mutex::new(()), Mutex::new(())];
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for _ in 0..20 {
                        let guard = pool.acquire();
                        let _held = holders[guard.slot().0].try_lock().unwrap();
                        std::thread::yield_now();
                    }
                });
            }
        });
    }
}
