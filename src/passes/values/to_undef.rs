//! Replaces an operand by `OpUndef`.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .free_operands()
        .filter_map(|(user, index, def)| {
            let ty = def
                .ty
                .filter(|&ty| def.op() != Op::Undef && module.can_be_undef(ty))?;
            Some(
                Change::SetOperand {
                    user: user.key,
                    index,
                    value: Value::Undef(ty),
                }
                .into(),
            )
        })
        .collect()
}
