//! Shortens an array, vector or matrix.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Shape, Value};
use crate::ir::Instruction;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    // Operations such as comparisons tie vector types of equal length together.
    let long = module
        .globals()
        .filter_map(|(_, ty)| ty.result.filter(|&ty| module.lanes(ty) > Some(2)));
    let all_vectors: Opportunity = long
        .map(|ty| Change::Reshape {
            ty,
            shape: Shape::Shortened(2),
        })
        .collect();

    let each = reshaping::offer(module, |ty| {
        let length = ty.result.and_then(|id| module.part_count(id)).unwrap_or(0);
        let least = match ty.op() {
            Op::TypeArray => 1,
            Op::TypeVector | Op::TypeMatrix => 2,
            _ => length,
        };
        shorter(least, length).map(|length| [Shape::Shortened(length)])
    });
    let constants = module.with_op(Op::Constant);
    let shared = constants.filter_map(|(_, constant)| with_their_length(module, constant));
    (all_vectors.0.len() > 1)
        .then_some(all_vectors)
        .into_iter()
        .chain(each)
        .chain(shared.flatten())
        .collect()
}

/// The lengths to try, rising: `least`, and then `length - 1` one binary digit after the other. They
/// lie on one grid whatever the length, so that successive lists make up a single bisection.
fn shorter(least: u32, length: u32) -> impl Iterator<Item = u32> {
    let most = length.saturating_sub(1);
    let digits = (0..u32::BITS).rev().filter(move |bit| most >> bit & 1 == 1);
    let above = digits.map(move |bit| most >> bit << bit);
    let above = above.filter(move |&shorter| shorter > least);
    (least < length).then_some(least).into_iter().chain(above)
}

/// A new length for one array costs an instruction if the old one has other uses, such as a loop's
/// bound or a second array. So the constant is lowered for all of them.
fn with_their_length(module: &Analysis, constant: &Instruction) -> Option<Vec<Opportunity>> {
    let (old, ty) = (constant.result?, constant.ty?);
    let arrays: Vec<_> = (module.users(old))
        .filter_map(|user| user.result.filter(|_| user.op() == Op::TypeArray))
        .collect();
    if arrays.is_empty() || module.users(old).nth(1).is_none() {
        return None;
    }
    let lower = |length: u32| {
        let (shape, bits) = (Shape::Shortened(length), length.into());
        let new = Value::Scalar { ty, bits };
        let reshapes = arrays.iter().map(|&ty| Change::Reshape { ty, shape });
        reshapes.chain([Change::Replace { old, new }]).collect()
    };
    Some(shorter(1, module.small_integer(old)?).map(lower).collect())
}
