//! Replaces a struct, array or pointer type by an earlier one with the same operands.

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut first = FxHashMap::default();
    (module
        .globals()
        .filter(|(_, global)| global.op().declares_type()))
    .filter_map(|(_, ty)| {
        let id = ty.result?;
        let earlier = *first.entry((ty.opcode, &ty.operands)).or_insert(id);
        (earlier != id).then(|| Change::replace(id, earlier).into())
    })
    .collect()
}
