//! Which resources and specialisation constants a value is computed from.

use rustc_hash::FxHashSet;
use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt};

/// The specialisation constants, and the pointers into resources, that may flow into `values`. It
/// looks through the invocation's own variables and through calls, and ignores control flow.
pub fn sources(module: &Analysis, values: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let (mut pending, mut seen, mut found) =
        (Vec::from_iter(values), FxHashSet::default(), Vec::new());
    while let Some(id) = pending.pop() {
        let Some(at) = module.def_at(id).filter(|_| seen.insert(id)) else {
            continue;
        };
        let it = &module[at];
        let base = module
            .def(module.base_pointer(id))
            .filter(|base| base.op() == Op::Variable);
        match (it.op(), base.and_then(Instruction::storage_class)) {
            (_, Some(StorageClass::Function | StorageClass::Private)) => {
                pending.extend(it.id(0));
                for user in module.users(id) {
                    match user.op() {
                        Op::Store => pending.extend(user.id(1)),
                        op if op.is_access_chain() => pending.extend(user.result),
                        _ => {}
                    }
                }
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) | (_, Some(_)) => {
                found.push(id)
            }
            (Op::FunctionParameter, _) => {
                let Some(function) = module.function_at(at) else {
                    continue;
                };
                let index = function.parameters.iter().position(|&other| other == at);
                let calls = module
                    .users(function.id)
                    .filter(|it| it.op() == Op::FunctionCall);
                pending.extend(calls.filter_map(|call| call.id(index? + 1)));
            }
            (Op::FunctionCall, _) => {
                let code = module
                    .callee(at)
                    .into_iter()
                    .flat_map(|it| it.range.clone());
                let returns = code.filter(|&at| module[at].op() == Op::ReturnValue);
                pending.extend(returns.filter_map(|at| module[at].id(0)));
            }
            (op, _) if op.is_access_chain() => pending.extend(it.id(0)),
            _ => pending.extend(it.ids().map(|(_, id)| id)),
        }
    }
    found.sort_unstable();
    found
}
