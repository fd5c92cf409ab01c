//! Replaces a constant, wherever it is used, by another that is there, or by null, 0 or 1.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};
use crate::ir::Id;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_plain = |op| matches!(op, Op::Constant | Op::ConstantNull | Op::ConstantComposite);
    let constants = || {
        module
            .globals()
            .filter(|(_, def)| is_plain(def.op()))
            .filter_map(|(_, def)| Some((def.ty?, def.result?)))
    };
    let mut smallest = FxHashMap::<Id, (u64, Id)>::default();
    for (ty, id) in constants() {
        if let Some(bits) = module.scalar_bits(id) {
            let entry = smallest.entry(ty).or_insert((bits, id));
            *entry = (*entry).min((bits, id));
        }
    }

    let mut found = Vec::new();
    for (ty, old) in constants().filter(|&(_, id)| module.is_used(id)) {
        let (bits, one) = (module.scalar_bits(old), module.bits_of_one(ty));
        let is_length = module.users(old).any(|user| user.op() == Op::TypeArray);
        let is_null = module.op_of(old) == Some(Op::ConstantNull);
        let existing = smallest
            .get(&ty)
            .filter(|&&(_, id)| id != old)
            .map(|&(_, id)| Value::Existing(id));
        let zero = (bits != Some(0) && !is_null).then_some(Value::Zero(ty));
        let one = one
            .filter(|&one| bits != Some(one) && bits != Some(0))
            .map(|bits| Value::Scalar { ty, bits });
        // `shorten-types` changes a length together with what depends on it.
        let values = existing
            .into_iter()
            .chain(zero)
            .chain(one)
            .filter(|_| !is_length);
        found.extend(values.map(|new| Change::Replace { old, new }.into()));
    }
    found
}
