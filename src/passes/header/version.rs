//! Lowers the SPIR-V version, as far as possible.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Version;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let lower = (0..6)
        .map(Version::minor)
        .filter(|&version| version < module.version);
    lower
        .map(|version| Change::SetVersion(version).into())
        .collect()
}
