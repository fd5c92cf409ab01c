//! Removes capabilities and extensions.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{OpExt, Section};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let declared = module
        .instructions
        .iter()
        .take_while(|each| each.op().section() <= Section::Extensions);
    declared
        .map(|each| Change::Remove(each.key).into())
        .collect()
}
