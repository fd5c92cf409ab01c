//! Removes a struct member, used or not. What reads or points to it goes too.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Opportunity, Shape};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    reshaping::offer(module, |ty| {
        let members = if ty.op() == Op::TypeStruct {
            ty.operands.len()
        } else {
            0
        };
        (0..members as u32).rev().map(Shape::Without)
    })
}
