//! Removes an execution mode.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{OpExt, Section};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let modes = module
        .globals()
        .filter(|(_, global)| global.op().section() == Section::ExecutionModes);
    modes
        .map(|(_, mode)| Change::Remove(mode.key).into())
        .collect()
}
