//! Turns a loop whose header tests its condition into a selection on that condition.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{self, Change, Opportunity};
use crate::ir::{MaskKind, Operand};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(function, index, header)| {
            let back_edge = module
                .flow(function)
                .back_edge_block(index)
                .filter(|&block| block != index)?;
            let (merge, terminator) = (&module[header.merge?], &module[header.terminator()]);
            let exit = merge
                .id(0)
                .filter(|&exit| terminator.targets().any(|to| to == exit))?;
            let selection = [Operand::Id(exit), Operand::Mask(MaskKind::Selection, 0)];
            let changes = [
                Change::rewrite(merge, Op::SelectionMerge, selection),
                Change::jump(&module[function.blocks[back_edge].terminator()], exit),
            ];
            let exits = edit::without_early_exits(module, function, index);
            (terminator.op() == Op::BranchConditional)
                .then(|| changes.into_iter().chain(exits).collect())
        })
        .collect()
}
