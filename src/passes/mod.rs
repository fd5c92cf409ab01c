//! The ways in which a module can shrink.

#[cfg(test)]
mod optimiser_tests;
mod registry;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

mod control;
mod functions;
mod header;
mod malformed;
mod memory;
mod preserving;
pub mod slice;
pub mod suspicion;
mod types;
mod values;

pub use registry::all;

use crate::analysis::Analysis;
use crate::edit::{Opportunity, Sweep};

/// Lists independent ways to shrink a module, the most promising first.
pub type Finder = fn(&Analysis) -> Vec<Opportunity>;

pub enum Step {
    /// Searches for what to keep.
    Slice,
    /// Any subset of its opportunities leaves a valid module.
    Finder(Finder),
    /// As `Finder`, and the module behaves as before.
    Preserving(Finder),
    /// Leaves it to the validator to say which opportunities work.
    Speculative(Finder),
    /// As `Finder`, but worth a test of its own only when nothing else is left.
    Cosmetic(Finder),
    /// Rewrites the whole module with these flags of spirv-opt.
    Optimiser(&'static [&'static str]),
}

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub step: Step,
}

impl Pass {
    pub fn find(&self, module: &Analysis) -> Vec<Opportunity> {
        match self.step {
            Step::Finder(find)
            | Step::Preserving(find)
            | Step::Speculative(find)
            | Step::Cosmetic(find) => find(module),
            Step::Slice | Step::Optimiser(_) => Vec::new(),
        }
    }

    /// Whether invalid candidates are to be expected.
    pub fn is_speculative(&self) -> bool {
        matches!(self.step, Step::Speculative(_))
    }

    /// How much of what its edits leave unused goes with them.
    pub fn sweep(&self) -> Sweep {
        if matches!(self.step, Step::Preserving(_)) {
            Sweep::Internal
        } else {
            Sweep::Yes
        }
    }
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

    pub fn exclude_optimiser(&mut self) {
        let optimiser = all().filter(|pass| matches!(pass.step, Step::Optimiser(_)));
        self.excluded.extend(optimiser.map(|pass| pass.name));
    }

    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + '_ {
        all().filter(|pass| !self.excluded.contains(&pass.name))
    }
}
