//! Removes decorations: all of a target's at once, since some need each other, then one by one.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut decorations: Vec<_> = module
        .globals()
        .map(|(_, global)| global)
        .filter(|global| global.decoration_index().is_some())
        .collect();
    decorations.sort_by_key(|decoration| decoration.id(0));
    let by_target = decorations
        .chunk_by(|a, b| a.id(0) == b.id(0))
        .filter(|all| all.len() > 1);
    let mut found: Vec<Opportunity> = (by_target.chain(decorations.chunks(1)))
        .map(|all| {
            all.iter()
                .map(|decoration| Change::Remove(decoration.key))
                .collect()
        })
        .collect();

    for (_, group) in module.globals() {
        let width = match group.op() {
            Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => continue,
        };
        found.push(Change::Remove(group.key).into());
        let targets = (1..group.operands.len()).step_by(width);
        found.extend(
            targets.map(|target| Change::drop_operands(group, target..target + width).into()),
        );
    }
    found
}
