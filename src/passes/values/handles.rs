//! Replaces an image, a sampler or an acceleration structure by `OpUndef`, which needs no variable.
//!
//! No repair picks such a stand-in, since many tools trace a handle back to its variable.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_handle = |ty| {
        matches!(
            module.op_of(ty),
            Some(
                Op::TypeImage
                    | Op::TypeSampler
                    | Op::TypeSampledImage
                    | Op::TypeAccelerationStructureKHR
            )
        )
    };
    module
        .code()
        .filter(|(_, def)| {
            !matches!(def.op(), Op::Undef | Op::Phi) && def.ty.is_some_and(is_handle)
        })
        .filter(|(_, def)| def.result.is_some_and(|id| module.is_used(id)))
        .map(|(_, def)| Change::rewrite(def, Op::Undef, []).into())
        .collect()
}
