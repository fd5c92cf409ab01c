//! The memory that invocations share: Workgroup variables and buffers.

mod atomics;
mod buffer;
mod history;

use std::collections::BTreeMap;
use std::ops::Range;

use spirv::MemorySemantics;

use super::execution::Expected;
use super::fault::{Actor, MayHalt};
use super::pointer::Pointer;
use super::program::{Format, Program, SCALAR_LIMIT, Sharing, Source, Space};
use super::scalar::Scalar;
use super::{Stop, Undefined};
use crate::pipeline::{Inputs, Numeric, Resource};
use buffer::Buffer;
use history::{Access, Clock, History};

/// The kinds of memory, each of which has barriers of its own.
pub const KINDS: [MemorySemantics; 3] = [
    MemorySemantics::WORKGROUP_MEMORY,
    MemorySemantics::UNIFORM_MEMORY,
    MemorySemantics::IMAGE_MEMORY,
];

/// Who makes an access, and how.
#[derive(Clone, Copy)]
pub struct Visitor {
    pub actor: Actor,
    pub subgroup: u32,
    pub phases: [u32; 3],
    pub sharing: Sharing,
}

pub struct Memory<'a> {
    program: &'a Program,
    workgroup: Vec<(Scalar, History)>,
    buffers: Vec<Buffer<'a>>,
    clocks: [Clock; 3],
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
            clocks: Default::default(),
            room: SCALAR_LIMIT / 2,
            contended,
        }
    }

    pub fn start_workgroup(&mut self) {
        let fresh = self.program.workgroup.iter();
        self.workgroup.clear();
        (self.workgroup).extend(fresh.map(|&value| (value, History::default())));
        self.clocks.iter_mut().for_each(Clock::start_workgroup);
        for buffer in &mut self.buffers {
            self.room += buffer.start_workgroup();
        }
    }

    /// Takes the barrier's own semantics, and those of the memory barriers that all ran before it.
    pub fn pass_barrier(&mut self, own: MemorySemantics, fenced: MemorySemantics) {
        let flush = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        for (clock, kind) in self.clocks.iter_mut().zip(KINDS) {
            if (own | fenced).contains(kind) {
                clock.tick(own.contains(kind | flush));
            }
        }
    }

    pub fn kind(&self, space: &Space, pointer: Pointer) -> MemorySemantics {
        KINDS[self.locate(space, pointer).0]
    }

    /// The index of the kind, and the alias of the variable.
    fn locate(&self, space: &Space, pointer: Pointer) -> (usize, u16) {
        match (space, self.program.views.get(usize::from(pointer.view))) {
            (Space::Buffer(_), Some(view)) => match self.program.buffers[view.buffer].source {
                Source::Workgroup => (0, view.alias),
                Source::Given(_) => (1, view.alias),
                Source::Image(_) => (2, view.alias),
            },
            _ => (0, 1),
        }
    }

    /// Makes what the padding holds presumed.
    pub fn disturb(&mut self, actor: Actor, pointer: Pointer, gaps: &[Range<u32>]) -> MayHalt {
        let Some(view) = self.program.views.get(usize::from(pointer.view)) else {
            return Ok(());
        };
        let (buffer, granule) = (&mut self.buffers[view.buffer], self.program.granule);
        let format = Format {
            numeric: Numeric::Unsigned,
            bits: 8 * granule as u8,
        };
        let length = buffer.len();
        for gap in gaps {
            let [start, end] =
                [gap.start, gap.end].map(|it| it.saturating_add(pointer.offset).min(length));
            for index in start.div_ceil(granule)..end / granule {
                let mut cell = buffer.cell(actor, index * granule, format, &mut self.room)?;
                let held = Scalar::Exact(cell.get(actor).likeliest());
                cell.set(actor, held.presumed_if(true));
            }
        }
        Ok(())
    }

    /// What lies behind a view before the run.
    pub fn initial(&self, view: u16) -> &'a [u8] {
        self.buffers[self.program.views[usize::from(view)].buffer].initial
    }

    /// How much of its buffer lies beyond a pointer.
    pub fn bytes_from(&self, pointer: Pointer) -> u32 {
        let view = self.program.views.get(usize::from(pointer.view));
        view.map_or(0, |view| self.buffers[view.buffer].len())
            .saturating_sub(pointer.offset)
    }

    pub fn load(
        &mut self,
        visitor: Visitor,
        space: &Space,
        pointer: Pointer,
        values: &mut [Scalar],
    ) -> MayHalt {
        let (actor, access) = (visitor.actor, self.access(visitor, space, pointer));
        for (index, value) in values.iter_mut().enumerate() {
            let mut cell = self.cell(actor, space, pointer, index)?;
            cell.record(|history| history.read(access))?;
            *value = cell.get(actor);
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        visitor: Visitor,
        space: &Space,
        pointer: Pointer,
        values: &[Scalar],
    ) -> MayHalt {
        let (actor, access) = (visitor.actor, self.access(visitor, space, pointer));
        for (index, &value) in values.iter().enumerate() {
            let mut cell = self.cell(actor, space, pointer, index)?;
            cell.record(|history| history.write(access))?;
            cell.set(actor, value);
        }
        Ok(())
    }

    /// How far into each buffer the run has gone.
    pub fn reaches(&self) -> BTreeMap<Resource, u32> {
        let all = self.program.buffers.iter().zip(&self.buffers);
        all.filter_map(|(declared, buffer)| match declared.source {
            Source::Given(resource) if resource != Resource::PushConstants => {
                Some((resource, buffer.reach))
            }
            _ => None,
        })
        .collect()
    }

    /// The storage buffers. Adds what the shader left in them to `written`.
    pub fn finish(self, written: &mut Vec<Expected>) -> MayHalt<BTreeMap<Resource, Vec<u8>>> {
        let buffers = self.buffers.into_iter();
        buffers
            .filter_map(|buffer| buffer.finish(written).transpose())
            .collect()
    }

    fn access(&self, visitor: Visitor, space: &Space, pointer: Pointer) -> Access {
        let (kind, alias) = self.locate(space, pointer);
        let sharing = match pointer.qualifiers.coherent {
            true => Sharing::Coherent,
            false => visitor.sharing,
        };
        let place = [visitor.subgroup, visitor.phases[kind]];
        self.clocks[kind].access(visitor.actor, place, sharing, alias)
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
    Constant(Scalar),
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
            Self::Constant(value) => *value,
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
