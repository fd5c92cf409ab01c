//! Composite constants, and constants that types take.

use spirv::{Op, Scope};

use super::{Rule, any, globals};
use crate::analysis::Analysis;
use crate::ir::OpExt;

pub const RULES: &[Rule] = &[
    Rule::Universal(specialised_part_of_plain_constant),
    Rule::Universal(replica_of_wrong_type),
    Rule::Universal(cooperative_matrix_of_wrong_scope),
];

fn specialised_part_of_plain_constant(module: &Analysis) -> bool {
    let composites = globals(module, Op::ConstantComposite)
        .chain(globals(module, Op::ConstantCompositeReplicateEXT));
    any(composites.flat_map(|whole| whole.ids()), |(_, part)| {
        Some(module.op_of(part)?.is_spec_constant())
    })
}

fn replica_of_wrong_type(module: &Analysis) -> bool {
    let ops = [
        Op::ConstantCompositeReplicateEXT,
        Op::SpecConstantCompositeReplicateEXT,
        Op::CompositeConstructReplicateEXT,
    ];
    let replicas = ops.into_iter().flat_map(|op| module.with_op(op));
    any(replicas, |(_, replica)| {
        let (whole, part) = (module.def(replica.ty?)?, module.type_of(replica.id(0)?));
        Some(match whole.op() {
            Op::TypeStruct => whole.ids().any(|(_, member)| Some(member) != part),
            _ => whole.id(0) != part,
        })
    })
}

fn cooperative_matrix_of_wrong_scope(module: &Analysis) -> bool {
    any(globals(module, Op::TypeCooperativeMatrixKHR), |matrix| {
        let scope = Scope::from_u32(module.small_integer(matrix.id(1)?)?);
        Some(!matches!(scope, Some(Scope::Workgroup | Scope::Subgroup)))
    })
}
