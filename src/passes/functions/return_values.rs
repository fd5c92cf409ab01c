//! Makes a function return nothing.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    (module.functions().iter())
        .filter(|function| {
            module.type_of(function.id).and_then(|ty| module.op_of(ty)) != Some(Op::TypeVoid)
        })
        .filter(|function| module.only_calls(function.id).is_some())
        .map(|function| Change::DropResult(function.id).into())
        .collect()
}
