//! Which function a user means.

use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("the module has no function with the name or id {0:?}")]
    Missing(String),
    #[error("{name:?} names several functions; give one of their ids: {}", ids.join(", "))]
    Ambiguous { name: String, ids: Vec<String> },
}

/// The function that a user means by an id, a name or an entry point's name. 0 means none.
pub fn find_function(module: &Analysis, wanted: &str) -> Result<Option<Id>, TargetError> {
    let bare = wanted.strip_prefix('%').unwrap_or(wanted);
    match bare.parse().map(Id) {
        Ok(Id(0)) => return Ok(None),
        Ok(id) if module.function(id).is_some() => return Ok(Some(id)),
        _ => {}
    }
    let named = |fits: &dyn Fn(&str) -> bool| -> Vec<Id> {
        let is_meant = |&id: &Id| {
            let entries = module.users(id).filter(|user| user.op() == Op::EntryPoint);
            let mut names = entries.filter_map(Instruction::text).chain(module.name(id));
            names.any(|name| fits(&name))
        };
        let ids = module.functions().iter().map(|function| function.id);
        ids.filter(is_meant).collect()
    };
    let mut meant = named(&|name| name == bare);
    if meant.is_empty() {
        // glslang appends the signature, as in `shade(vf3;`, which spirv-dis shows as `shade_vf3_`.
        meant = named(&|name| {
            name.split('(').next() == Some(bare)
                || name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") == bare
        });
    }
    match meant[..] {
        [] => Err(TargetError::Missing(wanted.to_owned())),
        [only] => Ok(Some(only)),
        _ => Err(TargetError::Ambiguous {
            name: wanted.to_owned(),
            ids: meant.iter().map(|id| id.0.to_string()).collect(),
        }),
    }
}
