//! The path of types along which an instruction indexes into a composite.

use smallvec::SmallVec;
use spirv::Op;

use super::Analysis;
use crate::ir::{Id, Instruction, Operand};

/// One index applied to one composite type.
#[derive(Clone, Copy)]
pub struct IndexStep {
    pub composite: Id,
    /// Which operand holds the index, as a literal or an id.
    pub operand: usize,
    /// `None` if it is known only at run time.
    pub index: Option<u32>,
}

impl Analysis {
    /// The opcode that an instruction computes and where that opcode's operands start, looking
    /// through `OpSpecConstantOp`.
    pub fn operation(&self, instruction: &Instruction) -> (Op, usize) {
        match instruction.op() {
            Op::SpecConstantOp => (
                instruction
                    .word(0)
                    .and_then(Op::from_u32)
                    .unwrap_or(Op::Nop),
                1,
            ),
            op => (op, 0),
        }
    }

    /// The steps of an access chain, a composite extract or insert, or `OpArrayLength`.
    pub fn index_steps(&self, instruction: &Instruction) -> SmallVec<[IndexStep; 4]> {
        let (op, start) = self.operation(instruction);
        let value = |index| self.type_of(instruction.id(start + index)?);
        let pointee = |index| self.pointee(value(index)?);
        let (mut ty, first) = match op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => (pointee(0), 1),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (pointee(0), 2),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                (instruction.id(start), 2)
            }
            Op::UntypedArrayLengthKHR => (instruction.id(start), 2),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                (instruction.id(start), 3)
            }
            Op::CompositeExtract => (value(0), 1),
            Op::CompositeInsert => (value(1), 2),
            _ => (None, 0),
        };
        let operands = instruction.operands.iter().enumerate().skip(start + first);
        operands
            .map_while(|(operand, &word)| {
                let composite = ty?;
                let index = match word {
                    Operand::Id(id) => self.small_integer(id),
                    literal => Some(literal.word()),
                };
                ty = self.part_type(composite, index);
                Some(IndexStep {
                    composite,
                    operand,
                    index,
                })
            })
            .collect()
    }
}
