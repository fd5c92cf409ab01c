//! The ways in which a module can shrink.

#[cfg(test)]
mod floor_tests;
#[cfg(test)]
mod optimiser_tests;
mod registry;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

mod clean_up;
mod control;
mod functions;
mod guided;
mod header;
mod malformed;
mod memory;
mod preserving;
mod runs;
pub mod slice;
pub mod suspicion;
mod types;
mod values;

pub use functions::bodies::empty_body;
pub use guided::replay;
pub use malformed::find as malformed;
pub use registry::all;

use std::sync::Arc;

use crate::analysis::Analysis;
use crate::edit::{self, Opportunity, Policy, Sweep};
use crate::interpreter::Trace;

/// Lists independent ways to shrink a module, the most promising first.
pub type Finder = fn(&Analysis) -> Vec<Opportunity>;

/// A finder that also knows what the module did when it ran.
pub type GuidedFinder = fn(&Analysis, &Trace) -> Vec<Opportunity>;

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
    /// As `Finder`, but only for a module that has to stay defined.
    Guided(GuidedFinder),
    /// As `Guided`, but its opportunities exclude each other.
    Choice(GuidedFinder),
    /// Searches the run for one operation that shows the bug by itself.
    Replay,
    /// Rewrites the whole module with these flags of spirv-opt.
    Optimiser(&'static [&'static str]),
    /// As `Optimiser`, with what a driver does first. It is tried early, and again as the module shrinks.
    CleanUp(&'static [&'static str]),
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
            _ => Vec::new(),
        }
    }

    pub fn optimiser_flags(&self) -> Option<&'static [&'static str]> {
        match self.step {
            Step::Optimiser(flags) | Step::CleanUp(flags) => Some(flags),
            _ => None,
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

/// Applies an edit that changes what is output, and removes the code that no longer matters.
pub fn apply_and_prune(
    module: &Arc<Analysis>,
    found: &Opportunity,
    policy: &Policy,
) -> Arc<Analysis> {
    let edited = edit::apply(module, [found], policy, Sweep::Yes);
    edit::apply(
        &edited,
        &preserving::dead_code::find(&edited),
        policy,
        Sweep::Yes,
    )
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
        let optimiser = all().filter(|pass| pass.optimiser_flags().is_some());
        self.excluded.extend(optimiser.map(|pass| pass.name));
    }

    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> + '_ {
        all().filter(|pass| !self.excluded.contains(&pass.name))
    }
}
