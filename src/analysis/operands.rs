//! Which operands can be swapped for another value of their type.

use spirv::Op;

use super::Analysis;
use crate::ir::{Instruction, OpExt};

impl Analysis {
    /// Every free operand in a block: its user, its index and its definition.
    pub fn free_operands(&self) -> impl Iterator<Item = (&Instruction, usize, &Instruction)> {
        self.code().flat_map(move |(_, user)| {
            let defs = user
                .ids()
                .filter_map(move |(index, id)| Some((user, index, self.def(id)?)));
            defs.filter(move |&(user, index, def)| self.is_free_of(user, index, def))
        })
    }

    /// Whether any value of the same type is valid in place of an id operand. It is not for
    /// labels, types and callees, nor where a constant may be demanded.
    pub fn is_free_operand(&self, user: &Instruction, index: usize) -> bool {
        let def = user.id(index).and_then(|id| self.def(id));
        def.is_some_and(|def| self.is_free_of(user, index, def))
    }

    /// The same question, where the operand's definition may be gone from this module.
    pub fn is_free_of(&self, user: &Instruction, index: usize, def: &Instruction) -> bool {
        let op = user.op();
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        if def.ty.is_none() || def.op() == Op::Function || op.declares_type() {
            return false;
        }
        if op.is_variable() || op.is_debug() || op.is_annotation() || self.is_debug_info(user) {
            return false;
        }
        if !def.op().declares_constant() {
            // Where a computed value is valid, no constant is demanded.
            return !matches!(op, Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId);
        }
        match op {
            Op::Store | Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::CopyLogical => true,
            Op::BranchConditional | Op::Switch | Op::ConstantComposite => true,
            Op::ExtInst => {
                self.is_from_set(user, "GLSL.std.450") || self.is_from_set(user, "OpenCL.std")
            }
            Op::ImageWrite => index < 3,
            _ if op.is_access_chain() => !self.index_steps(user).iter().any(|step| {
                step.operand == index && self.op_of(step.composite) == Some(Op::TypeStruct)
            }),
            _ if within(Op::ImageSampleImplicitLod, Op::ImageRead) => index == 1,
            _ if within(Op::AtomicExchange, Op::AtomicXor) => {
                index + 1 == user.operands.len() && index > 2
            }
            _ => {
                within(Op::VectorExtractDynamic, Op::Transpose)
                    || within(Op::ImageQuerySizeLod, Op::FwidthCoarse)
            }
        }
    }
}
