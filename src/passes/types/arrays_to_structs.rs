//! Turns an array into a struct of one element, which needs no length and no integer type.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Opportunity, Shape};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    reshaping::offer(module, |ty| {
        (ty.op() == Op::TypeArray).then_some([Shape::Struct])
    })
}
