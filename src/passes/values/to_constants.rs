//! Replaces a computed operand by zero, or else by one.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (user, index, def) in module.free_operands() {
        let is_computed = def.op() != Op::Undef && !def.op().declares_constant();
        let Some(ty) = def.ty.filter(|&ty| is_computed && module.can_be_null(ty)) else {
            continue;
        };
        let one = module
            .bits_of_one(ty)
            .map(|bits| Value::Scalar { ty, bits });
        let values = [Value::Zero(ty)].into_iter().chain(one);
        found.extend(values.map(|value| {
            Change::SetOperand {
                user: user.key,
                index,
                value,
            }
            .into()
        }));
    }
    found
}
