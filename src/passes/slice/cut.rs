//! The edit that removes everything outside a kept set.

use spirv::Op;

use super::closure::construct;
use super::items::follows_target;
use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};

pub fn all_but(module: &Analysis, kept: &[bool]) -> Opportunity {
    let mut changes = Vec::new();
    let mut at = 0;
    while at < module.len() {
        if !kept[at] && !follows_target(&module[at]) {
            changes.push(Change::Remove(module[at].key));
        }
        let function = module.function_at(at);
        if let Some(function) = function.filter(|_| kept[at]) {
            cut_function(module, function, kept, &mut changes);
        }
        at = function.map_or(at + 1, |function| function.range.end);
    }
    Opportunity(changes.into())
}

/// A construct that is not kept is flattened: its blocks run one after the other.
fn cut_function(module: &Analysis, function: &Function, kept: &[bool], changes: &mut Vec<Change>) {
    let flow = module.flow(function);
    let is_dropped =
        |header| construct(function, flow.unstructured, header).is_some_and(|at| !kept[at]);
    let remove = |at: usize| (!kept[at]).then(|| Change::Remove(module[at].key));

    let order = flow.structured_order();
    for (rank, &index) in order.iter().enumerate() {
        let block = &function.blocks[index];
        let terminator = &module[block.terminator()];
        changes.extend(block.body().chain(block.merge).filter_map(remove));
        let is_flattened = is_dropped(flow.enclosing[index]) || is_dropped(Some(index));
        let ends_function =
            order.len() == rank + 1 && (is_flattened || flow.successors[index].is_empty());
        if ends_function && !kept[block.terminator()] {
            let returns = matches!(terminator.op(), Op::Return | Op::ReturnValue);
            changes.extend((!returns).then_some(Change::Return(terminator.key)));
        } else if let Some(&next) = order.get(rank + 1).filter(|_| is_flattened) {
            let next = function.blocks[next].label;
            changes.extend([Change::jump(terminator, next), Change::Join(next)]);
        }
    }
    let detached =
        (0..function.blocks.len()).filter(|&index| !flow.is_structurally_reachable(index));
    changes.extend(
        detached
            .flat_map(|index| function.blocks[index].range.clone())
            .filter_map(remove),
    );
}
