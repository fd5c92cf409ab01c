//! Removes struct members, used or not. What reads or points to one goes too.

use spirv::Op;

use super::reshaping;
use crate::analysis::Analysis;
use crate::edit::{Opportunity, Shape};
use crate::passes::runs;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    reshaping::offer(module, |ty| {
        let members = if ty.op() == Op::TypeStruct {
            ty.operands.len()
        } else {
            0
        };
        let shapes: Vec<_> = (0..members as u32).rev().map(Shape::Without).collect();
        runs::of(&shapes).map(<[_]>::to_vec).collect::<Vec<_>>()
    })
}
