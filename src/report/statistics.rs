//! How the search went.

use super::parts::{Part, Section};
use crate::reducer::Reduced;

pub fn section(reduced: &Reduced) -> Section {
    let gains = reduced.passes.iter().filter(|pass| pass.steps > 0);
    let rows = gains.map(|pass| {
        vec![
            pass.name.to_owned(),
            pass.tests.to_string(),
            pass.instructions.to_string(),
            pass.bytes.to_string(),
        ]
    });
    let end = (reduced.tests, reduced.after);
    let parts = vec![
        Part::Prose(format!(
            "The test ran {} times. The table's tests add up to another number: a candidate counts for \
             each pass that it has an edit from, while repeats and passes that gained nothing have no row.",
            reduced.tests
        )),
        Part::Plot(reduced.history.iter().copied().chain([end]).collect()),
        Part::Table(
            &["Pass", "Tests", "Instructions removed", "Bytes removed"],
            rows.collect(),
        ),
    ];
    ("Statistics of the search", parts)
}
