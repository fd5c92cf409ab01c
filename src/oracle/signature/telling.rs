//! Finds the line of a failed command's output that says most about the failure.

use std::sync::LazyLock;

use regex::Regex;

use super::noise::Noise;
use super::{closing, sanitizer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It quotes the tool's source, and nothing of the module.
    Assertion,
    /// A program's last words.
    Fatal,
    /// Last words that do not say where, as those of a signal handler.
    Vague,
    Error,
    /// Nothing marks it as an error.
    Guess,
}

pub struct Line {
    pub rank: Rank,
    pub text: String,
}

/// How many indented lines may complete one that ends in a colon.
const DETAILS: usize = 3;

/// A line is kept from where its pattern's first group starts, or else whole.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:expr;)*) => {
        $($(#[$doc])* static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).unwrap());)*
    };
}

patterns! {
    PANIC = r"^thread .*? (panicked at .*|has overflowed its stack)";
    /// As glibc, musl and the BSDs write it.
    ASSERTION = r"Assertion [`'].*' failed|^Assertion failed: .*(?:, line [0-9]+\.|: [0-9]+\))$";
    /// The `what()` of a C++ exception follows its type.
    UNCAUGHT = r"^terminate called|terminating (?:with|due to) uncaught exception";
    FATAL = concat!(
        r"LLVM ERROR: |fatal error: error in backend: |UNREACHABLE executed|",
        r"(?i-u:\bassert(?:ion)?\b(?u:.*)\bfail|internal compiler error)|(Check failed: .*)|^panic: |",
        r"^\*\*\* .* \*\*\*: |(?i-u:^(?:[a-z]+: )*assert\()|SPIR-V parsing FAILED",
    );
    /// Which of its checks glibc fails depends on how the heap happens to lie.
    CORRUPT_HEAP = concat!(
        r"^(?:free|malloc|calloc|realloc|malloc_consolidate|munmap_chunk|mremap_chunk|int_mallinfo|",
        r"tcache_thread_shutdown|_int_memalign)\(\): |^double free or corruption|",
        r"^corrupted (?:size vs|double-linked|top size)|^invalid fastbin entry|",
        r"^Fatal glibc error: malloc|(?:^|: )malloc\.c:[0-9]+: .*Assertion",
    );
    OF_A_FAULT = concat!(
        r"(?i-u)\bsig(?:nal|segv|bus|ill|fpe)\b|segmentation|\b(?:seg)?fault\b|access violation|",
        r"\bcrash|overflowed its stack|stack overflow",
    );
    UNDEFINED = r": runtime error: ";
    LABELLED = r"(?i-u)(?:error|exception|fatal)(?: ?\[[a-z0-9_-]+\]| [a-z]*[0-9]+)? ?:";
    COMPLAINT = r"(?i-u)\b(?:error|exception|fatal|fail(?:ed|ure|s)?)\b";
    /// Warnings, and what `timeout` says about a child's death.
    ASIDE = concat!(
        r"(?i-u:^(?:[a-z0-9_./:-]+ ){0,3}\[?(?:warning|note|info)[\]:])|",
        r"^timeout: the monitored command dumped core",
    );
    /// What shells say about it.
    DEATH = concat!(
        r"(?:^|: +[0-9]+ )(Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|",
        r"Floating point exception|Trace/breakpoint trap|Killed|Terminated)",
    );
}

const HEAP_MESSAGE: &str = "corrupt heap";

pub fn is_of_corrupt_heap(line: &str) -> bool {
    CORRUPT_HEAP.is_match(line)
}

/// How a child of a shell died, in the shell's words.
pub fn death(output: &str) -> Option<&str> {
    let found = output.lines().find_map(|line| DEATH.captures(line))?;
    Some(found.get(1)?.as_str())
}

/// One stream.
struct Lines<'a> {
    all: Vec<&'a str>,
    noise: &'a Noise,
}

pub fn line(stdout: &str, stderr: &str, noise: &Noise) -> Option<Line> {
    let [out, err] = [stdout, stderr].map(|text| {
        let lines = text.lines().map(str::trim_end);
        let all = lines.filter(|line| !line.is_empty()).collect();
        Lines { all, noise }
    });
    let either = |pattern: &Regex| err.first(pattern).or_else(|| out.first(pattern));
    let ranked = |rank, text: Option<String>| text.map(|text| Line { rank, text });
    let heap = || either(&CORRUPT_HEAP).map(|_| HEAP_MESSAGE.to_owned());
    let sanitized = || sanitizer::summary(&err.all).or_else(|| sanitizer::summary(&out.all));
    let fatal = || {
        either(&UNCAUGHT)
            .or_else(|| either(&FATAL))
            .or_else(|| either(&UNDEFINED))
    };
    let unless_vague = |rank, text: Option<String>| {
        let is_vague = text.as_ref().is_some_and(|text| OF_A_FAULT.is_match(text));
        ranked(if is_vague { Rank::Vague } else { rank }, text)
    };
    let guess = |reason: Option<String>| {
        let joined = |reason: String| match err.closing().or_else(|| out.closing()) {
            Some(closing) => closing::join(&reason, &closing),
            None => reason,
        };
        ranked(Rank::Guess, reason.map(joined))
    };
    // Standard output may be generated code, so its loose matches come last.
    unless_vague(Rank::Fatal, either(&PANIC))
        .or_else(|| ranked(Rank::Fatal, heap()))
        .or_else(|| ranked(Rank::Assertion, either(&ASSERTION)))
        .or_else(|| ranked(Rank::Fatal, sanitized()))
        .or_else(|| unless_vague(Rank::Fatal, fatal()))
        .or_else(|| unless_vague(Rank::Error, either(&LABELLED)))
        .or_else(|| unless_vague(Rank::Error, err.first(&COMPLAINT)))
        .or_else(|| guess(err.reason()))
        .or_else(|| guess(err.last().filter(|line| !closing::is_closing(line))))
        .or_else(|| guess(out.first(&COMPLAINT)))
        .or_else(|| guess(out.reason()))
        .or_else(|| guess(err.last().and_then(|_| out.last_prose())))
        .or_else(|| ranked(Rank::Guess, err.last()))
        .or_else(|| ranked(Rank::Guess, out.last()))
}

impl Lines<'_> {
    fn counts(&self, line: &str) -> bool {
        !ASIDE.is_match(line) && !DEATH.is_match(line) && !self.noise.has(line)
    }

    /// The first line that matches and is no closing line, with the lines that complete it.
    fn first(&self, pattern: &Regex) -> Option<String> {
        (0..self.all.len())
            .filter(|&index| pattern.is_match(self.all[index]) && self.counts(self.all[index]))
            .filter_map(|index| self.completed(index, pattern))
            .find(|text| !closing::is_closing(text))
    }

    fn completed(&self, index: usize, pattern: &Regex) -> Option<String> {
        let (line, rest) = (self.all[index], &self.all[index + 1..]);
        let kept = pattern.captures(line)?.get(1);
        let line = &line[kept.map_or(0, |kept| kept.start())..];
        let details = match rest.first() {
            Some(next) if next.starts_with("  what():") => 1,
            Some(next) if line.ends_with(':') && self.counts(next) => {
                let indented = |line: &&&str| line.starts_with([' ', '\t']);
                match next.starts_with([' ', '\t']) {
                    true => rest.iter().take(DETAILS).take_while(indented).count(),
                    false => 1,
                }
            }
            _ => 0,
        };
        Some([&[line], &rest[..details]].concat().join(" "))
    }

    /// What stands just before the first closing line, or else after it.
    fn reason(&self) -> Option<String> {
        let is_closing = |line: &&str| closing::is_closing(line) && self.counts(line);
        let (before, after) = self.all.split_at(self.all.iter().position(is_closing)?);
        let near = before.iter().rev().chain(after);
        self.find(near, closing::could_be_reason)
    }

    fn closing(&self) -> Option<String> {
        self.find(self.all.iter(), closing::is_closing)
    }

    fn last_prose(&self) -> Option<String> {
        self.find(self.all.last().into_iter(), closing::could_be_reason)
    }

    fn last(&self) -> Option<String> {
        self.find(self.all.iter().rev(), |_| true)
    }

    fn find<'a>(
        &self,
        mut lines: impl Iterator<Item = &'a &'a str>,
        suits: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let line = lines.find(|line| suits(line) && self.counts(line))?;
        Some((*line).to_owned())
    }
}
