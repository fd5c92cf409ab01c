//! Replaces a type by a simpler one that the module has already, or by an empty struct.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Id, Instruction, OpExt};

/// How many of the simplest types are tried in place of each other.
const CHOICES: usize = 3;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_data = |ty: &&Instruction| {
        ty.op().declares_type() && !matches!(ty.op(), Op::TypeVoid | Op::TypeFunction)
    };
    let types: Vec<&Instruction> = module
        .globals()
        .map(|(_, global)| global)
        .filter(is_data)
        .collect();
    let leaves = types
        .iter()
        .filter(|ty| {
            ty.ids().next().is_none() && ty.result.is_some_and(|id| module.can_be_undef(id))
        })
        .take(CHOICES);
    let leaves: Vec<&Instruction> = leaves.copied().collect();

    let mut found = Vec::new();
    for old in types.iter().rev() {
        let Some(id) = old.result else { continue };
        let fits = |new: &&&Instruction| {
            new.key != old.key && (new.op() == old.op() || is_only_carried(module, id))
        };
        found.extend(
            leaves
                .iter()
                .filter(fits)
                .filter_map(|new| Some(Change::replace(id, new.result?).into())),
        );
        let is_composite = matches!(old.op(), Op::TypeVector | Op::TypeMatrix | Op::TypeArray);
        if is_composite && is_only_carried(module, id) {
            found.push(Change::rewrite(old, Op::TypeStruct, []).into());
        }
    }
    found
}

/// Whether values of a type are only moved about, so that a type of another kind can do as well.
fn is_only_carried(module: &Analysis, ty: Id) -> bool {
    module.users(ty).all(|user| {
        let op = user.op();
        op.declares_type()
            || matches!(
                op,
                Op::Undef | Op::ConstantNull | Op::Constant | Op::Load | Op::Phi | Op::CopyObject
            )
            || matches!(
                op,
                Op::Function
                    | Op::FunctionParameter
                    | Op::FunctionCall
                    | Op::CompositeExtract
                    | Op::Select
            )
    })
}
