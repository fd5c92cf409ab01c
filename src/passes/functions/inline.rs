//! Moves the body of a function that is called once to its call.

use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .functions()
        .iter()
        .filter_map(|callee| inline(module, callee))
        .collect()
}

/// The callee's first block continues the call's block, and the code after the call continues the
/// block that returns, so no new block is needed.
fn inline(module: &Analysis, callee: &Function) -> Option<Opportunity> {
    let &[at] = &module.only_calls(callee.id)?[..] else {
        return None;
    };
    let (call, (caller, site)) = (&module[at], module.block_at(at)?);
    let (flow, callee_flow) = (module.flow(caller), module.flow(callee));
    let returns = |&index: &usize| {
        matches!(
            module[callee.blocks[index].terminator()].op(),
            Op::Return | Op::ReturnValue
        )
    };
    let &[last] = &(0..callee.blocks.len()).filter(returns).collect::<Vec<_>>()[..] else {
        return None;
    };
    let may_branch = !flow.is_loop_header(site) && !flow.is_in_continue(site) && last != 0;
    let returns_at_top = callee_flow.enclosing[last].is_none() && callee_flow.is_reachable(last);
    if caller.id == callee.id || !returns_at_top || callee.blocks.len() > 1 && !may_branch {
        return None;
    }

    let (first, end, site) = (
        &callee.blocks[0],
        &callee.blocks[last],
        &caller.blocks[site],
    );
    let others = callee
        .blocks
        .iter()
        .filter(|block| block.label != end.label);
    let code = others
        .flat_map(|block| block.range.clone())
        .chain(end.range.start..end.terminator());
    let variables_go = module[caller.blocks[0].range.start + 1].key;
    let mut changes: Vec<Change> = (code.filter(|&moved| moved != first.range.start))
        .filter(|&moved| !module.is_debug_info(&module[moved]))
        .map(|moved| {
            let before = if module[moved].op().is_variable() {
                variables_go
            } else {
                call.key
            };
            Change::Move {
                what: module[moved].key,
                before,
            }
        })
        .collect();
    for (&parameter, (_, argument)) in callee.parameters.iter().zip(call.ids().skip(1)) {
        changes.push(Change::replace(module[parameter].result?, argument));
    }
    changes.push(Change::replace(first.label, site.label));
    let phis = module
        .uses(site.label)
        .iter()
        .filter(|usage| last != 0 && module[usage.at()].op() == Op::Phi);
    for usage in phis {
        changes.push(Change::set_operand(
            &module[usage.at()],
            usage.operand()?,
            end.label,
        ));
    }
    changes.push(match module[end.terminator()].id(0) {
        Some(value) => Change::replace(call.result?, value),
        None => Change::Remove(call.key),
    });
    // Holding the caller keeps it from being moved itself in the same step.
    changes.extend([
        Change::Hold(module[caller.range.start].key),
        Change::Remove(module[callee.range.start].key),
    ]);
    Some(changes.into_iter().collect())
}
