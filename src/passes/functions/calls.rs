//! Removes a call. A callee that loses its last call is swept.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .with_op(Op::FunctionCall)
        .map(|(_, call)| Change::Remove(call.key).into())
        .collect()
}
