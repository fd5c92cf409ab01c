//! What an instruction does besides giving a result.

use spirv::{Decoration, GlslStd450Op, MemoryAccess, Op};

use super::Analysis;
use crate::ir::{Id, Instruction, OpExt};

impl Analysis {
    /// Whether an extended instruction's set has a name that starts with `prefix`.
    pub fn is_from_set(&self, instruction: &Instruction, prefix: &str) -> bool {
        let set = instruction.id(0).filter(|_| instruction.op().is_extended());
        set.and_then(|set| self.def(set)).is_some_and(|set| {
            let name = set
                .operands
                .iter()
                .flat_map(|operand| operand.word().to_le_bytes());
            name.take(prefix.len()).eq(prefix.bytes())
        })
    }

    /// Whether this is an extended instruction that only informs tools.
    pub fn is_debug_info(&self, instruction: &Instruction) -> bool {
        let from = |prefix| self.is_from_set(instruction, prefix);
        // `NonSemantic.DebugPrintf` and `NonSemantic.DebugBreak` act when they run.
        instruction.op().is_extended()
            && (from("NonSemantic.") && !from("NonSemantic.Debug")
                || from("OpenCL.DebugInfo")
                || from("DebugInfo"))
    }

    /// Whether this is a name, source text, a line or debug info.
    pub fn is_debug(&self, instruction: &Instruction) -> bool {
        instruction.op().is_debug() || self.is_debug_info(instruction)
    }

    /// Whether an instruction can go, with no change in behaviour, once its result is unused.
    /// An opcode that is not listed here is taken to have an effect.
    pub fn is_pure(&self, instruction: &Instruction) -> bool {
        let op = instruction.op();
        let within = |first: Op, last: Op| (first..=last).contains(&op);
        match op {
            Op::Load => !self.is_volatile(instruction),
            Op::ExtInst if self.is_from_set(instruction, "GLSL.std.450") => {
                let writes = [GlslStd450Op::Modf, GlslStd450Op::Frexp].map(|op| Some(op as u32));
                !writes.contains(&instruction.word(1))
            }
            Op::ExtInst if self.is_from_set(instruction, "OpenCL.std") => {
                let is_pointer = |id| self.type_of(id).is_some_and(|ty| self.is_pointer_type(ty));
                !instruction.ids().any(|(_, id)| is_pointer(id))
            }
            Op::Undef | Op::Phi | Op::ImageTexelPointer | Op::CopyLogical | Op::SizeOf => true,
            Op::String | Op::ExtInstImport | Op::DecorationGroup | Op::ImageSparseRead => true,
            Op::ImageWrite => false,
            _ => {
                op.is_variable()
                    || within(Op::AccessChain, Op::InBoundsPtrAccessChain)
                    || within(Op::VectorExtractDynamic, Op::FwidthCoarse)
                    || within(
                        Op::ImageSparseSampleImplicitLod,
                        Op::ImageSparseTexelsResident,
                    )
                    || within(Op::PtrEqual, Op::PtrDiff)
                    || within(Op::UntypedAccessChainKHR, Op::UntypedInBoundsAccessChainKHR)
                    || within(Op::SDot, Op::SUDotAccSat)
                    || op.declares_type()
                    || op.declares_constant()
            }
        }
    }

    /// Whether a load or store is volatile, by its own operand or by its variable's decoration.
    pub fn is_volatile(&self, access: &Instruction) -> bool {
        let mask = access
            .word(if access.op() == Op::Load { 1 } else { 2 })
            .unwrap_or(0);
        let base = access.id(0).map(|pointer| self.base_pointer(pointer));
        // One volatile member counts for its whole block.
        let block = base.and_then(|base| self.pointee(self.type_of(base)?));
        let is_marked = |id| {
            self.decorations(id)
                .any(|found| found.kind() == Some(Decoration::Volatile))
        };
        mask & MemoryAccess::VOLATILE.bits() != 0 || base.into_iter().chain(block).any(is_marked)
    }

    /// The pointer that a run of access chains and copies starts from.
    pub fn base_pointer(&self, mut pointer: Id) -> Id {
        // Bounded, since an invalid module can have a cycle, and a generated one any length.
        for _ in 0..64 {
            let derives =
                |def: &&Instruction| def.op().is_access_chain() || def.op() == Op::CopyObject;
            match self.def(pointer).filter(derives).and_then(|def| def.id(0)) {
                Some(base) => pointer = base,
                None => break,
            }
        }
        pointer
    }

    /// Whether the outside finds this definition by a decoration, with no use in the module.
    pub fn is_exported(&self, id: Id) -> bool {
        let linkage = self.decoration(id, None, Decoration::LinkageAttributes);
        let kind = linkage.and_then(|linkage| linkage.parameters().last());
        let size = spirv::BuiltIn::WorkgroupSize as u32;
        kind.is_some_and(|kind| kind.word() != spirv::LinkageType::Import as u32)
            || self.decoration_value(id, None, Decoration::BuiltIn) == Some(size)
    }
}
