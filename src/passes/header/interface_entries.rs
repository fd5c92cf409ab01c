//! Takes a variable that no code uses off an entry point's list.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, entry) in module.entry_points() {
        let unused = entry
            .ids()
            .skip(1)
            .filter(|&(_, variable)| !module.is_used(variable));
        found
            .extend(unused.map(|(index, _)| Change::drop_operands(entry, index..index + 1).into()));
    }
    found
}
