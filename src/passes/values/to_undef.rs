//! Replaces an operand by `OpUndef`. A decorated instruction becomes one in place, and so keeps
//! its decorations.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};
use crate::ir::Instruction;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let undefinable = |def: &Instruction| {
        def.ty
            .filter(|&ty| def.op() != Op::Undef && module.can_be_undef(ty))
    };
    let operands = module.free_operands().filter_map(|(user, index, def)| {
        Some(Change::SetOperand {
            user: user.key,
            index,
            value: Value::Undef(undefinable(def)?),
        })
    });
    let is_decorated = |id| module.is_decorated(id);
    let in_place = module.code().filter(|(_, each)| {
        !matches!(each.op(), Op::Phi | Op::Variable)
            && each.result.is_some_and(is_decorated)
            && undefinable(each).is_some()
    });
    operands
        .chain(in_place.map(|(_, each)| Change::rewrite(each, Op::Undef, [])))
        .map(Opportunity::from)
        .collect()
}
