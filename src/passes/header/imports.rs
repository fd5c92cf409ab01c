//! Removes an extended instruction set, with every instruction from it.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .with_op(Op::ExtInstImport)
        .map(|(_, import)| Change::Remove(import.key).into())
        .collect()
}
