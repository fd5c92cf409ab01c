//! When two blocks can become one.

use spirv::Op;

use super::{Analysis, Function};

impl Analysis {
    /// The block that `block` can be appended to: its only predecessor, which has no other way on.
    pub fn join_target(&self, function: &Function, block: usize) -> Option<usize> {
        let flow = self.flow(function);
        let &[from] = &flow.predecessors[block][..] else {
            return None;
        };
        let plain = self[function.blocks[from].terminator()].op() == Op::Branch;
        let both_named = flow.is_merge_or_continue(from) && flow.is_merge_or_continue(block);
        let fits = flow.is_structurally_reachable(from) && self.can_absorb(function, from, block);
        (plain && block != 0 && from != block && !both_named && fits).then_some(from)
    }

    /// Whether the structure allows `block` to end up in `host`.
    pub fn can_absorb(&self, function: &Function, host: usize, block: usize) -> bool {
        let flow = self.flow(function);
        let named_by = flow.header_of_merge[block].or(flow.header_of_continue[block]);
        if !flow.is_loop_header(host) {
            return !flow.is_loop_header(block)
                && (named_by.is_none() || named_by == flow.enclosing[host]);
        }
        let block_ends = self[function.blocks[block].terminator()].op();
        matches!(block_ends, Op::Branch | Op::BranchConditional)
            && flow.merge_of[block].is_none()
            && flow.header_of_merge[block].is_none()
            && named_by
                .is_none_or(|header| header == host && flow.successors[block].contains(&host))
    }
}
