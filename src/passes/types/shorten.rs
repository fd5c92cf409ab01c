//! Shortens an array, vector or matrix.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Shape};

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
        // Taking off all, a half, a quarter and so on bisects the length that a bug needs.
        let cuts = std::iter::successors(length.checked_sub(least), |cut| Some(cut / 2));
        cuts.take_while(|&cut| cut > 0)
            .map(move |cut| Shape::Shortened(length - cut))
    });
    (all_vectors.0.len() > 1)
        .then_some(all_vectors)
        .into_iter()
        .chain(each)
        .collect()
}
