//! The one strict order by which a module counts as smaller.

use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Instruction, OpExt, Operand, Section};

/// Compared field by field. No field can fall for ever, so neither can the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Measure {
    pub instructions: usize,
    /// Code that no branch leads to. A reader takes a bug in it less seriously.
    unreachable: usize,
    pub words: usize,
    /// Falls when something gives way to a plainer thing of the same size.
    complexity: u64,
    /// The lengths of all arrays, exactly, since a bug may start at one.
    elements: u64,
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
            unreachable: unreachable(module),
            words: module.word_count(),
            complexity: own + u64::from(module.version.0 >> 8 & 0xff),
            elements: (module.globals())
                .filter(|(_, global)| global.opcode == Op::TypeArray as u16)
                .filter_map(|(_, array)| module.part_count(array.result?).map(u64::from))
                .sum(),
            bound: module.bound,
        }
    }
}

/// A merge block or continue target has to be there, reachable or not, so only its code counts.
fn unreachable(module: &Analysis) -> usize {
    let later = module.blocks().filter(|&(_, index, _)| index > 0);
    later
        .filter(|&(function, index, _)| !module.flow(function).is_reachable(index))
        .map(|(_, _, block)| block.range.len() - 2)
        .sum()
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
        // Source text that has to keep its length can still be blanked.
        Operand::Text(word) if instruction.op() == Op::String => {
            let letters = word.to_le_bytes().into_iter().filter(|&byte| byte > b' ');
            letters.count() as u64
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
