//! The index of a triage folder, as one page that needs no network.

use super::record::{Bug, Record};

/// `assembly` gives the text of the module in a bug's folder.
pub fn page(_record: &Record, _assembly: impl Fn(&Bug) -> Option<String>) -> String {
    String::new()
}
