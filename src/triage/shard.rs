//! A share of the files, for one machine of many.

use std::collections::BTreeSet;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::digest::Digest;

const MOST_LISTED: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    count: u64,
    /// From 1.
    number: u64,
}

impl Shard {
    /// By the path below its folder, so that no share depends on where that is, or on other files.
    pub(super) fn takes(self, relative: &Path) -> bool {
        Digest::of(relative.as_os_str().as_bytes()).0 % self.count == self.number - 1
    }

    /// A list of the first fellows of `held` that it lacks, if it lacks any.
    pub fn missing(held: &BTreeSet<Shard>) -> Option<String> {
        let counts: BTreeSet<u64> = held.iter().map(|shard| shard.count).collect();
        let missing: Vec<String> = (counts.into_iter())
            .flat_map(|count| (1..=count).map(move |number| Shard { count, number }))
            .filter(|shard| !held.contains(shard))
            .take(MOST_LISTED)
            .map(String::from)
            .collect();
        (!missing.is_empty()).then(|| missing.join(", "))
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text.split_once('/'))
            .and_then(|(number, count)| Some((number.parse().ok()?, count.parse().ok()?)))
            .filter(|&(number, count)| (1..=count).contains(&number))
            .map(|(number, count)| Self { count, number })
            .ok_or("expected K/N with K from 1 to N, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
