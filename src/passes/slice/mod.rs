//! The slice: keeps a chosen set of instructions and what they cannot do without, and nothing else.
//!
//! An item is the position of an instruction that can be chosen. The header is always kept, and
//! decorations follow their targets.

mod closure;
mod cut;
mod items;
mod ranking;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use closure::Closure;
pub use ranking::Ranking;

use crate::analysis::Analysis;
use crate::edit::{Opportunity, Policy};
use crate::ir::OpExt;

pub struct Slicer<'a> {
    pub module: &'a Arc<Analysis>,
    /// Each after what it depends on.
    items: Vec<usize>,
    /// From the position of a function to that of the call by which it is first reached.
    callers: FxHashMap<usize, usize>,
    branches: FxHashMap<usize, Vec<usize>>,
    /// What every slice keeps.
    roots: Vec<usize>,
    policy: &'a Policy,
}

impl<'a> Slicer<'a> {
    pub fn new(module: &'a Arc<Analysis>, policy: &'a Policy) -> Self {
        let (mut items, callers) = items::in_dependency_order(module);
        let is_root =
            |&at: &usize| policy.pinned.contains(&module[at].key) || items::is_fixed(module, at);
        items.retain(|at| !is_root(at));
        let roots = (0..module.len())
            .filter(|at| is_root(at) && !module[*at].op().describes_target())
            .collect();
        Self {
            module,
            items,
            callers,
            branches: closure::branches(module),
            roots,
            policy,
        }
    }

    /// About how many instructions the slice of `items` has, beyond what every slice keeps.
    pub fn size(&self, items: impl Iterator<Item = usize>) -> usize {
        self.close(items, Closure::Hard)
            .iter()
            .filter(|&&kept| kept)
            .count()
            - self.roots.len()
    }

    /// The edit that leaves only the slice of `items`.
    pub fn cut(&self, items: impl Iterator<Item = usize>, closure: Closure) -> Opportunity {
        let mut kept = self.close(items, closure);
        for (at, name) in self
            .module
            .globals()
            .filter(|(_, global)| global.op().is_name())
        {
            kept[at] |= self.policy.pinned.contains(&name.key);
        }
        cut::all_but(self.module, &kept)
    }
}
