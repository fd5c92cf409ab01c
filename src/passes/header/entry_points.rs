//! Removes entry points. Their functions are swept if nothing calls them.

use spirv::{Capability, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let entries: Vec<_> = module.entry_points().map(|(_, entry)| entry).collect();
    let remove = |index: usize| -> Opportunity {
        let entry = entries[index];
        let uses = entry
            .id(1)
            .map_or(&[][..], |function| module.uses(function));
        let about = || uses.iter().map(|usage| &module[usage.at()]);
        // A function's execution modes belong to all of its entry points.
        let is_last = about().filter(|user| user.op() == Op::EntryPoint).count() == 1;
        let modes = about()
            .filter(|user| is_last && matches!(user.op(), Op::ExecutionMode | Op::ExecutionModeId));
        let mut changes: Opportunity = modes
            .chain([entry])
            .map(|gone| Change::Remove(gone.key))
            .collect();
        if !module.declares(Capability::Linkage) {
            // Each holds on to the next, so that no subset removes them all.
            changes
                .0
                .push(Change::Hold(entries[(index + 1) % entries.len()].key));
        }
        changes
    };
    let removable = entries.len() > 1 || module.declares(Capability::Linkage);
    (0..entries.len())
        .filter(|_| removable)
        .map(remove)
        .collect()
}
