//! A first guess, before any test, at how likely a bug is to need an instruction.

use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Instruction, OpExt, Section};

/// Instructions that a tool treats alike: an opcode, with the operand that picks its meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind(u16, Option<u32>);

pub fn kind(module: &Analysis, instruction: &Instruction) -> Kind {
    if is_declaration(module, instruction) {
        return Kind(instruction.opcode, Some(0));
    }
    let index = match instruction.op() {
        Op::Capability | Op::EntryPoint | Op::MemoryModel | Op::SpecConstantOp => Some(0),
        Op::Variable | Op::TypePointer | Op::TypeInt | Op::TypeFloat => Some(0),
        Op::ExtInst | Op::ExecutionMode | Op::TypeImage => Some(1),
        _ => instruction.decoration_index(),
    };
    Kind(
        instruction.opcode,
        index.and_then(|index| instruction.word(index)),
    )
}

fn is_declaration(module: &Analysis, instruction: &Instruction) -> bool {
    let function = instruction
        .result
        .filter(|_| instruction.op() == Op::Function);
    function
        .and_then(|id| module.function(id))
        .is_some_and(|function| function.blocks.is_empty())
}

/// Between 0 and 1. What nearly every module has is well trodden, and seldom to blame.
pub fn weight(module: &Analysis, instruction: &Instruction) -> f32 {
    let op = instruction.op();
    match op {
        _ if module.is_debug(instruction) => 0.05,
        _ if is_declaration(module, instruction) => 1.0,
        Op::Label | Op::Branch | Op::Return | Op::FunctionEnd | Op::Undef => 0.03,
        Op::TypeVoid | Op::TypeFunction | Op::TypeBool => 0.03,
        Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull => 0.1,
        Op::TypeInt | Op::TypeFloat if instruction.word(0) == Some(32) => 0.1,
        Op::TypeVector | Op::TypePointer | Op::ConstantComposite => 0.2,
        Op::Function | Op::FunctionParameter | Op::ReturnValue => 0.2,
        Op::EntryPoint => 0.3,
        Op::Load | Op::Store | Op::AccessChain | Op::Variable | Op::FunctionCall => 0.5,
        Op::BranchConditional | Op::SelectionMerge => 0.5,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::IAdd | Op::ISub | Op::IMul => 0.4,
        Op::TypeStruct | Op::TypeArray | Op::TypeMatrix | Op::TypeImage | Op::TypeSampledImage => {
            0.4
        }
        _ if op.section() == Section::Annotations => 0.15,
        _ if op.section() < Section::Annotations => 0.05,
        _ => 1.0,
    }
}
