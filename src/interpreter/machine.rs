//! Runs the steps of one invocation until it ends or has to wait for others.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::MemorySemantics;
use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::fault::{Actor, Harm, MayHalt};
use super::memory::{Memory, Visitor};
use super::pointer::Pointer;
use super::presumption::Doubt;
use super::program::{
    Action, AtomicOperation, Fenced, Program, SCALAR_LIMIT, Sharing, Space, Span, Step,
};
use super::pure::{self, likely, presume, undefined};
use super::scalar::Scalar;
use super::{Stop, Undefined, Watcher};

/// How often the watcher is asked whether to go on.
const STEPS_BETWEEN_CHECKS: u64 = 1 << 14;

/// What the invocations of a run share.
pub struct Machine<'a, W> {
    pub program: &'a Program,
    pub memory: Memory<'a>,
    pub watcher: &'a mut W,
    pub steps: u64,
    /// The count of steps up to which nothing needs checking.
    checkpoint: u64,
    pub step_limit: u64,
    /// A presumed value has steered the run, so all of its results are presumed.
    pub is_presumed: bool,
    /// By the position of a branch.
    doubts: FxHashMap<u32, Option<Rc<Doubt>>>,
    /// What the first invocation of the workgroup or the draw held at each instance of a step that
    /// demands uniformity.
    pub uniform: FxHashMap<u64, (u64, Actor)>,
}

pub struct Invocation {
    pub number: u32,
    pub registers: Vec<Scalar>,
    /// It runs only for the sake of its neighbours' derivatives, and changes no memory.
    pub is_helper: bool,
    /// What it has had a memory barrier for since it last wrote.
    pub fenced: Fenced,
    pub subgroup: u32,
    /// How many barriers of its subgroup it has passed, for each of [`Memory`]'s kinds.
    pub phases: [u32; 3],
    pub next: u32,
    /// 1 inside its critical section, 2 after it, and 3 if it has gone about that wrongly.
    interlock: u8,
    /// The calls and loops that it is in.
    path: Vec<Frame>,
    /// The selections that it has entered on a presumed value.
    doubts: Vec<Rc<Doubt>>,
}

struct Frame {
    at: u32,
    iteration: u32,
    /// Only a call has one.
    return_to: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Pause<'a> {
    Ended,
    Killed,
    /// At a step that takes several invocations, which the caller completes.
    Waiting(&'a Step),
    /// After a transfer of control, in a program that runs in lockstep.
    Moved(&'a Step),
}

impl Invocation {
    pub fn new(program: &Program) -> Self {
        Self {
            number: 0,
            registers: program.registers.clone(),
            is_helper: false,
            fenced: Fenced::NOTHING,
            subgroup: 0,
            phases: [0; 3],
            next: 0,
            interlock: 0,
            path: Vec::new(),
            doubts: Vec::new(),
        }
    }

    /// The registers need no reset: constants never change, and the rest is written before use.
    pub fn restart(&mut self, number: u32) {
        (self.number, self.next, self.is_helper) = (number, 0, false);
        (self.fenced, self.phases) = (Fenced::NOTHING, [0; 3]);
        self.interlock = 0;
        self.path.clear();
        self.doubts.clear();
    }

    /// Equal for invocations that run an instruction together, and less for one that lags.
    pub fn progress(&self, step: &Step) -> impl Iterator<Item = (u32, u32)> {
        let frames = self.path.iter().map(|frame| (frame.at, frame.iteration));
        frames.chain([(step.at, self.next)])
    }

    /// Stands for [`Self::progress`].
    pub fn instance(&self, step: &Step) -> u64 {
        let hash = |so_far: u64, part| Xxh3DefaultBuilder.hash_one((so_far, part));
        self.progress(step).fold(0, hash)
    }

    pub fn visitor(&self, at: u32, sharing: Sharing) -> Visitor {
        Visitor {
            actor: self.actor(at),
            subgroup: self.subgroup,
            phases: self.phases,
            sharing,
        }
    }

    pub fn depth(&self) -> usize {
        self.path.len()
    }

    pub fn actor(&self, at: u32) -> Actor {
        let invocation = self.number;
        Actor { invocation, at }
    }

    pub fn set(&mut self, span: Span, values: impl IntoIterator<Item = Scalar>) {
        for (register, value) in self.registers[span.range()].iter_mut().zip(values) {
            *register = value;
        }
    }

    fn read(&self, register: u32, at: u32, harm: Harm, is_presumed: &mut bool) -> MayHalt<u64> {
        likely(self.registers[register as usize], at, is_presumed)
            .map_err(|origin| self.actor(at).suffers(origin, harm))
    }

    fn pointer(&self, register: u32, at: u32, is_presumed: &mut bool) -> MayHalt<Pointer> {
        (self.read(register, at, Harm::Address, is_presumed)).map(Pointer::unpack)
    }

    /// Checks a write to shared memory of a kind, which also undoes any memory barrier.
    pub fn writes(&mut self, pointer: Pointer, at: u32, kind: MemorySemantics) -> MayHalt {
        if pointer.qualifiers.read_only {
            return Err(self.actor(at).commits(Undefined::ReadOnly));
        }
        self.fenced.in_workgroup -= kind;
        self.fenced.in_subgroup -= kind;
        Ok(())
    }

    fn own(&self, pointer: Pointer, len: u32, at: u32) -> MayHalt<Span> {
        let start = pointer.offset;
        match start as usize + len as usize <= self.registers.len() {
            true => Ok(Span { start, len }),
            false => Err(self.actor(at).commits(Undefined::OutOfBounds)),
        }
    }

    fn take(&mut self, program: &Program, edge: u32) {
        let edge = &program.edges[edge as usize];
        for &(from, to) in &edge.moves {
            pure::copy(&mut self.registers, from, to);
        }
        self.next = edge.target;
        while let Some(doubt) = self.doubts.pop_if(|it| it.merge == edge.target) {
            for span in &doubt.registers {
                presume(&mut self.registers[span.range()]);
            }
        }
    }

    fn enter(&mut self, at: u32, return_to: Option<u32>) -> MayHalt {
        /// The specification's limit on the nesting of control flow, with room for calls.
        const DEPTH_LIMIT: usize = 4096;
        if self.path.len() == DEPTH_LIMIT {
            let what = format!("calls and loops nested more than {DEPTH_LIMIT} deep");
            return Err(Stop::Unsupported(what).into());
        }
        self.path.push(Frame {
            at,
            iteration: 0,
            return_to,
        });
        Ok(())
    }
}

impl<'a, W: Watcher> Machine<'a, W> {
    pub fn new(
        program: &'a Program,
        memory: Memory<'a>,
        watcher: &'a mut W,
        step_limit: u64,
    ) -> Self {
        Self {
            program,
            memory,
            watcher,
            steps: 0,
            checkpoint: 0,
            step_limit,
            is_presumed: false,
            doubts: FxHashMap::default(),
            uniform: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> MayHalt {
        self.steps += steps;
        match self.steps > self.checkpoint {
            true => self.pass_checkpoint(),
            false => Ok(()),
        }
    }

    #[cold]
    fn pass_checkpoint(&mut self) -> MayHalt {
        if self.steps > self.step_limit {
            return Err(Stop::Endless(self.step_limit).into());
        }
        if self.watcher.gives_up() {
            return Err(Stop::Interrupted.into());
        }
        self.checkpoint = self.step_limit.min(self.steps + STEPS_BETWEEN_CHECKS);
        Ok(())
    }

    #[inline]
    pub fn show(&mut self, it: &Invocation, step: &Step) {
        if let Some(shown) = step.shown {
            (self.watcher).executed(it.number, step.at as usize, &it.registers[shown.range()]);
        }
    }

    pub fn resume(&mut self, it: &mut Invocation) -> MayHalt<Pause<'a>> {
        let program = self.program;
        loop {
            // Every block ends in a transfer of control, so there is always a next step.
            let step = &program.steps[it.next as usize];
            let (at, result) = (step.at, step.result);
            it.next += 1;
            self.spend(step.cost.into())?;
            match step.action {
                Action::Nothing => {}
                Action::Pure(ref pure) => pure::execute(pure, at, result, &mut it.registers)
                    .map_err(|origin| it.actor(at).suffers(origin, Harm::Division))?,
                Action::Load {
                    pointer,
                    ref space,
                    sharing,
                } => self.load(it, step, pointer, space, sharing)?,
                Action::Store {
                    pointer,
                    value,
                    ref space,
                    sharing,
                    ..
                } => self.store(it, at, pointer, value, space, sharing)?,
                Action::Disturb { .. } if it.is_helper => {}
                Action::Disturb { pointer, ref gaps } => {
                    let pointer = it.pointer(pointer, at, &mut self.is_presumed)?;
                    self.memory.disturb(it.actor(at), pointer, gaps)?;
                }
                Action::Uniform {
                    register,
                    bits,
                    cause,
                } => {
                    let held = it.read(register, at, Harm::Address, &mut false)?;
                    self.demand_uniform(it, step, held & bits, cause)?;
                }
                Action::ArrayLength {
                    pointer,
                    offset,
                    stride,
                } => {
                    let pointer = it.pointer(pointer, at, &mut self.is_presumed)?;
                    let length = self.memory.bytes_from(pointer).saturating_sub(offset) / stride;
                    it.set(result, [Scalar::Exact(length.into())]);
                }
                Action::Atomic(ref atomic) => {
                    let pointer = it.pointer(atomic.pointer, at, &mut self.is_presumed)?;
                    if atomic.operation != AtomicOperation::Load {
                        it.writes(pointer, at, self.memory.kind(&atomic.space, pointer))?;
                    }
                    let operands = [atomic.value, atomic.comparator];
                    let operands = operands.map(|register| it.registers[register as usize]);
                    let visitor = it.visitor(at, Sharing::Coherent);
                    let before = match it.is_helper {
                        true => undefined(at, Undefined::HelperAtomic),
                        false => (self.memory).atomic(visitor, atomic, pointer, operands)?,
                    };
                    it.set(result, [before]);
                }
                Action::Image(ref access) => access.run(self, it, step)?,
                Action::Jump(edge) => it.take(program, edge),
                Action::Branch {
                    condition,
                    then,
                    otherwise,
                } => match self.decide(it, step, condition)? {
                    0 => it.take(program, otherwise),
                    _ => it.take(program, then),
                },
                Action::Switch {
                    selector,
                    default,
                    ref cases,
                } => {
                    let value = self.decide(it, step, selector)?;
                    let case = cases.binary_search_by_key(&value, |case| case.0);
                    it.take(program, case.map_or(default, |index| cases[index].1));
                }
                Action::Call(edge) => {
                    it.enter(at, Some(it.next))?;
                    it.take(program, edge);
                }
                Action::Return => {
                    let mut frames = std::iter::from_fn(|| it.path.pop());
                    match frames.find_map(|frame| frame.return_to) {
                        Some(next) => it.next = next,
                        None => return Ok(Pause::Ended),
                    }
                }
                Action::Iterate => match it.path.last_mut() {
                    Some(frame) if frame.at == at => {
                        frame.iteration = frame.iteration.wrapping_add(1);
                    }
                    _ => it.enter(at, None)?,
                },
                Action::LeaveLoop(header) => drop(it.path.pop_if(|frame| frame.at == header)),
                Action::Fence(fenced) => {
                    it.fenced.in_workgroup |= fenced.in_workgroup;
                    it.fenced.in_subgroup |= fenced.in_subgroup;
                }
                Action::Barrier(_)
                | Action::SubgroupBarrier(_)
                | Action::Collective(_)
                | Action::Derivative(_) => return Ok(Pause::Waiting(step)),
                Action::Kill => {
                    self.show(it, step);
                    return Ok(Pause::Killed);
                }
                Action::Demote => it.is_helper = true,
                Action::IsHelper => it.set(result, [Scalar::Exact(it.is_helper.into())]),
                Action::Unreachable => return Err(it.actor(at).commits(Undefined::Unreachable)),
                Action::Interlock { begins } => {
                    it.interlock = match (it.interlock, begins) {
                        (0, true) => 1,
                        (1, false) => 2,
                        _ => 3,
                    };
                }
                Action::End if program.has_interlock && it.interlock != 2 => {
                    return Err(it.actor(at).commits(Undefined::Interlock));
                }
                Action::End => return Ok(Pause::Ended),
            }
            self.show(it, step);
            if program.is_in_lockstep && step.action.transfers_control() {
                return Ok(Pause::Moved(step));
            }
        }
    }

    /// Orders memory for a whole workgroup, all of which waits at `barrier`.
    pub fn pass_barrier<'i>(
        &mut self,
        barrier: &Step,
        all: impl Iterator<Item = &'i mut Invocation>,
    ) {
        let mut fenced = MemorySemantics::all();
        for it in all {
            fenced &= std::mem::replace(&mut it.fenced, Fenced::NOTHING).in_workgroup;
        }
        if let Action::Barrier(own) = barrier.action {
            self.memory.pass_barrier(own.in_workgroup, fenced);
        }
    }

    /// The value that a branch goes by.
    #[inline]
    fn decide(&mut self, it: &mut Invocation, branch: &Step, register: u32) -> MayHalt<u64> {
        let mut is_presumed = false;
        let value = it.read(register, branch.at, Harm::Branch, &mut is_presumed)?;
        if is_presumed && !self.is_presumed {
            let doubt = self.doubts.entry(branch.at);
            match doubt.or_insert_with(|| Doubt::of(self.program, branch).map(Rc::new)) {
                Some(doubt) => it.doubts.push(Rc::clone(doubt)),
                None => self.is_presumed = true,
            }
        }
        Ok(value)
    }

    fn demand_uniform(
        &mut self,
        it: &Invocation,
        step: &Step,
        held: u64,
        cause: Undefined,
    ) -> MayHalt {
        let actor = it.actor(step.at);
        if self.uniform.len() > SCALAR_LIMIT {
            let what = "so many dynamic indices into descriptors or push constants";
            return Err(Stop::Unsupported(what.to_owned()).into());
        }
        match self.uniform.entry(it.instance(step)) {
            Entry::Occupied(first) if first.get().0 != held => {
                Err(actor.clashes(first.get().1, cause))
            }
            entry => {
                entry.or_insert((held, actor));
                Ok(())
            }
        }
    }

    fn load(
        &mut self,
        it: &mut Invocation,
        step: &Step,
        pointer: u32,
        space: &Space,
        sharing: Sharing,
    ) -> MayHalt {
        let mut is_presumed = false;
        let pointer = it.pointer(pointer, step.at, &mut is_presumed)?;
        if let Space::Registers = space {
            let from = it.own(pointer, step.result.len, step.at)?;
            pure::copy(&mut it.registers, from, step.result.start);
        } else {
            let visitor = it.visitor(step.at, sharing);
            let values = &mut it.registers[step.result.range()];
            self.memory.load(visitor, space, pointer, values)?;
        }
        if is_presumed {
            presume(&mut it.registers[step.result.range()]);
        }
        Ok(())
    }

    fn store(
        &mut self,
        it: &mut Invocation,
        at: u32,
        pointer: u32,
        value: Span,
        space: &Space,
        sharing: Sharing,
    ) -> MayHalt {
        let pointer = it.pointer(pointer, at, &mut self.is_presumed)?;
        if let Space::Registers = space {
            let to = it.own(pointer, value.len, at)?;
            // An optimiser may leave the store of a constant table beside its initialiser.
            if pointer.qualifiers.read_only
                && it.registers[to.range()] != it.registers[value.range()]
            {
                return Err(it.actor(at).commits(Undefined::ReadOnly));
            }
            pure::copy(&mut it.registers, value, to.start);
            return Ok(());
        }
        it.writes(pointer, at, self.memory.kind(space, pointer))?;
        if it.is_helper {
            return Ok(());
        }
        let values = &it.registers[value.range()];
        (self.memory).store(it.visitor(at, sharing), space, pointer, values)
    }
}
