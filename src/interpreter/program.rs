//! An entry point, decoded into steps over numbered registers.
//!
//! Shaders cannot recurse, so every result and every variable has registers of its own.

use std::ops::Range;
use std::rc::Rc;

use spirv::BuiltIn;

use super::arithmetic::Site;
use super::scalar::{Kind, Scalar};
use crate::pipeline::{Binding, Numeric};

/// How many scalars any one kind of storage may hold.
pub const SCALAR_LIMIT: usize = 1 << 22;

pub struct Program {
    pub stage: Stage,
    /// An invocation starts at the first.
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    /// What an invocation starts with: the constants, and the pointer of each variable.
    pub registers: Vec<Scalar>,
    /// What a workgroup starts with.
    pub workgroup: Vec<Scalar>,
    pub buffers: Vec<Buffer>,
    pub views: Vec<View>,
    /// The size of the smallest scalar that is read or written in a buffer.
    pub granule: u32,
    pub built_ins: Vec<(BuiltIn, Span)>,
    pub inputs: Vec<Located>,
    pub outputs: Vec<Located>,
    /// The position of the variable, and the register of its first word.
    pub sample_mask: Option<(u32, u32)>,
    pub has_derivatives: bool,
    pub uses_atomic_results: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// With the size of a workgroup.
    Compute([u32; 3]),
    Fragment,
}

/// The registers of one value.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn part(self, offset: u32, len: u32) -> Self {
        let start = self.start + offset;
        Self { start, len }
    }
}

pub struct Step {
    /// The position of the instruction that this is, or is a part of.
    pub at: u32,
    /// What it counts against the step limit, which is more for a long composite.
    pub cost: u32,
    pub result: Span,
    /// What a watcher is shown, if this step completes an instruction.
    pub shown: Option<Span>,
    pub action: Action,
}

pub enum Action {
    Nothing,
    Pure(Pure),
    Load {
        pointer: u32,
        space: Space,
    },
    Store {
        pointer: u32,
        value: Span,
        space: Space,
    },
    ArrayLength {
        pointer: u32,
        offset: u32,
        stride: u32,
    },
    Atomic(Box<Atomic>),
    /// Like the other transfers of control, it holds the index of an edge.
    Jump(u32),
    Branch {
        condition: u32,
        then: u32,
        otherwise: u32,
    },
    Switch {
        selector: u32,
        default: u32,
        /// Sorted by value.
        cases: Box<[(u64, u32)]>,
    },
    Call(u32),
    Return,
    /// Starts an iteration of the loop whose label this is.
    Iterate,
    /// With the position of the loop's label.
    LeaveLoop(u32),
    Fence(Fenced),
    Barrier(Fenced),
    Derivative(Box<Derivative>),
    Kill,
    Demote,
    IsHelper,
    Unreachable,
    End,
}

/// What touches registers only.
pub enum Pure {
    Copy(Span),
    /// Joins parts of values.
    Gather(Box<[Span]>),
    Fill(Scalar),
    Select {
        condition: Span,
        then: Span,
        otherwise: Span,
    },
    ExtractLane {
        vector: Span,
        index: Index,
    },
    InsertLane {
        vector: Span,
        lane: u32,
        index: Index,
    },
    Chain(Box<Chain>),
    Arithmetic(Box<Site>, Box<[Span]>),
    /// Allows for a driver that keeps only 16 bits.
    Relax(Span, Numeric),
}

#[derive(Clone, Copy)]
pub struct Index {
    pub register: u32,
    /// One more than the highest index that is in bounds and not negative.
    pub end: u64,
}

#[derive(Default)]
pub struct Chain {
    pub base: u32,
    /// Chooses from an array of descriptors.
    pub descriptor: Option<Index>,
    /// Each with its stride.
    pub indices: Vec<(Index, u32)>,
    pub offset: u64,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub read_only: bool,
    pub coherent: bool,
}

/// Where a pointer leads. Offsets count bytes in a buffer, and otherwise scalars.
#[derive(Clone)]
pub enum Space {
    Registers,
    Workgroup,
    /// With the place of each scalar.
    Buffer(Rc<[Field]>),
}

#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u32,
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub numeric: Numeric,
    pub bits: u8,
}

impl Format {
    pub fn new(kind: Kind, bits: u8, signed: bool) -> Option<Self> {
        let numeric = match kind {
            Kind::Bool => return None,
            Kind::Float => Numeric::Float,
            Kind::Int if signed => Numeric::Signed,
            Kind::Int => Numeric::Unsigned,
        };
        Some(Self { numeric, bits })
    }

    pub fn bytes(self) -> u32 {
        u32::from(self.bits / 8)
    }

    pub fn sign_extend(self, value: u64) -> i64 {
        let spare = 64 - self.bits;
        (value as i64) << spare >> spare
    }

    pub fn truncate(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.bits)
    }
}

/// A way from one block to another, or into a function.
#[derive(Default)]
pub struct Edge {
    pub target: u32,
    /// Values for phis or parameters, each with the register that it goes to.
    pub moves: Vec<(Span, u32)>,
}

/// The kinds of memory that a barrier orders.
#[derive(Clone, Copy, Default)]
pub struct Fenced {
    pub workgroup: bool,
    pub buffers: bool,
}

pub struct Atomic {
    pub operation: AtomicOperation,
    pub pointer: u32,
    pub space: Space,
    pub format: Format,
    pub value: u32,
    pub comparator: u32,
    /// Whether it is atomic only with respect to its own workgroup.
    pub is_local: bool,
    /// One bit, to stand for this instruction in a set. Beyond 64 instructions they are shared.
    pub mark: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicOperation {
    Load,
    Exchange,
    CompareExchange,
    Add,
    Subtract,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

pub struct Derivative {
    pub operand: Span,
    pub bits: u8,
    pub is_vertical: bool,
    pub is_fine: bool,
}

pub struct Buffer {
    /// The push constants have none.
    pub binding: Option<Binding>,
    pub is_storage: bool,
}

/// A buffer as one variable sees it.
#[derive(Clone, Copy)]
pub struct View {
    pub buffer: usize,
    /// One bit. A driver may assume that views with different bits do not overlap.
    pub alias: u16,
}

/// One scalar of a fragment shader's inputs or outputs.
#[derive(Clone, Copy)]
pub struct Located {
    /// The position of its variable.
    pub at: u32,
    pub register: u32,
    pub location: u32,
    pub component: u32,
    pub format: Format,
    pub is_flat: bool,
}
