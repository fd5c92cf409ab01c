//! Runs candidates in the interpreter, so that none with undefined behaviour is tested.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::candidate::{Fingerprint, Specimen};
use crate::interpreter::{self, Trace};
use crate::pipeline::Inputs;
use crate::process::Cancel;

/// A candidate that runs longer than this beside the best module has most likely lost the way out
/// of a loop.
const STEP_FACTOR: u64 = 2;
const SPARE_STEPS: u64 = 10_000;
/// A run of this many steps costs about as much as building a module.
const BRIEF_RUN: u64 = 4000;

#[derive(Clone, Copy)]
struct Behaviour {
    steps: u64,
    is_exact: bool,
}

#[derive(Default)]
struct Memory {
    best: Option<Behaviour>,
    runs: FxHashMap<Fingerprint, Option<Behaviour>>,
    /// The last that was asked for, by its specimen's serial.
    trace: Option<(u64, Option<Arc<Trace>>)>,
}

pub struct Definedness<'a> {
    inputs: &'a Inputs,
    /// A run that this cuts short counts as undefined, which no longer matters.
    stop: &'a Cancel,
    step_limit: u64,
    memory: Mutex<Memory>,
}

impl<'a> Definedness<'a> {
    pub fn new(inputs: &'a Inputs, stop: &'a Cancel) -> Self {
        Self {
            inputs,
            stop,
            step_limit: interpreter::STEP_LIMIT,
            memory: Mutex::default(),
        }
    }

    /// Measures later candidates against a new best module.
    pub fn rebase(&mut self, best: &Specimen) {
        if let Some(behaviour) = self.behaviour(best) {
            self.step_limit = self
                .step_limit
                .min(behaviour.steps * STEP_FACTOR + SPARE_STEPS);
            self.memory().best = Some(behaviour);
        }
    }

    /// Exact results must stay exact, or a test that compares bits would take rounding for the bug.
    pub fn holds(&self, specimen: &Specimen) -> bool {
        let must_be_exact = self.memory().best.is_some_and(|best| best.is_exact);
        (self.behaviour(specimen))
            .is_some_and(|own| own.steps <= self.step_limit && (own.is_exact || !must_be_exact))
    }

    pub fn trace(&self, specimen: &Specimen) -> Option<Arc<Trace>> {
        let mut memory = self.memory();
        if memory
            .trace
            .as_ref()
            .is_none_or(|(serial, _)| *serial != specimen.serial)
        {
            let trace = Trace::of(&specimen.module, self.inputs, self.step_limit, self.stop);
            memory.trace = Some((specimen.serial, trace.ok().map(Arc::new)));
        }
        memory.trace.as_ref()?.1.clone()
    }

    /// Nothing while the best module's run is too long to repeat for every module that the composer builds.
    pub fn brief_trace(&self, specimen: &Specimen) -> Option<Trace> {
        self.memory().best.filter(|best| best.steps <= BRIEF_RUN)?;
        Trace::of(
            &specimen.module,
            self.inputs,
            BRIEF_RUN * STEP_FACTOR,
            self.stop,
        )
        .ok()
    }

    fn behaviour(&self, specimen: &Specimen) -> Option<Behaviour> {
        let fingerprint = specimen.fingerprint();
        if let Some(&known) = self.memory().runs.get(&fingerprint) {
            return known;
        }
        let run = interpreter::run(&specimen.module, self.inputs, self.step_limit, &mut {
            self.stop
        });
        let behaviour = run.ok().map(|run| Behaviour {
            steps: run.steps,
            is_exact: run.is_exact(),
        });
        self.memory().runs.insert(fingerprint, behaviour);
        behaviour
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests;
