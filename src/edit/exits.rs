//! Prepares a construct for the loss of its merge instruction.

use spirv::Op;

use super::Change;
use crate::analysis::{Analysis, Function};
use crate::ir::Id;

/// The changes after which only plain branches at the construct's own level lead to its merge
/// block or continue target. The header's branch and a loop's back edge are left to the caller.
pub fn without_early_exits(module: &Analysis, function: &Function, header: usize) -> Vec<Change> {
    let flow = module.flow(function);
    let exits = [
        flow.merge_of[header],
        flow.continue_of[header].filter(|&target| target != header),
    ];
    let label = |block: usize| function.blocks[block].label;
    let is_exit = |target: Id| exits.iter().flatten().any(|&exit| label(exit) == target);
    let back_edge = flow.back_edge_block(header);
    let mut sources: Vec<usize> = (exits
        .iter()
        .flatten()
        .flat_map(|&exit| &flow.predecessors[exit]))
    .copied()
    .filter(|&from| from != header && Some(from) != back_edge && flow.construct_holds(header, from))
    .collect();
    sources.sort_unstable();
    sources.dedup();

    let mut changes = Vec::new();
    for from in sources {
        let terminator = &module[function.blocks[from].terminator()];
        let own = flow.merge_of[from].map(|_| from);
        let inner = own.or(flow.enclosing[from].filter(|&inner| inner != header));
        if let Some((inner, merge)) = inner.and_then(|inner| Some((inner, flow.merge_of[inner]?))) {
            // From a nested construct, the way out is now through that construct's merge.
            let mut redirected = terminator.clone();
            redirected.map_references(|target| {
                if is_exit(target) {
                    label(merge)
                } else {
                    target
                }
            });
            let is_one_way = redirected.targets().all(|target| target == label(merge));
            changes.push(match is_one_way {
                true => Change::jump(terminator, label(merge)),
                false => Change::Rewrite(Box::new(redirected)),
            });
            changes.extend(
                function.blocks[inner]
                    .merge
                    .map(|at| Change::Hold(module[at].key)),
            );
            changes.push(Change::Hold(
                module[function.blocks[inner].terminator()].key,
            ));
        } else if terminator.op() != Op::Branch {
            let onward = terminator
                .targets()
                .min_by_key(|&target| (is_exit(target), exits[0].map(label) == Some(target)));
            changes.extend(onward.map(|target| Change::jump(terminator, target)));
        }
    }
    changes
}
