//! Replaces an array, matrix, vector or single-member struct by the type of its parts.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Shape};
use crate::ir::Instruction;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = reshaping::offer(module, |ty| match ty.op() {
        Op::TypeStruct if ty.operands.len() == 1 => Some([Shape::Unwrapped]),
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector => {
            Some([Shape::Unwrapped])
        }
        _ => None,
    });
    let arrays = module.with_op(Op::TypeArray);
    found.extend(arrays.filter_map(|(_, array)| at_the_same_size(module, array)));
    found
}

/// Unwraps an array's element and makes the array that much longer, for a bug that needs its size.
fn at_the_same_size(module: &Analysis, array: &Instruction) -> Option<Opportunity> {
    let (id, element) = (array.result?, array.id(0)?);
    let parts = module.part_count(element).filter(|&parts| parts > 1)?;
    let length = module.part_count(id).filter(|&length| length > 1)?;
    let reshapes = [
        (element, Shape::Unwrapped),
        (id, Shape::Shortened(length.checked_mul(parts)?)),
    ];
    let reshapes = reshapes.map(|(ty, shape)| Change::Reshape { ty, shape });
    (module.op_of(element) != Some(Op::TypeStruct)).then(|| reshapes.into_iter().collect())
}
