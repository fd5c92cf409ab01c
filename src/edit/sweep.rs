//! Removes what an edit has left without a use.

use spirv::Op;

use super::Sweep;
use super::patch::Patch;
use crate::analysis::Analysis;

/// What had no use in `base` stays: an unused result may be what shows the bug.
pub fn sweep(patch: &mut Patch, base: &Analysis, sweep: Sweep) {
    let module = patch.module;
    let mut counts: Vec<usize> = (module.instructions.iter())
        .map(|def| {
            def.result
                .map_or(usize::MAX, |id| module.strong_uses(id).count())
        })
        .collect();
    let mut unused: Vec<usize> = (0..module.len()).filter(|&at| counts[at] == 0).collect();
    while let Some(at) = unused.pop() {
        let def = &module[at];
        let orphaned = def.result.is_some_and(|id| {
            let lost_its_use = base.def_at(id).is_none() || sweep != Sweep::No && base.is_used(id);
            lost_its_use
                && !module.is_exported(id)
                && !(sweep == Sweep::Internal && module.is_stage_variable(id))
        });
        let removable =
            || def.op() == Op::Function || module.is_pure(def) || module.is_debug_info(def);
        if !orphaned || !removable() || patch.is_removed(at) || patch.is_pinned(at) {
            continue;
        }
        for dying in patch.extent(at).filter(|&dying| !patch.is_removed(dying)) {
            for (usage, id) in module.references(dying) {
                let strong = !module.is_weak(&module[dying], usage.operand(), id);
                if let Some(used) = module.def_at(id).filter(|_| strong) {
                    counts[used] -= 1;
                    unused.extend((counts[used] == 0).then_some(used));
                }
            }
        }
        patch.kill(at);
    }
}
