//! Replaces each constant by the first one with the same opcode, type and operands.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Id;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut first_with = FxHashMap::default();
    let mut originals = FxHashMap::<Id, Id>::default();
    let mut found = Vec::new();
    for (_, constant) in module.globals() {
        let can_merge = |&id: &Id| {
            is_its_content(constant.op()) && !constant.is_opaque() && !module.is_decorated(id)
        };
        let Some(id) = constant.result.filter(can_merge) else {
            continue;
        };
        // Composites of equal parts are equal, whether or not those parts get merged.
        let mut content = constant.clone();
        content.map_references(|part| originals.get(&part).copied().unwrap_or(part));
        let content = (content.opcode, content.ty, content.operands);
        let original = *first_with.entry(content).or_insert(id);
        if original != id {
            originals.insert(id, original);
            // A word that only may be an id cannot be pointed elsewhere.
            let mut uses = module.uses(id).iter();
            if uses.all(|usage| {
                usage
                    .operand()
                    .is_some_and(|index| module[usage.at()].id(index).is_some())
            }) {
                found.push(Change::replace(id, original).into());
            }
        }
    }
    found
}

/// Scalar specialisation constants and pipe storage have an identity beyond their operands.
fn is_its_content(op: Op) -> bool {
    matches!(
        op,
        Op::ConstantTrue
            | Op::ConstantFalse
            | Op::Constant
            | Op::ConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::ConstantSampler
            | Op::ConstantNull
            | Op::SpecConstantComposite
            | Op::SpecConstantCompositeReplicateEXT
            | Op::SpecConstantOp
    )
}

#[cfg(test)]
mod tests;
