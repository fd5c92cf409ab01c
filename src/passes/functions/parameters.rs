//! Removes a parameter, and its argument from every call.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for function in module.functions() {
        let calls = || {
            module
                .users(function.id)
                .filter(|user| user.op() == Op::FunctionCall)
        };
        if module
            .users(function.id)
            .all(|user| matches!(user.op(), Op::FunctionCall | Op::EntryPoint))
        {
            found.extend(
                function
                    .parameters
                    .iter()
                    .zip(1..)
                    .map(|(&parameter, index)| {
                        let arguments =
                            calls().map(|call| Change::drop_operands(call, index..index + 1));
                        arguments
                            .chain([Change::Remove(module[parameter].key)])
                            .collect()
                    }),
            );
        }
    }
    found
}
