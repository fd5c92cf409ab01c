//! Lowers the SPIR-V version, as far as the module's extensions allow.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{self, Version};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let required = (module.with_op(Op::Extension))
        .filter_map(|(_, extension)| Some(ir::version_required_by(&extension.text()?)))
        .max();
    let lower = (0..6)
        .map(Version::minor)
        .filter(|&version| Some(version) >= required && version < module.version);
    lower
        .map(|version| Change::SetVersion(version).into())
        .collect()
}
