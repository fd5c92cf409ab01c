//! Keeps a reduction's verdicts on disk. The search depends on nothing else, so one that is started
//! again goes the same way, and needs no test until it is where it was.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::disk::read_if_there;
use super::error::{TriageError, at};
use super::record::Digest;
use super::store::locked;
use crate::oracle::{Oracle, OracleError, Slot, Verdict};
use crate::process::Cancel;

const WORDS: [(Verdict, &str); 3] = [
    (Verdict::Interesting, "interesting"),
    (Verdict::Boring, "boring"),
    (Verdict::TimedOut, "timeout"),
];

pub struct Remembered<'a> {
    inner: &'a dyn Oracle,
    /// Each serves once, so that the result's last test is a real one.
    earlier: Mutex<FxHashMap<Digest, Verdict>>,
    log: File,
    /// Says whether what the test met is on record. If not, its verdict is not kept, since a test
    /// that is not repeated meets nothing.
    after_test: &'a (dyn Fn(Slot) -> bool + Sync),
}

impl<'a> Remembered<'a> {
    pub fn new(
        inner: &'a dyn Oracle,
        path: &Path,
        after_test: &'a (dyn Fn(Slot) -> bool + Sync),
    ) -> Result<Self, TriageError> {
        let text = read_if_there(path)?.unwrap_or_default();
        let entry = |line: &str| {
            let (digest, word) = line.split_once(' ')?;
            Some((
                Digest::try_from(digest.to_owned()).ok()?,
                WORDS.iter().find(|known| known.1 == word)?.0,
            ))
        };
        Ok(Self {
            inner,
            earlier: Mutex::new(
                String::from_utf8_lossy(&text)
                    .lines()
                    .filter_map(entry)
                    .collect(),
            ),
            log: File::options()
                .create(true)
                .append(true)
                .open(path)
                .map_err(at(path))?,
            after_test,
        })
    }
}

impl Oracle for Remembered<'_> {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let digest = Digest::of_words(candidate);
        if let Some(verdict) = locked(&self.earlier).remove(&digest) {
            return Ok(verdict);
        }
        let verdict = self.inner.test(candidate, slot, cancel)?;
        if (self.after_test)(slot)
            && let Some((_, word)) = WORDS.iter().find(|known| known.0 == verdict)
        {
            // A line that is lost only costs its test again.
            let _ = (&self.log).write_all(format!("{digest} {word}\n").as_bytes());
        }
        Ok(verdict)
    }
}
