//! Lays the blocks of an innermost construct end to end, so that all its arms run.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for function in module.functions() {
        let flow = module.flow(function);
        let order = flow.structured_order();
        for (rank, &header) in order.iter().enumerate() {
            let Some(merge) = function.blocks[header].merge else {
                continue;
            };
            let is_plain = |&&block: &&usize| {
                flow.enclosing[block] == Some(header) && flow.merge_of[block].is_none()
            };
            let end = rank + 1 + order[rank + 1..].iter().take_while(is_plain).count();
            if end - rank > 2 && order.get(end).copied() == flow.merge_of[header] {
                let jump = |pair: &[usize]| {
                    Change::jump(
                        &module[function.blocks[pair[0]].terminator()],
                        function.blocks[pair[1]].label,
                    )
                };
                let jumps = order[rank..=end].windows(2).map(jump);
                found.push(jumps.chain([Change::Remove(module[merge].key)]).collect());
            }
        }
    }
    found
}
