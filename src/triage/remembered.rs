//! Keeps a reduction's verdicts on disk. The search depends on nothing else, so one that is started
//! again goes the same way, and needs no test until it is where it was.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::disk::read_if_there;
use super::error::{TriageError, at};
use super::record::Digest;
use crate::formats::Readers;
use crate::oracle::{Oracle, OracleError, Screening, Slot, Tool, Verdict};
use crate::process::{Cancel, locked};

/// A timeout is no answer, so it is not kept.
const WORDS: [(Verdict, &str); 2] = [
    (Verdict::Interesting, "interesting"),
    (Verdict::Boring, "boring"),
];

pub struct Remembered<'a> {
    inner: &'a dyn Oracle,
    /// Each serves once, so that no run confirms itself.
    earlier: Mutex<FxHashMap<Digest, VecDeque<Verdict>>>,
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
        let mut earlier = FxHashMap::<_, VecDeque<_>>::default();
        for (digest, verdict) in String::from_utf8_lossy(&text).lines().filter_map(entry) {
            earlier.entry(digest).or_default().push_back(verdict);
        }
        Ok(Self {
            inner,
            earlier: Mutex::new(earlier),
            log: File::options()
                .create(true)
                .append(true)
                .mode(Readers::within(path.parent().unwrap_or(path)).limit(0o666))
                .open(path)
                .map_err(at(path))?,
            after_test,
        })
    }
}

impl Oracle for Remembered<'_> {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let digest = Digest::of_words(words);
        if let Some(verdict) = locked(&self.earlier)
            .get_mut(&digest)
            .and_then(VecDeque::pop_front)
        {
            return Ok(verdict.into());
        }
        let screening = self.inner.screen(words, slot, cancel)?;
        let verdict = Verdict::from(&screening);
        if (self.after_test)(slot)
            && let Some((_, word)) = WORDS.iter().find(|known| known.0 == verdict)
        {
            // A line that is lost only costs its test again.
            let _ = (&self.log).write_all(format!("{digest} {word}\n").as_bytes());
        }
        Ok(screening)
    }

    fn tools(&self) -> &[Tool] {
        self.inner.tools()
    }
}
