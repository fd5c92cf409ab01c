//! Operations across the invocations of a group.

use spirv::{Op, Scope};

use super::{Rule, any};
use crate::analysis::Analysis;

pub const RULES: &[Rule] = &[
    Rule::Universal(non_uniform_beyond_subgroup),
    Rule::Universal(mistyped_reduction),
];

fn non_uniform_beyond_subgroup(module: &Analysis) -> bool {
    let ops = Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap;
    any(
        module.code().filter(|(_, it)| ops.contains(&it.op())),
        |(_, operation)| Some(module.small_integer(operation.id(0)?)? != Scope::Subgroup as u32),
    )
}

fn mistyped_reduction(module: &Analysis) -> bool {
    use Op::*;
    any(module.code(), |(_, reduction)| {
        let wanted = match reduction.op() {
            GroupIAdd | GroupUMin | GroupSMin | GroupUMax | GroupSMax => TypeInt,
            GroupFAdd | GroupFMin | GroupFMax => TypeFloat,
            _ => return None,
        };
        let ty = reduction.ty?;
        let scalar = module.lanes(ty).and(module.part_type(ty, None));
        Some(
            module.op_of(scalar.unwrap_or(ty))? != wanted
                || module.type_of(reduction.id(2)?)? != ty,
        )
    })
}
