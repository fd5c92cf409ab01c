//! Where a crash happened, in words that are the same in every run.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Parts that each narrow down the ones before: `libfoo.so+0x1234`, `from libfoo.so+0x5678`.
/// The first may be a label: `stack overflow`, `generated code`, `wild jump`, or `another process`
/// (which sent the signal).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site(Vec<String>);

impl Site {
    pub fn new(first: impl Into<String>) -> Self {
        Site(vec![first.into()])
    }

    /// Adds each of `places` after the word `joint`.
    pub fn with(mut self, joint: &str, places: impl IntoIterator<Item = String>) -> Self {
        (self.0).extend(places.into_iter().map(|place| format!("{joint} {place}")));
        self
    }

    /// This site, in a process that had come through a fault at `earlier`.
    pub fn after(self, signal: &str, earlier: &Site) -> Self {
        let mut parts = earlier.0.iter().cloned();
        let mut site = self.with(&format!("after {signal} at"), parts.next());
        site.0.extend(parts);
        site
    }

    /// Whether `other` is this site, or narrows it down.
    pub fn covers(&self, other: &Site) -> bool {
        other.0.starts_with(&self.0)
    }

    /// The narrowest site that covers both.
    pub fn shared_with(mut self, other: &Site) -> Option<Site> {
        let same = (self.0.iter().zip(&other.0)).take_while(|(ours, theirs)| ours == theirs);
        self.0.truncate(same.count());
        (!self.0.is_empty()).then_some(self)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}
