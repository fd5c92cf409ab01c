//! Removes names, source text, lines and debug info.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let debug = module
        .iter()
        .filter(|(_, each)| module.is_debug(each) && each.op() != Op::SourceContinued);
    debug
        .map(|(at, first)| {
            let rest = module.instructions[at + 1..]
                .iter()
                .take_while(|next| next.op() == Op::SourceContinued);
            [first]
                .into_iter()
                .chain(rest)
                .map(|part| Change::Remove(part.key))
                .collect()
        })
        .collect()
}
