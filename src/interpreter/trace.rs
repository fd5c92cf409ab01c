//! What one defined run did, for the passes that use it.

use std::ops::Range;

use rustc_hash::FxHashSet;
use spirv::Op;

use super::scalar::Scalars;
use super::{Scalar, Stop, Watcher};
use crate::analysis::Analysis;
use crate::pipeline::Inputs;

/// A long run is logged this far. What ran, and which branches were taken, is known for all of it.
const MOST_EVENTS: usize = 250_000;
/// The scalars of the largest matrix. Larger values are not kept.
const LARGEST_VALUE: usize = 16;

/// One execution of one instruction.
#[derive(Clone)]
pub struct Event {
    pub invocation: u32,
    pub at: usize,
    value: Range<usize>,
}

pub struct Trace {
    pub log: Vec<Event>,
    /// How many invocations ran.
    pub invocations: u32,
    /// Whether every correct driver gives the same results bit for bit.
    pub is_exact: bool,
    scalars: Vec<Scalar>,
    /// For each instruction that ran, its first value and whether it ever had another.
    held: Vec<Option<(Scalars, bool)>>,
    /// The positions of a terminator and of a label that it went to.
    edges: FxHashSet<(usize, usize)>,
}

struct Recorder<'a> {
    module: &'a Analysis,
    trace: Trace,
    previous: usize,
}

impl Watcher for Recorder<'_> {
    fn executed(&mut self, invocation: u32, at: usize, value: &[Scalar]) {
        let trace = &mut self.trace;
        let value = if value.len() > LARGEST_VALUE {
            &[]
        } else {
            value
        };
        match &mut trace.held[at] {
            Some((first, varies)) => *varies |= first[..] != *value,
            never => *never = Some((value.into(), false)),
        }
        if self.module[at].opcode == Op::Label as u16 {
            trace.edges.insert((self.previous, at));
        }
        self.previous = at;
        trace.invocations = trace.invocations.max(invocation + 1);
        if trace.log.len() < MOST_EVENTS {
            let start = trace.scalars.len();
            trace.scalars.extend(value);
            let value = start..trace.scalars.len();
            trace.log.push(Event {
                invocation,
                at,
                value,
            });
        }
    }
}

impl Trace {
    pub fn of(module: &Analysis, inputs: &Inputs, step_limit: u64) -> Result<Self, Stop> {
        let trace = Trace {
            log: Vec::new(),
            invocations: 0,
            is_exact: false,
            scalars: Vec::new(),
            held: vec![None; module.len()],
            edges: FxHashSet::default(),
        };
        let mut recorder = Recorder {
            module,
            trace,
            previous: 0,
        };
        let is_exact = super::run(module, inputs, step_limit, &mut recorder)?.is_exact();
        Ok(Self {
            is_exact,
            ..recorder.trace
        })
    }

    pub fn ran(&self, at: usize) -> bool {
        self.held[at].is_some()
    }

    pub fn went(&self, terminator: usize, label: usize) -> bool {
        self.edges.contains(&(terminator, label))
    }

    pub fn first_value(&self, at: usize) -> &[Scalar] {
        self.held[at].as_ref().map_or(&[], |(first, _)| first)
    }

    pub fn varies(&self, at: usize) -> bool {
        matches!(self.held[at], Some((_, true)))
    }

    pub fn value(&self, event: &Event) -> &[Scalar] {
        &self.scalars[event.value.clone()]
    }
}
