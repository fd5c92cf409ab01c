//! Reduces a selection or a loop to its header block, which then leads straight to the merge.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .blocks()
        .filter_map(|(_, _, header)| {
            let merge = &module[header.merge?];
            let jump = Change::jump(&module[header.terminator()], merge.id(0)?);
            Some([Change::Remove(merge.key), jump].into_iter().collect())
        })
        .collect()
}
