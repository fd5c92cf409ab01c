//! Bypasses inserts into dead lanes, and cuts off inputs whose lanes are all dead.

use rustc_hash::FxHashSet;
use spirv::Op;

use crate::analysis::{Analysis, LiveLanes};
use crate::edit::{Change, Opportunity, Value};
use crate::ir::{Id, Instruction};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let lanes = LiveLanes::new(module);
    let at_hand: FxHashSet<Value> = (module.globals())
        .filter_map(|(_, global)| as_stand_in(module, global))
        .collect();
    let is_vector = |def: &Instruction| def.ty.and_then(|ty| module.lanes(ty)).is_some();
    let mut found = Vec::new();
    for (at, instruction) in module.iter().rev() {
        let Some(old) = instruction.result else {
            continue;
        };
        if let Some(vector) = lanes.bypass(at) {
            found.push(Change::replace(old, vector));
        } else if lanes.is_dead(at) {
            // Unused results and scalar code that never meets a vector are left to other passes.
            let is_input = module
                .users(old)
                .any(|user| is_vector(instruction) || is_vector(user));
            if is_input && module.is_pure(instruction) && !module.is_exported(old) {
                found.extend(stand_ins(module, old).map(|new| Change::Replace { old, new }));
            }
        } else {
            for index in lanes.dead_operands(at) {
                let values = instruction
                    .id(index)
                    .into_iter()
                    .flat_map(|id| stand_ins(module, id));
                // The input may live on for other users, and then a new stand-in would only add.
                let (user, values) = (instruction.key, values.filter(|new| at_hand.contains(new)));
                found.extend(values.map(|value| Change::SetOperand { user, index, value }));
            }
        }
    }
    found.into_iter().map(Opportunity::from).collect()
}

fn as_stand_in(module: &Analysis, def: &Instruction) -> Option<Value> {
    match def.op() {
        Op::Undef => def.ty.map(Value::Undef),
        Op::ConstantNull => def.ty.map(Value::Zero),
        _ => def
            .ty
            .filter(|_| def.result.and_then(|id| module.scalar_bits(id)) == Some(0))
            .map(Value::Zero),
    }
}

/// What is simpler than a value: undef, and zero for where undef is forbidden.
fn stand_ins(module: &Analysis, value: Id) -> impl Iterator<Item = Value> {
    let def = module.def(value).filter(|def| def.op() != Op::Undef);
    let ty = def.and_then(|def| def.ty);
    let is_plain =
        def.is_some_and(|def| def.op() == Op::ConstantNull) || module.scalar_bits(value).is_some();
    let undef = ty.filter(|&ty| module.can_be_undef(ty)).map(Value::Undef);
    let zero = ty.filter(|&ty| !is_plain && module.can_be_null(ty));
    undef.into_iter().chain(zero.map(Value::Zero))
}

#[cfg(test)]
mod tests;
