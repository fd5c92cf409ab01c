//! The ways in which a module can shrink.

mod registry;
#[cfg(test)]
pub mod testing;

mod control;
mod functions;
mod header;
mod preserving;
pub mod slice;
pub mod suspicion;
mod values;

pub use registry::all;

use crate::analysis::Analysis;
use crate::edit::Opportunity;

/// Lists independent ways to shrink a module, the most promising first.
pub type Finder = fn(&Analysis) -> Vec<Opportunity>;

pub enum Step {
    /// Searches for what to keep.
    Slice,
    /// Any subset of its opportunities leaves a valid module.
    Finder(Finder),
    /// Leaves it to the validator to say which opportunities work.
    Speculative(Finder),
}

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub step: Step,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no pass named {0:?}")]
pub struct UnknownPass(pub String);

/// The passes that a reduction uses.
#[derive(Clone, Default)]
pub struct Selection {
    excluded: Vec<&'static str>,
}

impl Selection {
    /// With `only` empty, every pass that is not in `skip`.
    pub fn new(only: &[String], skip: &[String]) -> Result<Self, UnknownPass> {
        let is_known = |name: &&String| all().any(|pass| pass.name == name.as_str());
        if let Some(unknown) = only.iter().chain(skip).find(|name| !is_known(name)) {
            return Err(UnknownPass(unknown.clone()));
        }
        let lists = |names: &[String], name: &str| names.iter().any(|listed| listed == name);
        let is_excluded = |name: &&str| lists(skip, name) || !only.is_empty() && !lists(only, name);
        Ok(Self {
            excluded: all().map(|pass| pass.name).filter(is_excluded).collect(),
        })
    }

    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + '_ {
        all().filter(|pass| !self.excluded.contains(&pass.name))
    }
}
