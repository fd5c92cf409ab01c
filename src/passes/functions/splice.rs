//! Moves the code of a one-block function that nothing calls to the start of another function.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::OpExt;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let entry = module
        .entry_points()
        .next()
        .and_then(|(_, entry)| module.function(entry.id(1)?));
    let host = entry.or_else(|| {
        module
            .functions()
            .iter()
            .find(|function| !function.blocks.is_empty())
    });
    let Some((host, start)) = host.and_then(|host| Some((host, host.blocks.first()?))) else {
        return Vec::new();
    };
    let code_start = start
        .body()
        .rfind(|&at| module[at].op().is_variable())
        .unwrap_or(start.range.start)
        + 1;

    let guests = module
        .functions()
        .iter()
        .filter(|guest| guest.id != host.id && !module.is_used(guest.id));
    guests
        .filter_map(|guest| {
            let [block] = &guest.blocks[..] else {
                return None;
            };
            let moves = block
                .body()
                .filter(|&at| !module.is_debug_info(&module[at]))
                .map(|at| {
                    let before = if module[at].op().is_variable() {
                        start.range.start + 1
                    } else {
                        code_start
                    };
                    Change::Move {
                        what: module[at].key,
                        before: module[before].key,
                    }
                });
            // One guest a step, so that the variables of the next do not land behind this one's code.
            let rest = [
                Change::Hold(module[host.range.start].key),
                Change::Remove(module[guest.range.start].key),
            ];
            (!block.body().is_empty()).then(|| moves.chain(rest).collect())
        })
        .collect()
}
