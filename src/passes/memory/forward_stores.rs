//! Replaces a load by the value that was last stored through the same pointer.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut stored = FxHashMap::default();
    let mut forward = |(at, access): (usize, &crate::ir::Instruction)| match access.op() {
        Op::Store => stored.insert(access.id(0)?, access.id(1)?).and(None),
        Op::Load => {
            let value = *stored.get(&access.id(0)?)?;
            let fits = module.type_of(value) == access.ty && module.is_available(value, at);
            fits.then_some(Change::replace(access.result?, value).into())
        }
        _ => None,
    };
    module.code().filter_map(&mut forward).collect()
}
