//! Decides what to reduce.

use rustc_hash::FxHashSet;

use super::groups;
use super::record::{Bug, Digest, Record, State};
use super::sources::Sources;

/// In one run, a bug gives up after this many more reductions than it wants have failed.
const SPARE_ATTEMPTS: usize = 2;

pub struct Chooser<'a> {
    pub record: &'a Record,
    pub sources: &'a Sources,
    pub per_bug: usize,
    /// Each module gets one turn in a run.
    pub seen: &'a FxHashSet<Digest>,
    pub running: &'a FxHashSet<Digest>,
}

impl Chooser<'_> {
    pub fn choose(&self) -> Vec<Digest> {
        let bugs = groups::bugs(self.record, &[], &[]);
        let signed = bugs.iter().filter(|bug| bug.signature.is_some());
        let wanted = signed
            .flat_map(|bug| self.for_bug(bug))
            .chain(self.unsigned());
        distinct(wanted)
            .filter(|digest| !self.seen.contains(digest))
            .collect()
    }

    fn for_bug(&self, bug: &Bug) -> Vec<Digest> {
        let state = |digest: &Digest| &self.record.reductions[digest].state;
        let (failed, mut going): (Vec<Digest>, Vec<Digest>) = (bug.reductions.iter())
            .partition(|digest| matches!(state(digest), State::Failed { .. }));
        let spent = failed.iter().filter(|digest| self.seen.contains(digest));
        let attempts = (self.per_bug.saturating_add(SPARE_ATTEMPTS)).saturating_sub(spent.count());
        let fresh = distinct(bug.files.iter().filter_map(|path| self.unreduced(path)));
        let others: Vec<Digest> = fresh.take(attempts).chain(failed).collect();
        let promised = going.len()
            + others
                .iter()
                .filter(|digest| self.running.contains(digest))
                .count();
        going.retain(|digest| *state(digest) != State::Done);
        let unseen = others
            .into_iter()
            .filter(|digest| !self.seen.contains(digest));
        going.extend(unseen.take(attempts.min(self.per_bug.saturating_sub(promised))));
        going
    }

    /// Without a signature, only its result tells which bug a file shows.
    fn unsigned(&self) -> impl Iterator<Item = Digest> {
        let begun = self.record.reductions.iter().filter(|(_, reduction)| {
            reduction.failure.signature.is_none() && reduction.state != State::Done
        });
        let files = self.record.files.iter().filter_map(|(path, file)| {
            let failure = file
                .failure()
                .filter(|failure| failure.signature.is_none())?;
            Some((failure.size.rank(), self.unreduced(path)?))
        });
        let mut files: Vec<_> = files.collect();
        files.sort_by_key(|&(size, _)| size);
        (begun.map(|(&digest, _)| digest)).chain(files.into_iter().map(|(_, digest)| digest))
    }

    fn unreduced(&self, path: &str) -> Option<Digest> {
        let digest = self.record.files.get(path)?.digest;
        digest.filter(|digest| {
            self.sources.contains_key(digest) && !self.record.reductions.contains_key(digest)
        })
    }
}

fn distinct(digests: impl Iterator<Item = Digest>) -> impl Iterator<Item = Digest> {
    let mut seen = FxHashSet::default();
    digests.filter(move |&digest| seen.insert(digest))
}
