//! Takes the loop away from round its body, which then runs once.

use crate::analysis::{Analysis, Function};
use crate::edit::{self, Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(function, index, _)| once(module, function, index))
        .collect()
}

/// The edit for the block at `index`, if that is a loop header.
pub fn once(module: &Analysis, function: &Function, index: usize) -> Option<Opportunity> {
    let header = &function.blocks[index];
    let back_edge = &function.blocks[module.flow(function).back_edge_block(index)?];
    let (merge, terminator) = (&module[header.merge?], &module[header.terminator()]);
    let exit = merge.id(0)?;
    let mut changes = vec![
        Change::Remove(merge.key),
        Change::jump(&module[back_edge.terminator()], exit),
    ];
    if back_edge.label != header.label {
        let body = terminator
            .targets()
            .min_by_key(|&to| (to == exit, Some(to) == merge.id(1)))?;
        changes.push(Change::jump(terminator, body));
    }
    changes.extend(edit::without_early_exits(module, function, index));
    Some(changes.into_iter().collect())
}
