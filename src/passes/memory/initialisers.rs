//! Removes a variable's initialiser.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let initialised = module
        .with_op(Op::Variable)
        .filter(|(_, variable)| variable.operands.len() > 1);
    initialised
        .map(|(_, variable)| Change::drop_operands(variable, 1..2).into())
        .collect()
}
