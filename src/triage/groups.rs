//! Which files and reductions show the same bug. The order in which they came plays no part.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::naming::{self, Namer};
use super::record::{Bug, Digest, Recheck, Record, Status, StoredFailure};

const MASK: &str = "_";

/// A signature of valid or of invalid modules.
type Key<'a> = (bool, &'a str);

/// A signature in pieces, each with whether it may stand for something of the module's.
struct Pattern<'a> {
    key: Key<'a>,
    pieces: Vec<(&'a str, bool)>,
}

impl<'a> Pattern<'a> {
    fn of(failure: &'a StoredFailure) -> Option<Self> {
        let key = key(failure)?;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut pieces = Vec::new();
        for piece in key.1.split_inclusive(|c| !is_in_word(c)) {
            let word = piece.trim_end_matches(|c| !is_in_word(c));
            let varies = word == MASK || failure.names.iter().any(|name| name == word);
            pieces.extend([(word, varies), (&piece[word.len()..], false)]);
        }
        Some(Self { key, pieces })
    }

    fn resembles(&self, other: &Pattern) -> bool {
        let alike = |(a, b): (&(&str, bool), &(&str, bool))| a.0 == b.0 || a.1 && b.1;
        self.key.0 == other.key.0
            && self.pieces.len() == other.pieces.len()
            && self.pieces.iter().zip(&other.pieces).all(alike)
    }
}

fn key(failure: &StoredFailure) -> Option<Key<'_>> {
    Some((failure.invalid.is_some(), failure.signature.as_deref()?))
}

/// Whether two failures have the same signature but for names.
pub fn resemble(a: &StoredFailure, b: &StoredFailure) -> bool {
    let is_alias =
        a.alias.is_some() && a.alias == b.signature && a.invalid.is_some() == b.invalid.is_some();
    is_alias || (Pattern::of(a).zip(Pattern::of(b))).is_some_and(|(a, b)| a.resembles(&b))
}

/// Whether a test has just shown the failure of `before`. It says nothing on whether a module is valid.
pub fn persists(before: &StoredFailure, now: &StoredFailure) -> bool {
    let now = StoredFailure {
        invalid: before.invalid.clone(),
        ..now.clone()
    };
    now.signature.is_none() || resemble(before, &now)
}

/// The distinct signatures. A word that one module gives without having that name is the tool's own.
fn patterns<'a>(failures: impl Iterator<Item = &'a StoredFailure>) -> Vec<Pattern<'a>> {
    let mut distinct = BTreeMap::<Key, Pattern>::new();
    for pattern in failures.filter_map(Pattern::of) {
        match distinct.get_mut(&pattern.key) {
            Some(known) => (known.pieces.iter_mut().zip(&pattern.pieces))
                .for_each(|(known, piece)| known.1 &= piece.1),
            None => drop(distinct.insert(pattern.key, pattern)),
        }
    }
    distinct.into_values().collect()
}

/// For each signature, the first of its group.
fn leaders(record: &Record) -> BTreeMap<Key<'_>, Key<'_>> {
    let mut placed: Vec<(Pattern, Key)> = Vec::new();
    let mut open = patterns(record.files.values().filter_map(|file| file.failure()));
    while !open.is_empty() {
        let (first, mut done) = (open.remove(0), placed.len());
        let leader = first.key;
        placed.push((first, leader));
        while let Some((member, _)) = placed.get(done) {
            let alike: Vec<_> = open
                .extract_if(.., |other| member.resembles(other))
                .collect();
            placed.extend(alike.into_iter().map(|pattern| (pattern, leader)));
            done += 1;
        }
    }
    // What reductions meet differs from shard to shard, so it may join a group but never link two.
    for pattern in patterns(
        record
            .reductions
            .values()
            .map(|reduction| &reduction.failure),
    ) {
        if placed.iter().all(|(known, _)| known.key != pattern.key) {
            let alike = placed.iter().find(|(known, _)| known.resembles(&pattern));
            let leader = alike.map_or(pattern.key, |&(_, leader)| leader);
            placed.push((pattern, leader));
        }
    }
    let mut leaders = (placed.into_iter())
        .map(|(pattern, leader)| (pattern.key, leader))
        .collect();
    follow_aliases(record, &mut leaders);
    leaders
}

/// A new file joins the bug that earlier rules found, if it fails as one of that bug's modules now
/// does. Those bugs are neither split nor joined.
fn follow_aliases<'a>(record: &'a Record, leaders: &mut BTreeMap<Key<'a>, Key<'a>>) {
    let earlier: BTreeSet<(Key, Option<&str>)> = (record.files.values())
        .filter_map(|file| file.failure())
        .chain(record.reductions.values().map(|each| &each.failure))
        .filter(|failure| failure.is_by_earlier_rules())
        .filter_map(|failure| Some((leaders[&key(failure)?], failure.alias.as_deref())))
        .collect();
    for &(bug, alias) in &earlier {
        if let Some(&newer) = alias.and_then(|alias| leaders.get(&(bug.0, alias)))
            && earlier.iter().all(|&(other, _)| other != newer)
        {
            (leaders.values_mut().filter(|leader| **leader == newer))
                .for_each(|leader| *leader = bug);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'a> {
    Signature(Key<'a>),
    /// Whether the inputs are invalid, and what they reduce to.
    Shape(bool, Digest),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Own,
    Merged,
}

#[derive(Default)]
struct Members<'a> {
    /// Each after its size.
    files: Vec<((usize, usize), &'a String)>,
    reductions: Vec<Digest>,
}

/// The bugs in a record. One that holds an earlier bug's signature or best reduction gets its name and marks.
/// The earlier bugs are the record's `own`, and those `merged` into it.
pub fn bugs(record: &Record, own: &[Bug], merged: &[Bug]) -> Vec<Bug> {
    let leaders = leaders(record);
    let identity = |failure, digest: Option<Digest>| match key(failure) {
        Some(key) => leaders.get(&key).copied().map(Identity::Signature),
        None => Some(Identity::Shape(
            failure.invalid.is_some(),
            record.reductions.get(&digest?)?.shape?,
        )),
    };
    let mut members = BTreeMap::<Identity, Members>::new();
    for (path, file) in &record.files {
        if let Some(failure) = file.failure()
            && let Some(identity) = identity(failure, file.digest)
        {
            members
                .entry(identity)
                .or_default()
                .files
                .push((failure.size.rank(), path));
        }
    }
    for (&digest, reduction) in &record.reductions {
        if let Some(identity) = identity(&reduction.failure, Some(digest)) {
            members.entry(identity).or_default().reductions.push(digest);
        }
    }
    let mut heirs = BTreeMap::<Identity, Vec<(Origin, &Bug)>>::new();
    let of_others = merged.iter().map(|bug| (Origin::Merged, bug));
    for (origin, bug) in own.iter().map(|bug| (Origin::Own, bug)).chain(of_others) {
        let by_signature = bug
            .signature
            .as_deref()
            .and_then(|text| leaders.get(&(bug.invalid, text)).copied());
        let by_result = || identity(&record.best(bug)?.failure, bug.reductions.first().copied());
        if let Some(identity) = by_signature.map(Identity::Signature).or_else(by_result) {
            heirs.entry(identity).or_default().push((origin, bug));
        }
    }

    let own_names: BTreeSet<&str> = own.iter().map(|bug| bug.name.as_str()).collect();
    let mut namer = Namer::new(heirs.values().flatten().map(|(_, bug)| bug.name.as_str()));
    let bug = |(
        identity,
        Members {
            mut files,
            mut reductions,
        },
    ): (Identity, Members)| {
        files.sort();
        reductions.sort_by_key(|digest| record.reductions[digest].rank());
        let earlier = heirs.get(&identity).map_or(&[][..], Vec::as_slice);
        let (invalid, signature, own_name) = match identity {
            Identity::Signature((invalid, text)) => (
                invalid,
                Some(text.to_owned()),
                naming::of_signature(invalid, text),
            ),
            Identity::Shape(invalid, shape) => (invalid, None, naming::of_shape(invalid, shape)),
        };
        // The user may have used the name of a bug that is not new.
        let namesake =
            (earlier.iter()).min_by_key(|(origin, bug)| (*origin, bug.new, bug.name != own_name));
        Bug {
            name: match namesake {
                Some((Origin::Merged, bug)) if own_names.contains(bug.name.as_str()) => {
                    namer.coin(&bug.name)
                }
                Some((_, bug)) => namer.inherit(&bug.name),
                None => namer.coin(&own_name),
            },
            signature,
            invalid,
            new: earlier.iter().all(|(_, bug)| bug.new),
            recheck: inherited_recheck(earlier, files.len()),
            files: files.into_iter().map(|(_, path)| path.clone()).collect(),
            reductions,
        }
    };
    let mut bugs: Vec<Bug> = members.into_iter().map(bug).collect();
    bugs.sort_by_key(|bug| (bug.invalid, Reverse(bug.files.len())));
    bugs
}

/// A file that has come since is newer evidence. Rechecks have no dates, so "fixed" needs them all.
fn inherited_recheck(earlier: &[(Origin, &Bug)], files: usize) -> Option<Recheck> {
    let is_current = |(_, bug): &(_, &Bug)| bug.recheck.is_some() && files <= bug.files.len();
    let is_unchecked =
        |(origin, bug): &(_, &Bug)| *origin == Origin::Merged && bug.recheck.is_none();
    let rechecks = earlier.iter().filter_map(|(_, bug)| bug.recheck.as_ref());
    let worst = rechecks.min_by_key(|recheck| recheck.status == Status::Fixed)?;
    let is_disputed = worst.status == Status::Fixed && earlier.iter().any(is_unchecked);
    (earlier.iter().any(is_current) && !is_disputed).then(|| worst.clone())
}

#[cfg(test)]
mod tests;
