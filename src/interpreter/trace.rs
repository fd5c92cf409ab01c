//! What one defined run did, for the passes that use it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::scalar::Scalars;
use super::{Scalar, Stop, Watcher};
use crate::analysis::Analysis;
use crate::pipeline::Inputs;
use crate::process::Cancel;

/// A long run is logged this far. What ran, and which branches were taken, is known for all of it.
const MOST_EVENTS: usize = 250_000;
/// The scalars of the largest matrix. Larger values are not kept.
const LARGEST_VALUE: usize = 16;

/// One execution of one instruction.
#[derive(Clone)]
pub struct Executed {
    pub invocation: u32,
    pub at: usize,
    value: Range<usize>,
}

pub struct Trace {
    pub log: Vec<Executed>,
    /// How many invocations ran.
    pub invocations: u32,

    scalars: Vec<Scalar>,
    /// By position, for each instruction that ran.
    histories: Vec<Option<History>>,
    /// The positions of a terminator and of a label that it went to.
    edges: FxHashSet<(usize, usize)>,
}

#[derive(Clone)]
struct History {
    first_value: Scalars,
    varies: bool,
    /// Whether one invocation was seen to run it twice.
    repeats: bool,
    first_invocation: u32,
    last_invocation: u32,
    /// The steps of the whole run at which it ran first and last.
    first: u64,
    last: u64,
}

struct Recorder<'a> {
    module: &'a Analysis,
    trace: Trace,
    stop: &'a Cancel,
    /// What each invocation ran last.
    previous: FxHashMap<u32, usize>,
    steps: u64,
}

impl Watcher for Recorder<'_> {
    fn gives_up(&self) -> bool {
        self.stop.is_cancelled()
    }
    fn executed(&mut self, invocation: u32, at: usize, value: &[Scalar]) {
        let trace = &mut self.trace;
        let value = if value.len() > LARGEST_VALUE {
            &[]
        } else {
            value
        };
        self.steps += 1;
        match &mut trace.histories[at] {
            Some(history) => {
                history.varies |= history.first_value[..] != *value;
                history.repeats |=
                    [history.first_invocation, history.last_invocation].contains(&invocation);
                (history.last_invocation, history.last) = (invocation, self.steps);
            }
            never => {
                *never = Some(History {
                    first_value: value.into(),
                    varies: false,
                    repeats: false,
                    first_invocation: invocation,
                    last_invocation: invocation,
                    first: self.steps,
                    last: self.steps,
                })
            }
        }
        // A call is heard of when it returns, but it began right after what came before it.
        if self.module[at].opcode == Op::FunctionCall as u16
            && let Some(began) = trace.histories[..at]
                .iter()
                .rev()
                .flatten()
                .next()
                .map(|before| before.first)
            && let Some(call) = &mut trace.histories[at]
        {
            call.first = call.first.min(began);
        }
        let previous = self.previous.insert(invocation, at);
        if self.module[at].opcode == Op::Label as u16 {
            trace.edges.extend(previous.map(|previous| (previous, at)));
        }
        trace.invocations = trace.invocations.max(invocation + 1);
        if trace.log.len() < MOST_EVENTS {
            let start = trace.scalars.len();
            trace.scalars.extend(value);
            let value = start..trace.scalars.len();
            trace.log.push(Executed {
                invocation,
                at,
                value,
            });
        }
    }
}

impl Trace {
    pub fn of(
        module: &Analysis,
        inputs: &Inputs,
        step_limit: u64,
        stop: &Cancel,
    ) -> Result<Self, Stop> {
        let trace = Trace {
            log: Vec::new(),
            invocations: 0,

            scalars: Vec::new(),
            histories: vec![None; module.len()],
            edges: FxHashSet::default(),
        };
        let mut recorder = Recorder {
            module,
            trace,
            stop,
            previous: FxHashMap::default(),
            steps: 0,
        };
        super::run(module, inputs, step_limit, &mut recorder)?;
        Ok(recorder.trace)
    }

    pub fn ran(&self, at: usize) -> bool {
        self.histories[at].is_some()
    }

    pub fn repeats(&self, at: usize) -> bool {
        self.histories[at]
            .as_ref()
            .is_some_and(|history| history.repeats)
    }

    /// Whether `early` started before `late` ran for the last time.
    pub fn may_precede(&self, early: usize, late: usize) -> bool {
        let both = self.histories[early]
            .as_ref()
            .zip(self.histories[late].as_ref());
        both.is_some_and(|(early, late)| early.first <= late.last)
    }

    pub fn went(&self, terminator: usize, label: usize) -> bool {
        self.edges.contains(&(terminator, label))
    }

    pub fn first_value(&self, at: usize) -> &[Scalar] {
        self.histories[at]
            .as_ref()
            .map_or(&[], |history| &history.first_value)
    }

    pub fn varies(&self, at: usize) -> bool {
        self.histories[at]
            .as_ref()
            .is_some_and(|history| history.varies)
    }

    pub fn value(&self, executed: &Executed) -> &[Scalar] {
        &self.scalars[executed.value.clone()]
    }
}
