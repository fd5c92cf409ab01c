//! Entry points and the call graph.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::{Analysis, Function};
use crate::ir::{Id, Instruction};

impl Analysis {
    pub fn entry_points(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.globals()
            .filter(|(_, global)| global.op() == Op::EntryPoint)
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.users(function)
            .next()
            .is_some_and(|user| user.op() == Op::EntryPoint)
    }

    /// The positions of the calls to a function, if nothing else needs it.
    pub fn only_calls(&self, function: Id) -> Option<Vec<usize>> {
        let as_call = |usage: super::Use| {
            let is_call = self[usage.at()].op() == Op::FunctionCall && usage.operand() == Some(0);
            is_call.then_some(usage.at())
        };
        self.strong_uses(function).map(as_call).collect()
    }

    /// The function that the instruction at `at` calls.
    pub fn callee(&self, at: usize) -> Option<&Function> {
        self.function(
            self[at]
                .id(0)
                .filter(|_| self[at].op() == Op::FunctionCall)?,
        )
    }

    /// A function and all that it calls, directly or not.
    pub fn call_tree(&self, root: Id) -> Vec<&Function> {
        self.call_trees([root])
    }

    pub fn call_trees(&self, roots: impl IntoIterator<Item = Id>) -> Vec<&Function> {
        let mut seen = FxHashSet::default();
        let roots = roots.into_iter().filter(|&root| seen.insert(root));
        let mut tree: Vec<&Function> = roots.filter_map(|root| self.function(root)).collect();
        let mut next = 0;
        while let Some(&caller) = tree.get(next) {
            let callees = caller.range.clone().filter_map(|at| self.callee(at));
            tree.extend(callees.filter(|callee| seen.insert(callee.id)));
            next += 1;
        }
        tree
    }
}
