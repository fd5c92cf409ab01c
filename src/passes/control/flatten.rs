//! Lays the blocks of an innermost construct end to end, so that all its arms run. The construct
//! goes, or else, if it is a loop, stays round them.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for function in module.functions() {
        let flow = module.flow(function);
        let order = flow.structured_order();
        let in_a_row = |blocks: &[usize]| -> Vec<Change> {
            let pairs = blocks
                .windows(2)
                .map(|pair| (&function.blocks[pair[0]], function.blocks[pair[1]].label));
            pairs
                .flat_map(|(from, to)| {
                    [
                        Change::jump(&module[from.terminator()], to),
                        Change::Join(to),
                    ]
                })
                .collect()
        };
        for (rank, &header) in order.iter().enumerate() {
            let Some(merge) = function.blocks[header].merge else {
                continue;
            };
            let is_plain = |&&block: &&usize| {
                flow.enclosing[block] == Some(header) && flow.merge_of[block].is_none()
            };
            let end = rank + 1 + order[rank + 1..].iter().take_while(is_plain).count();
            if end - rank < 2 || order.get(end).copied() != flow.merge_of[header] {
                continue;
            }
            found.push(
                in_a_row(&order[rank..=end])
                    .into_iter()
                    .chain([Change::Remove(module[merge].key)])
                    .collect(),
            );
            if flow.back_edge_block(header) == Some(order[end - 1]) {
                found.push(in_a_row(&order[rank..end]).into_iter().collect());
            }
        }
    }
    found
}
