//! Runs the steps of one invocation until it ends or has to wait for others.

use super::fault::{Actor, Harm, MayHalt};
use super::memory::Memory;
use super::pointer::Pointer;
use super::program::{Action, AtomicOperation, Fenced, Program, Space, Span, Step};
use super::pure::{self, exact, undefined};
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
    pub checkpoint: u64,
    pub step_limit: u64,
}

pub struct Invocation {
    pub number: u32,
    pub registers: Vec<Scalar>,
    /// It runs only for the sake of its neighbours' derivatives, and changes no memory.
    pub is_helper: bool,
    /// What it has had a memory barrier for since it last wrote.
    pub fenced: Fenced,
    next: u32,
    /// The calls and loops that it is in.
    path: Vec<Frame>,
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
    /// At a barrier or a derivative, which the caller completes.
    Waiting(&'a Step),
}

impl Invocation {
    pub fn new(program: &Program) -> Self {
        Self {
            number: 0,
            registers: program.registers.clone(),
            is_helper: false,
            fenced: Fenced::default(),
            next: 0,
            path: Vec::new(),
        }
    }

    /// The registers need no reset: constants never change, and the rest is written before use.
    pub fn restart(&mut self, number: u32) {
        (self.number, self.next, self.is_helper) = (number, 0, false);
        self.fenced = Fenced::default();
        self.path.clear();
    }

    /// Equal for invocations that run an instruction together, and less for one that lags.
    pub fn progress(&self, step: &Step) -> impl Iterator<Item = (u32, u32)> {
        let frames = self.path.iter().map(|frame| (frame.at, frame.iteration));
        frames.chain([(step.at, self.next)])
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

    fn read(&self, register: u32, at: u32, harm: Harm) -> MayHalt<u64> {
        exact(self.registers[register as usize], at)
            .map_err(|origin| self.actor(at).suffers(origin, harm))
    }

    fn pointer(&self, register: u32, at: u32) -> MayHalt<Pointer> {
        self.read(register, at, Harm::Address).map(Pointer::unpack)
    }

    /// The pointer for a write, which also undoes any memory barrier.
    fn target(&mut self, register: u32, at: u32, space: &Space) -> MayHalt<Pointer> {
        let pointer = self.pointer(register, at)?;
        match space {
            _ if pointer.qualifiers.read_only => {
                return Err(self.actor(at).commits(Undefined::ReadOnly));
            }
            Space::Registers => {}
            Space::Workgroup => self.fenced.workgroup = false,
            Space::Buffer(_) => self.fenced.buffers = false,
        }
        Ok(pointer)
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
                Action::Load { pointer, ref space } => self.load(it, step, pointer, space)?,
                Action::Store {
                    pointer,
                    value,
                    ref space,
                } => self.store(it, at, pointer, value, space)?,
                Action::ArrayLength {
                    pointer,
                    offset,
                    stride,
                } => {
                    let bytes = self.memory.bytes_from(it.pointer(pointer, at)?);
                    let length = bytes.saturating_sub(offset) / stride;
                    it.set(result, [Scalar::Exact(length.into())]);
                }
                Action::Atomic(ref atomic) => {
                    let pointer = match atomic.operation {
                        AtomicOperation::Load => it.pointer(atomic.pointer, at)?,
                        _ => it.target(atomic.pointer, at, &atomic.space)?,
                    };
                    let operands = [atomic.value, atomic.comparator];
                    let operands = operands.map(|register| it.registers[register as usize]);
                    let before = match it.is_helper {
                        true => undefined(at, Undefined::HelperAtomic),
                        false => (self.memory).atomic(it.actor(at), atomic, pointer, operands)?,
                    };
                    it.set(result, [before]);
                }
                Action::Jump(edge) => it.take(program, edge),
                Action::Branch {
                    condition,
                    then,
                    otherwise,
                } => match it.read(condition, at, Harm::Branch)? {
                    0 => it.take(program, otherwise),
                    _ => it.take(program, then),
                },
                Action::Switch {
                    selector,
                    default,
                    ref cases,
                } => {
                    let value = it.read(selector, at, Harm::Branch)?;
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
                    it.fenced.workgroup |= fenced.workgroup;
                    it.fenced.buffers |= fenced.buffers;
                }
                Action::Barrier(_) | Action::Derivative(_) => return Ok(Pause::Waiting(step)),
                Action::Kill => {
                    self.show(it, step);
                    return Ok(Pause::Killed);
                }
                Action::Demote => it.is_helper = true,
                Action::IsHelper => it.set(result, [Scalar::Exact(it.is_helper.into())]),
                Action::Unreachable => return Err(it.actor(at).commits(Undefined::Unreachable)),
                Action::End => return Ok(Pause::Ended),
            }
            self.show(it, step);
        }
    }

    fn load(&mut self, it: &mut Invocation, step: &Step, pointer: u32, space: &Space) -> MayHalt {
        let (pointer, actor) = (it.pointer(pointer, step.at)?, it.actor(step.at));
        if let Space::Registers = space {
            let from = it.own(pointer, step.result.len, step.at)?;
            pure::copy(&mut it.registers, from, step.result.start);
            return Ok(());
        }
        let values = &mut it.registers[step.result.range()];
        self.memory.load(actor, space, pointer, values)
    }

    fn store(
        &mut self,
        it: &mut Invocation,
        at: u32,
        pointer: u32,
        value: Span,
        space: &Space,
    ) -> MayHalt {
        let pointer = it.target(pointer, at, space)?;
        match space {
            Space::Registers => {
                let to = it.own(pointer, value.len, at)?;
                pure::copy(&mut it.registers, value, to.start);
                Ok(())
            }
            _ if it.is_helper => Ok(()),
            _ => (self.memory).store(it.actor(at), space, pointer, &it.registers[value.range()]),
        }
    }
}
