//! Makes blocks that nothing leads to run after the rest of their function. A result whose bug lies
//! in dead code invites the answer that it does not matter.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for function in module.functions() {
        let flow = module.flow(function);
        let mut exit = None;
        for (index, block) in function.blocks.iter().enumerate() {
            let terminator = &module[block.terminator()];
            if flow.is_reachable(index) {
                let leaves = matches!(
                    terminator.op(),
                    Op::Return | Op::ReturnValue | Op::Unreachable
                );
                exit = leaves.then_some(terminator).or(exit);
            } else if !flow.is_structurally_reachable(index)
                && flow.predecessors[index].iter().all(|&from| from >= index)
            {
                found.extend(exit.map(|exit| Change::jump(exit, block.label).into()));
            }
        }
    }
    found
}
