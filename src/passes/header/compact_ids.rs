//! Closes the gaps between ids.

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    module
        .has_unused_ids()
        .then(|| Change::Renumber.into())
        .into_iter()
        .collect()
}
