//! The one strict order by which a module counts as smaller.

use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Instruction, OpExt, Operand, Section};

/// Compared field by field. No field can fall for ever, so neither can the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Measure {
    pub instructions: usize,
    pub words: usize,
    /// Falls when something gives way to a plainer thing of the same size.
    complexity: u64,
    bound: u32,
}

impl Measure {
    pub fn of(module: &Analysis) -> Self {
        let own: u64 = module
            .instructions
            .iter()
            .map(|each| complexity(module, each))
            .sum();
        Self {
            instructions: module.len(),
            words: module.word_count(),
            complexity: own + u64::from(module.version.0 >> 8 & 0xff),
            bound: module.bound,
        }
    }
}

fn complexity(module: &Analysis, instruction: &Instruction) -> u64 {
    let operand = |operand: &Operand| match *operand {
        Operand::Id(id) => match module
            .def(id)
            .filter(|def| def.ty.is_some())
            .map(Instruction::op)
        {
            None | Some(Op::Undef) => 0,
            Some(op) if op.is_spec_constant() => 12,
            Some(op) if op.declares_constant() => 4,
            Some(op) if op.is_variable() => 16,
            Some(_) => 20,
        },
        Operand::Literal(word) | Operand::Mask(_, word) => {
            u64::from(u32::BITS - word.leading_zeros())
        }
        Operand::Text(_) | Operand::Opaque(_) => 0,
    };
    let is_plain =
        matches!(instruction.op(), Op::Undef | Op::Return) || instruction.op().declares_constant();
    instruction.operands.iter().map(operand).sum::<u64>()
        + u64::from(!is_plain)
        + u64::from(instruction.op().is_spec_constant())
}

/// Whether a module holds nothing that a bug could lie in, short of its header.
pub fn is_trivial(module: &Analysis) -> bool {
    module.instructions.iter().all(|each| {
        each.op().section() <= Section::ExecutionModes
            && !matches!(each.op(), Op::ExtInstImport | Op::Extension)
            || matches!(
                each.op(),
                Op::TypeVoid
                    | Op::TypeFunction
                    | Op::Function
                    | Op::Label
                    | Op::Return
                    | Op::FunctionEnd
            )
    })
}
