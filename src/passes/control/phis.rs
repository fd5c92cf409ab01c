//! Replaces a phi by one of its incoming values that is available without it.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (at, phi) in module.with_op(Op::Phi) {
        let Some(result) = phi.result else { continue };
        let incoming = phi
            .ids()
            .step_by(2)
            .filter(|&(_, value)| module.is_available(value, at));
        found.extend(incoming.map(|(_, value)| Change::replace(result, value).into()));
    }
    found
}
