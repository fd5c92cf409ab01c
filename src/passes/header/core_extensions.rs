//! Removes an extension by raising the version to the first that includes it.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::first_version_with;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let extensions = module.with_op(Op::Extension);
    extensions
        .filter_map(|(_, extension)| {
            let version = first_version_with(&extension.text()?)?;
            let changes = [Change::Remove(extension.key), Change::SetVersion(version)];
            (version > module.version).then(|| changes.into_iter().collect())
        })
        .collect()
}
