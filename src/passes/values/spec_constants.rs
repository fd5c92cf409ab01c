//! Turns a specialisation constant into a plain one: its default, an operand, 0 or 1.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, def) in module.globals() {
        let (Some(ty), Some(old)) = (def.ty, def.result) else {
            continue;
        };
        let plain = match def.op() {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            Op::SpecConstantComposite | Op::SpecConstantOp => {
                let operands = def
                    .ids()
                    .map(|(_, id)| id)
                    .filter(|&id| module.type_of(id) == Some(ty));
                let one = module
                    .bits_of_one(ty)
                    .map(|bits| Value::Scalar { ty, bits });
                let zero = module.can_be_null(ty).then_some(Value::Zero(ty));
                let values = operands.map(Value::Existing).chain(zero).chain(one);
                found.extend(values.map(|new| Change::Replace { old, new }.into()));
                continue;
            }
            _ => continue,
        };
        let ids = module
            .decorations(old)
            .filter(|applied| applied.kind() == Some(spirv::Decoration::SpecId));
        let frozen = Change::rewrite(def, plain, def.operands.iter().copied());
        found.push(
            ids.map(|applied| Change::Remove(applied.instruction.key))
                .chain([frozen])
                .collect(),
        );
    }
    found
}
