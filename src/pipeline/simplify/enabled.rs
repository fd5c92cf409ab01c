//! Fewer of the extensions and features that an application enabled.

use super::{Change, Simplification};

/// Engines enable hundreds, of which a bug needs few.
const RUN: usize = 12;

pub fn options(names: &[String]) -> Vec<Simplification> {
    let without = |gone: &[String], what, is_shortcut| {
        let kept = names.iter().filter(|it| !gone.contains(it)).cloned();
        Simplification {
            what,
            is_shortcut,
            change: Change::Enable(Some(kept.collect())),
        }
    };
    let usual = Simplification {
        what: "the application's own choice of extensions and features".into(),
        // Otherwise the bug needs one of its names, which says more.
        is_shortcut: !names.is_empty(),
        change: Change::Enable(None),
    };
    let runs = names.chunks(RUN).filter(|run| run.len() > 1);
    let runs = runs.map(|run| without(run, run.join(", "), true));
    let singles = names.chunks(1).map(|one| match one[0].starts_with("VK_") {
        true => without(one, format!("the extension {}", one[0]), false),
        false => without(one, format!("the feature {}", one[0]), false),
    });
    [usual].into_iter().chain(runs).chain(singles).collect()
}
