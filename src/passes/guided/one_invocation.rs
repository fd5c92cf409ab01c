//! Gives every invocation the built-ins and inputs of one, and shrinks a workgroup to that one.

use std::collections::BTreeMap;

use spirv::{ExecutionMode, Op, StorageClass};

use super::values::freeze_all;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::interpreter::{Executed, Trace};
use crate::ir::{Instruction, Operand};
use crate::search::spread;

const MOST_INVOCATIONS: usize = 32;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let mut reads = BTreeMap::<u32, Vec<&Executed>>::new();
    for executed in trace
        .log
        .iter()
        .filter(|executed| reads_input(module, &module[executed.at]))
    {
        reads.entry(executed.invocation).or_default().push(executed);
    }
    let alone: Vec<Change> = module
        .globals()
        .filter_map(|(_, global)| workgroup_of_one(global))
        .collect();
    let reads: Vec<_> = reads.into_values().collect();
    let frozen = spread(&reads, MOST_INVOCATIONS)
        .map(|reads| freeze_all(module, trace, reads.iter().copied()));
    frozen
        .map(|frozen| alone.iter().cloned().chain(frozen).collect())
        .collect()
}

fn reads_input(module: &Analysis, load: &Instruction) -> bool {
    let pointer = load.id(0).filter(|_| load.op() == Op::Load);
    pointer.and_then(|pointer| module.pointer_class(pointer)) == Some(StorageClass::Input)
}

pub fn workgroup_of_one(global: &Instruction) -> Option<Change> {
    if !global.sets_local_size() {
        return (global.marks_workgroup_size()).then_some(Change::Remove(global.key));
    }
    let size = [ExecutionMode::LocalSize as u32, 1, 1, 1].map(Operand::Literal);
    let operands = [global.operands[0]].into_iter().chain(size);
    Some(Change::rewrite(global, Op::ExecutionMode, operands))
}
