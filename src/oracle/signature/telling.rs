//! Finds the line of a failed command's output that says most about the failure.

use std::sync::LazyLock;

use regex::Regex;

use super::sanitizer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    /// It quotes the tool's source, and nothing of the module.
    Assertion,
    /// A program's last words.
    Fatal,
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
        r"^(?:free|malloc|realloc|munmap_chunk)\(\): |^double free|^corrupted |^\*\*\* .* \*\*\*: ",
    );
    UNDEFINED = r": runtime error: ";
    LABELLED = r"(?i-u)(?:error|exception|fatal)(?: ?\[[a-z0-9_-]+\]| [a-z]*[0-9]+)? ?:";
    COMPLAINT = r"(?i-u)\b(?:error|exception|fatal|fail(?:ed|ure|s)?)\b";
    /// Warnings, and what shells and `timeout` say about a child's death.
    NOISE = concat!(
        r"(?i-u:^(?:[a-z0-9_./:-]+ ){0,3}\[?(?:warning|note|info)[\]:])|",
        r"(?:^|: +[0-9]+ )(?:Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|",
        r"Floating point exception|Trace/breakpoint trap|Killed|Terminated)|",
        r"^timeout: the monitored command dumped core",
    );
}

pub fn line(stdout: &str, stderr: &str) -> Option<Line> {
    let [out, err] = [stdout, stderr].map(|text| {
        let lines = text.lines().map(str::trim_end);
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>()
    });
    let either = |pattern: &Regex| first(&err, pattern).or_else(|| first(&out, pattern));
    let ranked = |rank, text: Option<String>| text.map(|text| Line { rank, text });
    let fatal = || {
        (sanitizer::summary(&err).or_else(|| sanitizer::summary(&out)))
            .or_else(|| either(&UNCAUGHT))
            .or_else(|| either(&FATAL))
            .or_else(|| either(&UNDEFINED))
    };
    // Standard output may be generated code, so its loose matches come last.
    ranked(Rank::Fatal, either(&PANIC))
        .or_else(|| ranked(Rank::Assertion, either(&ASSERTION)))
        .or_else(|| ranked(Rank::Fatal, fatal()))
        .or_else(|| ranked(Rank::Error, either(&LABELLED)))
        .or_else(|| ranked(Rank::Error, first(&err, &COMPLAINT)))
        .or_else(|| ranked(Rank::Guess, last(&err)))
        .or_else(|| ranked(Rank::Guess, first(&out, &COMPLAINT)))
        .or_else(|| ranked(Rank::Guess, last(&out)))
}

/// The first line that matches, with the lines that complete it.
fn first(lines: &[&str], pattern: &Regex) -> Option<String> {
    let index = (lines.iter()).position(|line| pattern.is_match(line) && !NOISE.is_match(line))?;
    let (line, rest) = (lines[index], &lines[index + 1..]);
    let kept = pattern.captures(line)?.get(1);
    let line = &line[kept.map_or(0, |kept| kept.start())..];
    let details = match rest.first() {
        Some(next) if next.starts_with("  what():") => 1,
        Some(next) if line.ends_with(':') && !NOISE.is_match(next) => {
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

fn last(lines: &[&str]) -> Option<String> {
    let line = lines.iter().rfind(|line| !NOISE.is_match(line))?;
    Some((*line).to_owned())
}
