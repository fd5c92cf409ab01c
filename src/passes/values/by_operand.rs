//! Replaces an instruction by one of its operands of the same type.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, each) in module
        .code()
        .filter(|(_, each)| each.op() != Op::Phi && !each.op().is_variable())
    {
        let Some(result) = each
            .result
            .filter(|&result| module.is_used(result) && !module.is_debug(each))
        else {
            continue;
        };
        let is_alike = |&(_, id): &(usize, _)| {
            module.type_of(id) == each.ty && module.op_of(id) != Some(Op::Function)
        };
        found.extend(
            each.ids()
                .filter(is_alike)
                .take(3)
                .map(|(_, id)| Change::replace(result, id).into()),
        );
    }
    found
}
