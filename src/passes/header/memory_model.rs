//! Goes back to logical addressing or the GLSL memory model, and drops the capability for the old one.

use spirv::{AddressingModel, Capability, MemoryModel, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Operand;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let Some((_, model)) = module.with_op(Op::MemoryModel).next() else {
        return Vec::new();
    };
    let set = |index: usize, word: u32| {
        let mut operands = model.operands.clone();
        operands[index] = Operand::Literal(word);
        Change::rewrite(model, Op::MemoryModel, operands)
    };
    let mut found = Vec::new();
    if model.word(0) > Some(AddressingModel::Logical as u32) {
        found.push(set(0, AddressingModel::Logical as u32).into());
    }
    if model.word(1) == Some(MemoryModel::Vulkan as u32) {
        // This capability is invalid without the model.
        let declared = module
            .with_op(Op::Capability)
            .map(|(_, capability)| capability);
        let gone = declared
            .filter(|capability| capability.word(0) == Some(Capability::VulkanMemoryModel as u32));
        found.push(
            gone.map(|gone| Change::Remove(gone.key))
                .chain([set(1, MemoryModel::GLSL450 as u32)])
                .collect(),
        );
    }
    found
}
