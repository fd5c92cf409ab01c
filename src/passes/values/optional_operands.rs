//! Removes optional operands, and clears the bits of image, memory and control masks.

use spirv::{ImageOperands, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{self, Instruction, MaskKind, OpExt, Operand};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, each) in module.iter() {
        let required = ir::required_operand_count(each.opcode);
        // Validators let an explicit-LOD sample go without its level; the specification does not.
        let needed = match each.op().name().ends_with("ExplicitLod") {
            true => (ImageOperands::LOD | ImageOperands::GRAD).bits(),
            false => 0,
        };
        let is_mask = |operand: &Operand| matches!(operand, Operand::Mask(..));
        let is_optional = matches!(
            each.op(),
            Op::BranchConditional | Op::TypeImage | Op::Source
        ) || each.operands.get(required).is_some_and(is_mask);
        if is_optional && each.operands.len() > required {
            found.push(Change::drop_operands(each, required..each.operands.len()).into());
        }
        for (index, &operand) in each.operands.iter().enumerate() {
            if let Operand::Mask(kind, bits) = operand {
                let set = (0..32)
                    .map(|shift| bits & !needed & 1 << shift)
                    .filter(|&bit| bit != 0);
                found.extend(set.filter_map(|bit| without_bit(each, index, kind, bit)));
            }
        }
    }
    found
}

fn without_bit(user: &Instruction, index: usize, kind: MaskKind, bit: u32) -> Option<Opportunity> {
    let bits = user.word(index)?;
    let start = index + 1 + ir::mask_parameter_count(kind, bits & (bit - 1))?;
    let end = start + ir::mask_parameter_count(kind, bit)?;
    let mut operands = user.operands.clone();
    operands[index] = Operand::Mask(kind, bits & !bit);
    operands.get(start..end)?;
    operands.drain(start..end);
    Some(Change::rewrite(user, user.op(), operands).into())
}
