//! Cuts a loop to one of its iterations, which gets what earlier ones left as constants.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::values::freeze_all;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::interpreter::{Executed, Trace};
use crate::ir::Id;
use crate::passes::control::hoist;
use crate::search::spread;

const MOST_ITERATIONS: usize = 16;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let mut visits = FxHashMap::<usize, Vec<usize>>::default();
    for (time, executed) in trace.log.iter().enumerate() {
        if module[executed.at].op() == Op::Label {
            visits.entry(executed.at).or_default().push(time);
        }
    }
    let mut found = Vec::new();
    for (function, index, header) in module.blocks() {
        let (Some(once), Some(exit)) = (
            hoist::once(module, function, index),
            module.flow(function).merge_of[index],
        ) else {
            continue;
        };
        let ends = [header.range.start, function.blocks[exit].range.start];
        let starts = visits
            .get(&header.range.start)
            .map_or(&[][..], Vec::as_slice);
        for &start in spread(starts, MOST_ITERATIONS) {
            let invocation = trace.log[start].invocation;
            let own = trace.log[start + 1..]
                .iter()
                .filter(|executed| executed.invocation == invocation);
            let executions: Vec<_> = own
                .take_while(|executed| !ends.contains(&executed.at))
                .collect();
            let written: FxHashSet<Id> = executions
                .iter()
                .filter_map(|executed| variable(module, executed, Op::Store))
                .collect();
            // With or without what came before the loop.
            for keeps_earlier in [false, true] {
                let mut fresh = FxHashSet::default();
                let carried = executions.iter().copied().filter(|executed| {
                    fresh.extend(variable(module, executed, Op::Store));
                    match variable(module, executed, Op::Load) {
                        Some(read) => {
                            !fresh.contains(&read) && (!keeps_earlier || written.contains(&read))
                        }
                        None => {
                            module[executed.at].op() == Op::Phi
                                && header.range.contains(&executed.at)
                        }
                    }
                });
                let frozen: Vec<Change> = freeze_all(module, trace, carried);
                found.push(once.0.iter().cloned().chain(frozen).collect());
            }
        }
    }
    found
}

/// The variable that an executed instruction accesses with `op`.
fn variable(module: &Analysis, executed: &Executed, op: Op) -> Option<Id> {
    let access = &module[executed.at];
    Some(module.base_pointer(access.id(0).filter(|_| access.op() == op)?))
}
