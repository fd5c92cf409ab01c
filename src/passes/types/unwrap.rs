//! Replaces an array, matrix, vector or single-member struct by the type of its parts.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Opportunity, Shape};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    reshaping::offer(module, |ty| match ty.op() {
        Op::TypeStruct if ty.operands.len() == 1 => Some(Shape::Unwrapped),
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector => {
            Some(Shape::Unwrapped)
        }
        _ => None,
    })
}
