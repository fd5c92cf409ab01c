//! Makes a function of the right signature the entry point, in place of the one that calls it.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::Instruction;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let Some(old) = module
        .entry_points()
        .next()
        .and_then(|(_, entry)| module.function(entry.id(1)?))
    else {
        return Vec::new();
    };
    let signature = |start: usize| module[start].id(1);
    let header = module.uses(old.id).iter().map(|usage| &module[usage.at()]);
    let header: Vec<_> = header
        .filter(|user| {
            matches!(
                user.op(),
                Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId
            )
        })
        .collect();
    (module.functions().iter())
        .filter(|new| {
            !new.blocks.is_empty() && signature(new.range.start) == signature(old.range.start)
        })
        .filter(|new| !module.is_entry_point(new.id) && !module.is_exported(new.id))
        .map(|new| {
            let retarget = |user: &Instruction| {
                Change::set_operand(user, usize::from(user.op() == Op::EntryPoint), new.id)
            };
            // Nothing may call an entry point.
            let gone = module
                .users(new.id)
                .chain([&module[old.range.start]])
                .map(|gone| Change::Remove(gone.key));
            header.iter().copied().map(retarget).chain(gone).collect()
        })
        .collect()
}
