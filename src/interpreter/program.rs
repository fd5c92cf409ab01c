//! An entry point, decoded into steps over numbered registers.
//!
//! Shaders cannot recurse, so every result and every variable has registers of its own.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, MemorySemantics};

use super::Undefined;
use super::arithmetic::{Site, to_f64};
use super::images::{BoundImage, ImageAccess};
pub use super::scalar::Qualifiers;
use super::scalar::{Kind, Scalar};
use super::subgroup::Collective;
use crate::pipeline::{Binding, Numeric, Resource, Sampler};

/// How many scalars any one kind of storage may hold.
pub const SCALAR_LIMIT: usize = 1 << 22;

#[derive(Default)]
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
    /// A register holds an image or a sampler as its index here.
    pub images: Vec<BoundImage>,
    pub samplers: Vec<Sampler>,
    /// The size of the smallest scalar that is read or written in a buffer.
    pub granule: u32,
    pub built_ins: Vec<(BuiltIn, Span)>,
    pub inputs: Vec<Located>,
    pub outputs: Vec<Located>,
    /// The position of the variable, and the register of its first word.
    pub sample_mask: Option<(u32, u32)>,
    pub has_derivatives: bool,
    pub uses_atomic_results: bool,
    /// It has subgroup operations, so its invocations advance together, a block at a time.
    pub is_in_lockstep: bool,
    pub has_interlock: bool,
    pub reconvergence: Reconvergence,
    /// By the position of the header's terminator.
    pub constructs: FxHashMap<u32, Construct>,
    pub floats: FloatControls,
    /// Whether it has a conditional branch or a select.
    pub chooses: bool,
}

/// Where invocations that have diverged are promised to come together again.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reconvergence {
    /// At the merge of a construct that the whole workgroup entered together.
    #[default]
    Workgroup,
    /// The same for each subgroup.
    Subgroup,
    Maximal,
}

/// The first steps of the blocks that a merge instruction names.
#[derive(Clone, Copy)]
pub struct Construct {
    pub merge: u32,
    /// Only a loop has one.
    pub continues: Option<u32>,
}

/// The widths of float that each execution mode is declared for, which are different bits.
#[derive(Clone, Copy, Default)]
pub struct FloatControls {
    pub preserved: u8,
    pub flushed: u8,
}

impl FloatControls {
    /// Whether infinities, NaNs and the sign of zero must be kept.
    pub fn preserves(self, width: u8) -> bool {
        self.preserved & width != 0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    /// With the size of a workgroup.
    Compute([u32; 3]),
    #[default]
    Fragment,
}

/// The registers of one value.
#[derive(Clone, Copy, Default, PartialEq)]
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
        sharing: Sharing,
    },
    Store {
        pointer: u32,
        value: Span,
        space: Space,
        sharing: Sharing,
        /// All the registers of the variable, if it is known and has any.
        variable: Option<Span>,
    },
    /// Allows for a store that also writes the padding at these offsets.
    Disturb {
        pointer: u32,
        gaps: Box<[Range<u32>]>,
    },
    /// Demands that all invocations that run this together hold the same `bits` in a register.
    Uniform {
        register: u32,
        bits: u64,
        cause: Undefined,
    },
    ArrayLength {
        pointer: u32,
        offset: u32,
        stride: u32,
    },
    Atomic(Box<Atomic>),
    Image(Box<ImageAccess>),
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
    SubgroupBarrier(Fenced),
    Collective(Box<Collective>),
    Derivative(Box<Derivative>),
    Kill,
    Demote,
    Interlock {
        begins: bool,
    },
    IsHelper,
    Unreachable,
    End,
}

impl Action {
    pub fn transfers_control(&self) -> bool {
        matches!(
            self,
            Self::Jump(_)
                | Self::Branch { .. }
                | Self::Switch { .. }
                | Self::Call(_)
                | Self::Return
        )
    }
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
    /// Compares two pointers.
    Relate([u32; 2], Relation),
    /// Turns an address into a pointer, which must be a multiple of `alignment` into its buffer.
    Resolve {
        address: u32,
        alignment: u32,
    },
    Arithmetic(Box<Site>, Box<[Span]>),
    /// Allows for a driver that keeps only 16 bits of each scalar for which there is a type.
    Relax(Span, Rc<[Option<Numeric>]>),
}

#[derive(Clone, Copy)]
pub enum Relation {
    /// With the answer if they are.
    Equal(bool),
    Distance {
        stride: std::num::NonZeroU32,
        bits: u8,
    },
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
    /// Whether the base is an address, and not a pointer.
    pub is_physical: bool,
    pub is_presumed: bool,
    /// The register, the width and the stride of a signed step from the base to a neighbour.
    pub element: Option<(u32, u8, u32)>,
    /// Chooses from an array of descriptors.
    pub descriptor: Option<Index>,
    /// Each with its stride.
    pub indices: Vec<(Index, u32)>,
    pub offset: u64,
    pub qualifiers: Qualifiers,
}

/// What it takes for another invocation to see an access.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// In the Vulkan memory model, nothing orders an access without `NonPrivatePointer`.
    Private,
    /// A barrier orders it, but shows a write only if it makes memory available and visible.
    Ordered,
    Coherent,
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

    /// Whether it is a zero, an infinity or a NaN, whose bits a driver need not keep by default.
    pub fn is_fragile(self, bits: u64) -> bool {
        let number = to_f64(bits, self.bits);
        self.numeric == Numeric::Float && (number == 0.0 || !number.is_finite())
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

/// The kinds of memory that a barrier orders, and whether it makes them available and visible.
#[derive(Clone, Copy)]
pub struct Fenced {
    pub in_workgroup: MemorySemantics,
    /// At least as much.
    pub in_subgroup: MemorySemantics,
}

impl Fenced {
    pub const NOTHING: Self = Self {
        in_workgroup: MemorySemantics::empty(),
        in_subgroup: MemorySemantics::empty(),
    };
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
    pub source: Source,
    pub is_storage: bool,
    /// Each offset that holds an address, in order, with the view that it leads to.
    pub addresses: Vec<(u32, u16)>,
}

/// Where a buffer's first contents come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Given(Resource),
    Image(Binding),
    /// The Workgroup blocks, which all start at one place, and uninitialised.
    Workgroup,
}

/// A buffer as one variable sees it.
#[derive(Clone, Copy)]
pub struct View {
    pub buffer: usize,
    /// Never 0. A driver may assume that views that differ in this do not overlap.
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

impl Program {
    /// The edges that a step may take within its function.
    pub fn edges_from(&self, step: &Step) -> Vec<&Edge> {
        let indices = match step.action {
            Action::Jump(edge) => vec![edge],
            Action::Branch {
                then, otherwise, ..
            } => vec![then, otherwise],
            Action::Switch {
                default, ref cases, ..
            } => cases.iter().map(|case| case.1).chain([default]).collect(),
            _ => Vec::new(),
        };
        let edge = |index: u32| &self.edges[index as usize];
        indices.into_iter().map(edge).collect()
    }

    /// The steps that may run from those in `starts` on, within their function, short of `ends`.
    pub fn reach(&self, starts: impl IntoIterator<Item = u32>, ends: &[u32]) -> FxHashSet<u32> {
        let (mut pending, mut seen) = (Vec::from_iter(starts), FxHashSet::default());
        while let Some(index) = pending.pop() {
            if ends.contains(&index) || !seen.insert(index) {
                continue;
            }
            let step = &self.steps[index as usize];
            match step.action {
                Action::Jump(_) | Action::Branch { .. } | Action::Switch { .. } => {
                    pending.extend(self.edges_from(step).iter().map(|edge| edge.target));
                }
                Action::Return | Action::Kill | Action::Unreachable | Action::End => {}
                _ => pending.push(index + 1),
            }
        }
        seen
    }
}
