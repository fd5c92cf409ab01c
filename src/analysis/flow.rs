//! One function's control flow: edges, dominance and structured constructs.

use smallvec::SmallVec;
use spirv::{Capability, Op};

use super::dominance::{Dominators, Edges, reversed};
use super::{Analysis, Function};
use crate::ir::Id;

/// Blocks are named by their index in [`Function::blocks`].
pub struct Flow {
    /// Without repeats.
    pub successors: Edges,
    pub predecessors: Edges,
    /// For a header, its merge block.
    pub merge_of: Vec<Option<usize>>,
    /// For a loop header, its continue target.
    pub continue_of: Vec<Option<usize>>,
    /// For a merge block, its header.
    pub header_of_merge: Vec<Option<usize>>,
    /// For a continue target, its loop header.
    pub header_of_continue: Vec<Option<usize>>,
    /// The header of the innermost construct round a block. A header is outside its own.
    pub enclosing: Vec<Option<usize>>,
    /// Whether branches need not follow the constructs, as in kernels.
    pub unstructured: bool,
    in_continue: Vec<bool>,
    dominators: Dominators,
    /// With edges from each header to its merge block and continue target.
    structural: Dominators,
}

impl Flow {
    pub(super) fn new(module: &Analysis, function: &Function) -> Self {
        let count = function.blocks.len();
        let block = |label: Id| {
            let at = module
                .def_at(label)
                .filter(|&at| module[at].op() == Op::Label)?;
            function.block_at(at)
        };
        let merge_operand = |index| -> Vec<_> {
            let blocks = function.blocks.iter();
            blocks
                .map(|header| block(module[header.merge?].id(index)?))
                .collect()
        };
        let (merge_of, continue_of) = (merge_operand(0), merge_operand(1));
        let inverse = |targets: &[Option<usize>]| {
            let mut headers = vec![None; count];
            for (header, target) in targets.iter().enumerate() {
                target
                    .iter()
                    .for_each(|&target| headers[target] = Some(header));
            }
            headers
        };

        let mut last_source = vec![usize::MAX; count];
        let mut successors = Edges::with_capacity(count);
        for (from, source) in function.blocks.iter().enumerate() {
            let targets = module[source.terminator()].targets().filter_map(block);
            let is_new = |&to: &usize| std::mem::replace(&mut last_source[to], from) != from;
            successors.push(targets.filter(is_new).collect());
        }
        let structural_edges = |from: usize| -> SmallVec<_> {
            let exits = merge_of[from].into_iter().chain(continue_of[from]);
            exits
                .chain(successors[from].iter().rev().copied())
                .collect()
        };
        let structural = Dominators::new(&(0..count).map(structural_edges).collect());

        let mut enclosing = vec![None; count];
        for &node in &structural.order {
            enclosing[node] = structural.immediate(node).and_then(|parent| {
                let inside = merge_of[parent].is_some_and(|merge| merge != node);
                if inside {
                    Some(parent)
                } else {
                    enclosing[parent]
                }
            });
        }
        let mut in_continue = vec![false; count];
        for &node in &structural.order {
            // The merge block of a loop that is its own continue target is outside that construct.
            let parent = structural.immediate(node).and_then(|parent| {
                let leaves = continue_of[parent] == Some(parent) && merge_of[parent] == Some(node);
                if leaves {
                    structural.immediate(parent)
                } else {
                    Some(parent)
                }
            });
            in_continue[node] |= parent.is_some_and(|parent| in_continue[parent]);
            continue_of[node]
                .into_iter()
                .for_each(|target| in_continue[target] = true);
        }
        let unstructured = module.declares(Capability::Kernel)
            || structural.order.iter().any(|&node| {
                let is_back_edge = |&to: &usize| structural.dominates(to, node);
                merge_of[node].is_none()
                    && enclosing[node].is_none()
                    && (successors[node].len() > 1 || successors[node].iter().any(is_back_edge))
            });
        Self {
            predecessors: reversed(&successors),
            dominators: Dominators::new(&successors),
            header_of_merge: inverse(&merge_of),
            header_of_continue: inverse(&continue_of),
            successors,
            merge_of,
            continue_of,
            enclosing,
            unstructured,
            in_continue,
            structural,
        }
    }

    /// Whether some path of branches leads to the block.
    pub fn is_reachable(&self, block: usize) -> bool {
        self.dominators.is_reachable(block)
    }

    /// Whether branches lead to the block, or to a header that names it.
    pub fn is_structurally_reachable(&self, block: usize) -> bool {
        self.structural.is_reachable(block)
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.dominators.dominates(above, below)
    }

    pub fn immediate_dominator(&self, block: usize) -> Option<usize> {
        self.dominators.immediate(block)
    }

    /// The structurally reachable blocks, each construct in one run that starts with its header
    /// and is followed by its merge block. Every block comes after its dominators.
    pub fn structured_order(&self) -> &[usize] {
        &self.structural.order
    }

    /// Whether a block is in a header's construct: the header and a loop's continue part count.
    pub fn construct_holds(&self, header: usize, block: usize) -> bool {
        self.merge_of[header].is_some_and(|merge| {
            self.structural.dominates(header, block) && !self.structural.dominates(merge, block)
        })
    }

    /// Whether a block is in the continue construct of any loop.
    pub fn is_in_continue(&self, block: usize) -> bool {
        self.in_continue[block]
    }

    pub fn is_loop_header(&self, block: usize) -> bool {
        self.continue_of[block].is_some()
    }

    /// For a loop header, the block that branches back to it.
    pub fn back_edge_block(&self, header: usize) -> Option<usize> {
        let target = self.continue_of[header]?;
        let mut sources = self.predecessors[header].iter().copied();
        sources.find(|&from| self.structural.dominates(target, from))
    }

    /// Whether a merge instruction names the block.
    pub fn is_merge_or_continue(&self, block: usize) -> bool {
        self.header_of_merge[block].is_some() || self.header_of_continue[block].is_some()
    }
}
