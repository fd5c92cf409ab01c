//! Removes all that no entry point or export depends on.

use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, Liveness, Use};
use crate::edit::{Change, Opportunity};
use crate::ir::Id;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let liveness = Liveness::new(module);
    let remove = |group: Vec<usize>| {
        let removals = group
            .iter()
            .filter_map(|&at| removal(module, &liveness, at));
        removals.collect()
    };
    let groups = liveness.dead_groups().into_iter().map(remove);
    groups
        .chain(unused_interface_entries(module, &liveness))
        .collect()
}

fn removal(module: &Analysis, liveness: &Liveness, at: usize) -> Option<Change> {
    let dead = &module[at];
    let function = module.function_at(at).map(|function| function.range.start);
    if function.is_some_and(|start| start != at && !liveness.is_live(start)) {
        return None;
    }
    // The header of a dead construct stays, and goes straight to the merge block.
    let skips_to = module.block_at(at).and_then(|(function, index)| {
        let block = &function.blocks[index];
        let is_header = at == block.terminator() && liveness.is_live(block.range.start);
        module[block.merge.filter(|_| is_header)?].id(0)
    });
    Some(skips_to.map_or(Change::Remove(dead.key), |merge| Change::jump(dead, merge)))
}

/// From 1.4 on, an entry point may list a variable that only another one uses.
fn unused_interface_entries(module: &Analysis, liveness: &Liveness) -> Vec<Opportunity> {
    let can_unlist = |id: Id| {
        let in_initialiser = |usage: Use| usage.at() < module.globals_end();
        module.def_at(id).is_some_and(|at| liveness.is_live(at))
            && !module.is_stage_variable(id)
            && !module.strong_uses(id).next().is_some_and(in_initialiser)
    };
    let mut found = Vec::new();
    for (_, entry) in module.entry_points() {
        let mut listed = entry
            .ids()
            .skip(1)
            .filter(|&(_, id)| can_unlist(id))
            .peekable();
        let (Some(function), Some(_)) = (entry.id(1), listed.peek()) else {
            continue;
        };
        let tree = module.call_tree(function).into_iter();
        let code = tree.flat_map(|callee| &module.instructions[callee.range.clone()]);
        let used: FxHashSet<Id> = code.flat_map(|user| user.references()).collect();
        let unused = listed.filter(|(_, id)| !used.contains(id));
        found
            .extend(unused.map(|(index, _)| Change::drop_operands(entry, index..index + 1).into()));
    }
    found
}

#[cfg(test)]
mod tests;
