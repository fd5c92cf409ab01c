//! The versions and the other extensions that a module's extensions require.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::globals;
use crate::analysis::Analysis;
use crate::ir::{self, Version};

/// Something that the extension of this name requires and a module lacks.
#[derive(PartialEq, Eq, Hash)]
pub enum Lack {
    Version(String, Version),
    Extension(String, &'static [&'static str]),
}

/// Each missing version is a lack of its own, so a module that is too old cannot get older still.
pub fn lacks(module: &Analysis) -> FxHashSet<Lack> {
    let declared: FxHashSet<String> = globals(module, Op::Extension)
        .filter_map(|extension| extension.text())
        .collect();
    let has = |other: &&str| {
        declared.contains(*other)
            || ir::first_version_with(other).is_some_and(|first| first <= module.version)
    };
    let mut lacks = FxHashSet::default();
    for name in &declared {
        let versions = (1..=6).map(Version::minor).filter(|&version| {
            module.version < version && version <= ir::version_required_by(name)
        });
        lacks.extend(versions.map(|version| Lack::Version(name.clone(), version)));
        let others = ir::extensions_required_by(name).iter();
        let missing = others.filter(|choices| !choices.iter().any(has));
        lacks.extend(missing.map(|choices| Lack::Extension(name.clone(), choices)));
    }
    lacks
}
