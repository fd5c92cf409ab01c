//! Replaces an operand by `OpUndef`. A decorated instruction becomes one in place, and so keeps
//! its decorations.

use spirv::Op;

use crate::analysis::{Analysis, Use};
use crate::edit::{Change, Opportunity, Value};
use crate::ir::{Instruction, OpExt};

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
    // The first `OpUndef` of a type pays only if it takes over from a constant altogether.
    let constants = module
        .globals()
        .filter(|(_, global)| global.op().declares_constant())
        .filter_map(|(_, constant)| {
            let (id, value) = (constant.result?, Value::Undef(undefinable(constant)?));
            let is_free = |usage: Use| {
                usage
                    .operand()
                    .is_some_and(|index| module.is_free_operand(&module[usage.at()], index))
            };
            (module.is_used(id) && module.strong_uses(id).all(is_free)).then_some(Change::Replace {
                old: id,
                new: value,
            })
        });
    let is_decorated = |id| module.is_decorated(id);
    let in_place = module.code().filter(|(_, each)| {
        !matches!(each.op(), Op::Phi | Op::Variable)
            && each.result.is_some_and(is_decorated)
            && undefinable(each).is_some()
    });
    constants
        .chain(operands)
        .chain(in_place.map(|(_, each)| Change::rewrite(each, Op::Undef, [])))
        .map(Opportunity::from)
        .collect()
}
