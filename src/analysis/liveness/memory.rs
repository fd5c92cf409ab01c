//! Which pointers lead into variables that only the module itself can read.
//!
//! Any use of such a pointer, other than to write through it or to derive another, counts as a
//! read. That covers the pointers that escape into a call, a phi or memory.

use spirv::{Capability, Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass};

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, MaskKind, OpExt, Operand};

pub struct Memory<'a> {
    module: &'a Analysis,
    /// By position, the hidden variable that a pointer leads into.
    variables: Vec<Option<u32>>,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Analysis) -> Self {
        // With an explicit layout, Workgroup blocks overlay each other.
        let overlaid = module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR);
        let is_hidden = |variable: &Instruction| {
            let class_hides = match variable.storage_class() {
                Some(StorageClass::Function | StorageClass::Private) => true,
                Some(StorageClass::Workgroup) => !overlaid,
                _ => false,
            };
            let shows = |kind| {
                variable
                    .result
                    .is_some_and(|id| module.has_decoration(id, kind))
            };
            class_hides && !shows(Decoration::LinkageAttributes) && !shows(Decoration::Volatile)
        };
        let mut variables = vec![None; module.len()];
        for (at, instruction) in module.iter() {
            variables[at] = if instruction.op().is_variable() {
                is_hidden(instruction).then_some(at as u32)
            } else {
                let base = derived_from(instruction).and_then(|index| instruction.id(index));
                base.and_then(|base| variables[module.def_at(base)?])
            };
        }
        Self { module, variables }
    }

    fn variable(&self, pointer: Id) -> Option<usize> {
        self.variables[self.module.def_at(pointer)?].map(|at| at as usize)
    }

    /// The hidden variable that an operand lets an instruction, or a later one, read.
    pub fn read(&self, user: &Instruction, operand: usize, id: Id) -> Option<usize> {
        self.variable(id).filter(|_| {
            derived_from(user) != Some(operand) && self.written_operand(user) != Some(operand)
        })
    }

    /// The hidden variable that an instruction writes, if that is its only effect.
    pub fn written(&self, writer: &Instruction) -> Option<usize> {
        let variable = self.variable(writer.id(self.written_operand(writer)?)?)?;
        let is_volatile = |operand: &Operand| match *operand {
            Operand::Mask(MaskKind::Memory, bits) => bits & MemoryAccess::VOLATILE.bits() != 0,
            Operand::Id(source) if writer.op() != Op::Store => {
                let source = self.module.base_pointer(source);
                self.module.has_decoration(source, Decoration::Volatile)
            }
            _ => false,
        };
        (!writer.operands.iter().any(is_volatile)).then_some(variable)
    }

    fn written_operand(&self, writer: &Instruction) -> Option<usize> {
        match writer.op() {
            Op::Store | Op::CopyMemory | Op::CopyMemorySized => Some(0),
            Op::LifetimeStart | Op::LifetimeStop => Some(0),
            Op::ExtInst if self.module.is_from_set(writer, "GLSL.std.450") => {
                let writers = [GlslStd450Op::Modf, GlslStd450Op::Frexp].map(|op| Some(op as u32));
                writers.contains(&writer.word(1)).then_some(3)
            }
            _ => None,
        }
    }
}

/// The operand into whose variable the resulting pointer leads.
fn derived_from(instruction: &Instruction) -> Option<usize> {
    match instruction.op() {
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => Some(1),
        op => (op.is_access_chain() || op == Op::CopyObject).then_some(0),
    }
}
