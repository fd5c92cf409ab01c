//! Look-ups in the SPIR-V grammar.

use std::sync::LazyLock;

use rspirv::dr;
use rspirv::grammar::{self, LogicalOperand, OperandKind, OperandQuantifier};

use super::MaskKind;

/// The grammar's own look-up is a linear scan.
static BY_OPCODE: LazyLock<Vec<Option<&'static grammar::Instruction<'static>>>> =
    LazyLock::new(|| {
        let mut table = Vec::new();
        for entry in grammar::INSTRUCTION_TABLE.iter() {
            let opcode = entry.opcode as usize;
            table.resize(table.len().max(opcode + 1), None);
            table[opcode].get_or_insert(entry);
        }
        table
    });

pub fn lookup(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    *BY_OPCODE.get(opcode as usize)?
}

/// The operands of an opcode after its type and result.
pub fn operands(opcode: u32) -> Option<&'static [LogicalOperand]> {
    let all = lookup(opcode)?.operands;
    let is_prefix = |operand: &&LogicalOperand| {
        matches!(
            operand.kind,
            OperandKind::IdResultType | OperandKind::IdResult
        )
    };
    Some(&all[all.iter().take_while(is_prefix).count()..])
}

/// How many logical operands an opcode must have after its type and result.
pub fn required_operand_count(opcode: u16) -> usize {
    let operands = operands(opcode.into()).unwrap_or_default().iter();
    operands
        .take_while(|operand| operand.quantifier == OperandQuantifier::One)
        .count()
}

/// How many operands an extended instruction must have, and how many make up one optional entry.
pub fn extended_operand_counts(set: &str, number: u32) -> Option<(usize, usize)> {
    // Later versions of this set only add to the first.
    let table = match set.starts_with("NonSemantic.Shader.DebugInfo.") {
        true => &grammar::NONSEMANTIC_SHADER_DEBUGINFO_100_INSTRUCTION_TABLE,
        false => grammar::ext_inst_table(set)?,
    };
    let operands = table.lookup_opcode(number)?.operands;
    let is_required = |operand: &&LogicalOperand| operand.quantifier == OperandQuantifier::One;
    let has_pairs = (operands.last()).is_some_and(|last| last.kind == OperandKind::PairIdRefIdRef);
    let required = operands.iter().take_while(is_required).count();
    Some((required, 1 + usize::from(has_pairs)))
}

pub fn mask_kind(kind: OperandKind) -> Option<MaskKind> {
    Some(match kind {
        OperandKind::ImageOperands => MaskKind::Image,
        OperandKind::MemoryAccess => MaskKind::Memory,
        OperandKind::LoopControl => MaskKind::Loop,
        OperandKind::SelectionControl => MaskKind::Selection,
        OperandKind::FunctionControl => MaskKind::Function,
        _ => return None,
    })
}

/// How many words one bit of a mask brings with it.
pub fn mask_parameter_count(kind: MaskKind, bit: u32) -> Option<usize> {
    let kind = match kind {
        MaskKind::Image => OperandKind::ImageOperands,
        MaskKind::Memory => OperandKind::MemoryAccess,
        MaskKind::Loop => OperandKind::LoopControl,
        MaskKind::Selection | MaskKind::Function => return Some(0),
    };
    Some(parameters(kind, bit)?.len())
}

/// The operands that follow an enumerant or a mask, or `None` if its value is unknown.
pub fn parameters(kind: OperandKind, word: u32) -> Option<Vec<LogicalOperand>> {
    // The grammar lists a whole mask's parameters out of wire order, so ask bit by bit.
    macro_rules! per_bit {
        ($name:ident) => {{
            let mut all = Vec::new();
            for bit in (0..32)
                .map(|shift| word & 1 << shift)
                .filter(|&bit| bit != 0)
            {
                all.extend(dr::Operand::$name(spirv::$name::from_bits(bit)?).additional_operands());
            }
            all
        }};
    }
    macro_rules! enumerant {
        ($name:ident) => {
            dr::Operand::$name(spirv::$name::from_u32(word)?).additional_operands()
        };
    }
    Some(match kind {
        OperandKind::ImageOperands => per_bit!(ImageOperands),
        OperandKind::LoopControl => per_bit!(LoopControl),
        OperandKind::MemoryAccess => per_bit!(MemoryAccess),
        OperandKind::TensorAddressingOperands => per_bit!(TensorAddressingOperands),
        OperandKind::TensorOperands => per_bit!(TensorOperands),
        OperandKind::Decoration => enumerant!(Decoration),
        OperandKind::ExecutionMode => enumerant!(ExecutionMode),
        _ => Vec::new(),
    })
}
