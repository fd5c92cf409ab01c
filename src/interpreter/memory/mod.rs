//! The memory that invocations share: Workgroup variables and buffers.

mod atomics;
mod buffer;
mod history;

use std::collections::BTreeMap;

use super::execution::Expected;
use super::fault::{Actor, MayHalt};
use super::pointer::Pointer;
use super::program::{Fenced, Program, SCALAR_LIMIT, Space};
use super::scalar::Scalar;
use super::{Stop, Undefined};
use crate::pipeline::{Binding, Inputs};
use buffer::Buffer;
use history::{Access, Clock, History};

pub struct Memory<'a> {
    program: &'a Program,
    workgroup: Vec<(Scalar, History)>,
    buffers: Vec<Buffer<'a>>,
    workgroup_clock: Clock,
    buffer_clock: Clock,
    /// How many more granules of buffers may be tracked.
    room: usize,
    /// The marks of the atomics whose results depend on the order of invocations.
    pub contended: u64,
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs, contended: u64) -> Self {
        let buffers = program.buffers.iter();
        Self {
            program,
            workgroup: Vec::new(),
            buffers: buffers
                .map(|buffer| Buffer::new(buffer, program.granule, inputs))
                .collect(),
            workgroup_clock: Clock::default(),
            buffer_clock: Clock::default(),
            room: SCALAR_LIMIT / 2,
            contended,
        }
    }

    pub fn start_workgroup(&mut self) {
        let fresh = self.program.workgroup.iter();
        self.workgroup.clear();
        (self.workgroup).extend(fresh.map(|&value| (value, History::default())));
        self.buffer_clock.start_workgroup();
    }

    pub fn pass_barrier(&mut self, fenced: Fenced) {
        if fenced.workgroup {
            self.workgroup_clock.tick();
        }
        if fenced.buffers {
            self.buffer_clock.tick();
        }
    }

    /// How much of its buffer lies beyond a pointer.
    pub fn bytes_from(&self, pointer: Pointer) -> u32 {
        let view = self.program.views.get(usize::from(pointer.view));
        view.map_or(0, |view| self.buffers[view.buffer].len())
            .saturating_sub(pointer.offset)
    }

    pub fn load(
        &mut self,
        actor: Actor,
        space: &Space,
        pointer: Pointer,
        values: &mut [Scalar],
    ) -> MayHalt {
        let access = self.access(actor, space, pointer);
        for (index, value) in values.iter_mut().enumerate() {
            let mut cell = self.cell(actor, space, pointer, index)?;
            cell.record(|history| history.read(access))?;
            *value = cell.get(actor);
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        actor: Actor,
        space: &Space,
        pointer: Pointer,
        values: &[Scalar],
    ) -> MayHalt {
        let access = self.access(actor, space, pointer);
        for (index, &value) in values.iter().enumerate() {
            let mut cell = self.cell(actor, space, pointer, index)?;
            cell.record(|history| history.write(access))?;
            cell.set(actor, value);
        }
        Ok(())
    }

    /// The storage buffers. Adds what the shader left in them to `written`.
    pub fn finish(self, written: &mut Vec<Expected>) -> MayHalt<BTreeMap<Binding, Vec<u8>>> {
        let buffers = self.buffers.into_iter();
        buffers
            .filter_map(|buffer| buffer.finish(written).transpose())
            .collect()
    }

    fn access(&self, actor: Actor, space: &Space, pointer: Pointer) -> Access {
        let view = self.program.views.get(usize::from(pointer.view));
        match (space, view) {
            (Space::Buffer(_), Some(view)) => {
                (self.buffer_clock).access(actor, pointer.qualifiers.coherent, view.alias)
            }
            _ => self.workgroup_clock.access(actor, true, 1),
        }
    }

    /// One scalar of the value that a pointer leads to.
    fn cell(
        &mut self,
        actor: Actor,
        space: &Space,
        pointer: Pointer,
        index: usize,
    ) -> MayHalt<Cell<'_>> {
        let outside = || actor.commits(Undefined::OutOfBounds);
        let Space::Buffer(fields) = space else {
            let cell = self.workgroup.get_mut(pointer.offset as usize + index);
            return cell.map(Cell::Workgroup).ok_or_else(outside);
        };
        let view = self.program.views.get(usize::from(pointer.view));
        let buffer = &mut self.buffers[view.ok_or_else(outside)?.buffer];
        let field = fields.get(index).ok_or_else(outside)?;
        let offset = (pointer.offset.checked_add(field.offset)).ok_or_else(outside)?;
        if offset % field.format.bytes() != 0 {
            let what = "a scalar in a buffer is not aligned to its size";
            return Err(Stop::Unfit(what.to_owned()).into());
        }
        buffer.cell(actor, offset, field.format, &mut self.room)
    }
}

enum Cell<'a> {
    Workgroup(&'a mut (Scalar, History)),
    Storage(buffer::Stored<'a>),
    /// In a buffer that nothing may write.
    Constant(u64),
}

impl Cell<'_> {
    fn record(&mut self, mut record: impl FnMut(&mut History) -> MayHalt) -> MayHalt {
        match self {
            Self::Workgroup((_, history)) => record(history),
            Self::Storage(stored) => stored.histories().try_for_each(record),
            Self::Constant(_) => Ok(()),
        }
    }

    fn get(&self, actor: Actor) -> Scalar {
        match self {
            Self::Workgroup((value, _)) => *value,
            Self::Storage(stored) => stored.get(actor.at),
            Self::Constant(bits) => Scalar::Exact(*bits),
        }
    }

    fn set(&mut self, actor: Actor, value: Scalar) {
        match self {
            Self::Workgroup(cell) => cell.0 = value,
            Self::Storage(stored) => stored.set(actor, value),
            Self::Constant(_) => {}
        }
    }
}
