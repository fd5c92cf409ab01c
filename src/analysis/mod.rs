//! Facts about a module, each worked out when it is first asked for.
//!
//! An [`Analysis`] owns its module and never lets it change, so no fact can go stale. A position
//! (`at`) is an index into that module's instructions; only ids and keys outlive an edit.
//! Nothing here assumes that the module is valid.

mod annotations;
mod calls;
mod component_wise;
mod constants;
mod dominance;
mod effects;
mod flow;
mod functions;
mod indexing;
mod joins;
mod lanes;
mod leaves;
mod liveness;
mod members;
mod operands;
mod places;
mod twins;
mod types;
mod uses;

use std::ops::{Deref, Index};
use std::sync::OnceLock;

use spirv::Op;

pub use flow::Flow;
pub use functions::Function;
pub use indexing::IndexStep;
pub use lanes::LiveLanes;
pub use leaves::Leaf;
pub use liveness::Liveness;
pub use members::MemberUsage;
pub use twins::Twins;
pub use uses::Use;

use crate::ir::{Id, Instruction, Key, Module, OpExt, Section};
use places::Places;

pub struct Analysis {
    module: Module,
    definitions: OnceLock<Places>,
    positions: OnceLock<Places>,
    uses: OnceLock<uses::Uses>,
    functions: OnceLock<Vec<Function>>,
    type_facts: OnceLock<types::TypeFacts>,
}

impl Analysis {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            definitions: OnceLock::new(),
            positions: OnceLock::new(),
            uses: OnceLock::new(),
            functions: OnceLock::new(),
            type_facts: OnceLock::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    /// Every instruction with its position.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Instruction)> {
        self.instructions.iter().enumerate()
    }

    pub fn with_op(&self, op: Op) -> impl DoubleEndedIterator<Item = (usize, &Instruction)> {
        self.iter()
            .filter(move |(_, instruction)| instruction.opcode == op as u16)
    }

    /// The instructions before the first function.
    pub fn globals(&self) -> impl DoubleEndedIterator<Item = (usize, &Instruction)> {
        self.instructions[..self.globals_end()].iter().enumerate()
    }

    pub fn globals_end(&self) -> usize {
        self.functions()
            .first()
            .map_or(self.len(), |function| function.range.start)
    }

    /// The position after the last instruction of a section.
    pub fn section_end(&self, section: Section) -> usize {
        let later = self
            .globals()
            .find(|(_, global)| global.op().section() > section);
        later.map_or(self.globals_end(), |(at, _)| at)
    }

    /// Where an id is defined.
    #[inline]
    pub fn def_at(&self, id: Id) -> Option<usize> {
        let index = || {
            Places::new(
                self.instructions
                    .iter()
                    .map(|def| def.result.map(|id| id.0)),
            )
        };
        self.definitions.get_or_init(index).get(id.0)
    }

    #[inline]
    pub fn def(&self, id: Id) -> Option<&Instruction> {
        self.def_at(id).map(|at| &self[at])
    }

    /// The opcode that defines an id.
    pub fn op_of(&self, id: Id) -> Option<Op> {
        self.def(id).map(Instruction::op)
    }

    pub fn position(&self, key: Key) -> Option<usize> {
        let index = || Places::new(self.instructions.iter().map(|each| Some(each.key.0)));
        self.positions.get_or_init(index).get(key.0)
    }

    pub fn declares(&self, capability: spirv::Capability) -> bool {
        let header = self.instructions.iter();
        let mut capabilities = header.take_while(|instruction| instruction.op() == Op::Capability);
        capabilities.any(|declared| declared.word(0) == Some(capability as u32))
    }
}

impl Deref for Analysis {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl Index<usize> for Analysis {
    type Output = Instruction;

    #[inline]
    fn index(&self, at: usize) -> &Instruction {
        &self.module.instructions[at]
    }
}
