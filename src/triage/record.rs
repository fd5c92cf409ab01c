//! What a triage folder knows. This is the format of `triage.json`, so every field is a promise.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

pub use super::digest::Digest;
use super::shard::Shard;
pub use super::stored_test::StoredTest;
use crate::oracle::Symptom;

/// Rises when a field goes or changes its meaning, and not when one is added.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub test: StoredTest,
    /// Whether the last run came to its end.
    pub complete: bool,
    /// Whether this folder's own last run did not. A merge cannot make up for that.
    #[serde(default)]
    pub interrupted: bool,
    /// The shares whose runs have come to their end, until a run takes all files.
    pub shards: BTreeSet<Shard>,
    /// The most that any run had, or that a flaky bug was found to need. A recheck has as many.
    #[serde(default)]
    pub retries: usize,
    /// Follows from the files and reductions, but for the names and marks. The most frequent is first.
    pub bugs: Vec<Bug>,
    /// By path.
    pub files: BTreeMap<String, File>,
    /// By the module that each started from.
    pub reductions: BTreeMap<Digest, Reduction>,
    /// Of the tools that the last run used, if they are known.
    #[serde(default)]
    pub build: Option<Digest>,
    /// The files whose findings are from other tools.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub outdated: BTreeSet<String>,
    /// Modules that have failed, and whose files wait for the validator.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unvalidated: BTreeMap<Digest, StoredFailure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// Of its module, if it holds one.
    pub digest: Option<Digest>,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Finding {
    Unreadable {
        reason: String,
    },
    NotAModule {
        reason: String,
    },
    /// The test does not take it, as when `--defined` finds undefined behaviour.
    Untested {
        reason: String,
    },
    NotFailing {
        reason: String,
        /// How many more chances it had.
        retries: usize,
    },
    TimedOut {
        seconds: f64,
    },
    Failing(StoredFailure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredFailure {
    /// Only `--crash` and `--driver` give one, and the crashes that other tests meet.
    pub signature: Option<String>,
    /// The words of the signature that are names in the module, but could be the tool's own.
    pub names: Vec<String>,
    /// The [rules](crate::oracle::Symptom::SCHEME) that gave the signature.
    #[serde(default)]
    pub scheme: u32,
    /// What today's rules call it, if earlier ones gave the signature and it has shown again since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// What the validator has against the module.
    pub invalid: Option<String>,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// Unknown if the module does not split into instructions.
    pub instructions: Option<usize>,
    pub bytes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reduction {
    /// The file that it started from. Without one, it started from a candidate of another reduction.
    pub file: Option<String>,
    /// Of the module that it started from.
    pub failure: StoredFailure,
    #[serde(flatten)]
    pub state: State,
    /// Of the best module so far.
    pub size: Size,
    /// Whether that module has passed a test since the one in which it first failed, and not failed again.
    #[serde(default)]
    pub doubtful: bool,
    /// Equal for results that differ only in ids and in the order of their globals.
    pub shape: Option<Digest>,
    /// What is known of the best module, once a turn has ended on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<ResultFacts>,
    /// Of the turns that have ended.
    pub tests: usize,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultFacts {
    /// With its own names.
    pub signature: Option<String>,
    /// What the validator has against it.
    pub invalid: Option<String>,
    /// What the bug needs of the command, if that was sought.
    pub reduced_command: Option<String>,
    /// The passes in that, if it runs spirv-opt, and otherwise its options.
    pub culprits: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum State {
    Done,
    /// It has reached a limit or not yet begun. The next turn starts from the best module.
    Waiting,
    /// It runs or was interrupted, with so many tests at once.
    Running {
        width: usize,
    },
    Failed {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bug {
    /// Its folder in `bugs/`.
    pub name: String,
    pub signature: Option<String>,
    /// Whether its modules are invalid.
    pub invalid: bool,
    /// Whether the last run found it.
    pub new: bool,
    /// The smallest is first. A bug that was only met while reducing has none.
    pub files: Vec<String>,
    /// The best is first, and is the one in its folder.
    pub reductions: Vec<Digest>,
    pub recheck: Option<Recheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    /// The test that was used.
    pub arguments: Vec<String>,
    #[serde(flatten)]
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Status {
    Fixed,
    StillFails,
    FailsDifferently {
        signature: String,
    },
    /// The test gave no answer.
    Unknown {
        reason: String,
    },
}

impl Record {
    pub fn new(test: StoredTest) -> Self {
        Self {
            version: VERSION,
            test,
            complete: false,
            interrupted: false,
            shards: BTreeSet::new(),
            retries: 0,
            bugs: Vec::new(),
            files: BTreeMap::new(),
            reductions: BTreeMap::new(),
            build: None,
            outdated: BTreeSet::new(),
            unvalidated: BTreeMap::new(),
        }
    }

    pub fn has_verdicts(&self) -> bool {
        !self.reductions.is_empty()
            || !self.unvalidated.is_empty()
            || self.files.values().any(|file| file.digest.is_some())
    }

    pub fn all_fail_like(&self, failure: &StoredFailure) -> bool {
        let mut modules = self.files.values().filter(|file| file.digest.is_some());
        modules.all(|file| {
            file.failure()
                .is_some_and(|own| own.signature == failure.signature)
        })
    }

    /// The reduction whose result is in a bug's folder.
    pub fn best(&self, bug: &Bug) -> Option<&Reduction> {
        self.reductions.get(bug.reductions.first()?)
    }

    /// The different passes or options that a bug's modules need, from its best module's on. More
    /// than one list suggests more than one fault.
    pub fn culprits(&self, bug: &Bug) -> Vec<&[String]> {
        let results =
            (bug.reductions.iter()).filter_map(|it| self.reductions.get(it)?.result.as_ref());
        let (sought, mut seen) = (
            results.filter(|it| it.reduced_command.is_some()),
            BTreeSet::new(),
        );
        Vec::from_iter(
            sought
                .map(|it| &it.culprits[..])
                .filter(|&it| seen.insert(it)),
        )
    }

    /// Whether only candidates have shown a bug. One whose files have since changed has none either.
    pub fn was_met_while_reducing(&self, bug: &Bug) -> bool {
        let mut reductions = bug
            .reductions
            .iter()
            .filter_map(|digest| self.reductions.get(digest));
        bug.files.is_empty() && reductions.all(|reduction| reduction.file.is_none())
    }
}

impl File {
    pub fn failure(&self) -> Option<&StoredFailure> {
        match &self.finding {
            Finding::Failing(failure) => Some(failure),
            _ => None,
        }
    }
}

impl StoredFailure {
    pub fn is_by_earlier_rules(&self) -> bool {
        self.signature.is_some() && self.scheme < Symptom::SCHEME
    }

    /// The module's failure after another test. It keeps a signature of earlier rules for as long
    /// as that is true of it, so that its bug keeps its name and files.
    pub fn again(&self, symptom: &Symptom) -> Self {
        let is_true = |text: &String| symptom.bears_out(text, &self.names);
        let mut failure = self.clone();
        if self.is_by_earlier_rules() && self.signature.as_ref().is_some_and(is_true) {
            failure.alias = Some(symptom.text.clone());
        } else {
            (failure.signature, failure.names) =
                (Some(symptom.text.clone()), symptom.names.clone());
            (failure.scheme, failure.alias) = (Symptom::SCHEME, None);
        }
        failure
    }
}

impl Size {
    /// Orders from the smallest, with what cannot be reduced last.
    pub fn rank(self) -> (usize, usize) {
        (self.instructions.unwrap_or(usize::MAX), self.bytes)
    }
}

impl Reduction {
    pub fn reduced_command(&self) -> Option<&str> {
        self.result.as_ref()?.reduced_command.as_deref()
    }

    pub fn has_shrunk(&self) -> bool {
        self.size != self.failure.size
    }

    /// Orders from the best. One that failed before it shrank has never shown the bug again.
    pub fn rank(&self) -> impl Ord + use<> {
        (
            matches!(self.state, State::Failed { .. }) && !self.has_shrunk(),
            self.doubtful,
            self.size.rank(),
            self.state != State::Done,
        )
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.instructions {
            Some(instructions) => write!(out, "{instructions} instructions"),
            None => write!(out, "{} bytes", self.bytes),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed => out.write_str("fixed"),
            Self::StillFails => out.write_str("still fails"),
            Self::FailsDifferently { signature } => write!(out, "fails differently: {signature}"),
            Self::Unknown { reason } => write!(out, "unknown: {reason}"),
        }
    }
}
