//! Makes a scalar type 32 bits wide, and drops the capability for its old width.

use spirv::{Capability, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, Operand};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let globals = module.globals();
    globals
        .filter_map(|(_, ty)| to_32_bits(module, ty))
        .collect()
}

fn to_32_bits(module: &Analysis, ty: &Instruction) -> Option<Opportunity> {
    let needed = match (ty.op(), ty.word(0)?) {
        (Op::TypeInt, 8) => Capability::Int8,
        (Op::TypeInt, 16) => Capability::Int16,
        (Op::TypeInt, 64) => Capability::Int64,
        (Op::TypeFloat, 16) => Capability::Float16,
        (Op::TypeFloat, 64) => Capability::Float64,
        _ => return None,
    };
    let (_, capability) = module
        .with_op(Op::Capability)
        .find(|(_, declared)| declared.word(0) == Some(needed as u32))?;

    let mut operands = ty.operands.clone();
    operands[0] = Operand::Literal(32);
    let constants = module
        .users(ty.result?)
        .filter(|user| matches!(user.op(), Op::Constant | Op::SpecConstant))
        .filter(|constant| constant.operands.len() > 1)
        .map(|constant| Change::drop_operands(constant, 1..constant.operands.len()));
    let own = [
        Change::rewrite(ty, ty.op(), operands),
        Change::Remove(capability.key),
    ];
    Some(constants.chain(own).collect())
}
