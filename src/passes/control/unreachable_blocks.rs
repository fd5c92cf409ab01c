//! Removes a block that neither a branch nor a merge instruction leads to: with its code, or else
//! after moving that to the function's first block.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let (mut whole, mut emptied) = (Vec::new(), Vec::new());
    for (function, index, block) in module.blocks() {
        if module.flow(function).is_structurally_reachable(index) {
            continue;
        }
        let remove = |at: usize| Change::Remove(module[at].key);
        whole.push(block.range.clone().map(remove).collect());
        let before = module[function.blocks[0].body().end].key;
        let rescue = |at: usize| match block.body().contains(&at) && module[at].op() != Op::Phi {
            true => Change::Move {
                what: module[at].key,
                before,
            },
            false => remove(at),
        };
        emptied
            .extend((!block.body().is_empty()).then(|| block.range.clone().map(rescue).collect()));
    }
    whole.into_iter().chain(emptied).collect()
}
