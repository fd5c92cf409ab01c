//! What is kept of a stream of any length: both its ends, and the lines between that sound like
//! trouble.

use std::fmt;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Bytes kept from each end of a stream.
const END: usize = 16 * 1024;
/// A longer line counts as several.
const LONGEST_LINE: usize = 2048;
/// The lines that are kept after an alarm, since they may complete it. One is kept before it.
const FOLLOWING: usize = 4;
/// Each kind of alarm has this many, so that a dump that is full of a mild kind hides no other.
const MOST_OF_A_KIND: usize = 32;

/// A record separator, with which a program marks its place in a stream.
const SEPARATOR: u8 = 0x1e;

/// The kinds of alarm, the gravest first.
const ALARMS: [&str; 5] = [
    r"\x1e",
    concat!(
        r"panic|assert|terminat|sanitizer|unreachable exec|llvm error|check failed|runtime error|",
        r"internal compiler|corrupt|double free|(?:alloc|free|chunk|consolidate)\(\): |\*\*\*: ",
    ),
    r"(?:error|exception|fatal)[^:\n]{0,30}:",
    r"error|exception|fatal|fail",
    r"^ +#[0-9]+ ",
];

fn any_of(patterns: &[&str]) -> Regex {
    Regex::new(&format!("(?i-u){}", patterns.join("|"))).unwrap()
}

static ANY_ALARM: LazyLock<Regex> = LazyLock::new(|| any_of(&ALARMS));
static KINDS: LazyLock<[Regex; ALARMS.len()]> =
    LazyLock::new(|| ALARMS.map(|kind| any_of(&[kind])));

/// An excerpt, which says where it leaves something out.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Captured(Vec<u8>);

impl fmt::Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

#[derive(Default)]
pub(super) struct Sieve {
    kept: Vec<u8>,
    /// What may yet be the end.
    tail: Vec<u8>,
    /// The last line before the tail, unless that is kept.
    previous: Vec<u8>,
    /// Bytes between `kept` and `previous`.
    omitted: usize,
    /// Lines that are still to be kept after the last alarm.
    owed: usize,
    /// For each kind, the hashes of its lines without their numbers.
    alarms: [FxHashSet<u64>; ALARMS.len()],
}

impl Sieve {
    pub fn push(&mut self, bytes: &[u8]) {
        let mut tail = std::mem::take(&mut self.tail);
        tail.extend(bytes);
        let mut rest = &tail[..];
        while rest.len() > END + LONGEST_LINE {
            let end = rest[..LONGEST_LINE].iter().position(|&byte| byte == b'\n');
            let line;
            (line, rest) = rest.split_at(end.map_or(LONGEST_LINE, |end| end + 1));
            self.sift(line);
        }
        tail.drain(..tail.len() - rest.len());
        self.tail = tail;
    }

    pub fn finish(mut self) -> Captured {
        let tail = std::mem::take(&mut self.tail);
        self.keep(&tail);
        Captured(self.kept)
    }

    fn sift(&mut self, line: &[u8]) {
        if self.kept.len() < END - FOLLOWING * LONGEST_LINE {
            self.keep(line);
        } else if self.is_new_alarm(line) {
            self.owed = FOLLOWING;
            self.keep(line);
        } else if self.owed > 0 || self.kept.len() < END {
            self.owed = self.owed.saturating_sub(1);
            self.keep(line);
        } else {
            self.omitted += self.previous.len();
            line.clone_into(&mut self.previous);
        }
    }

    fn keep(&mut self, line: &[u8]) {
        let omitted = std::mem::take(&mut self.omitted);
        if omitted > 0 {
            (self.kept).extend(format!("\n[{omitted} bytes omitted]\n").bytes());
        }
        self.kept.append(&mut self.previous);
        self.kept.extend(line);
    }

    fn is_new_alarm(&mut self, line: &[u8]) -> bool {
        if !ANY_ALARM.is_match(line) {
            return false;
        }
        let mut shape = line.to_vec();
        if !line.contains(&SEPARATOR) {
            shape.retain(|byte| !byte.is_ascii_digit());
        }
        (KINDS.iter().zip(&mut self.alarms))
            .find(|(kind, _)| kind.is_match(line))
            .is_some_and(|(_, seen)| seen.len() < MOST_OF_A_KIND && seen.insert(xxh3_64(&shape)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(text: &str, chunk: usize) -> String {
        let mut sieve = Sieve::default();
        (text.as_bytes().chunks(chunk)).for_each(|bytes| sieve.push(bytes));
        sieve.finish().to_string()
    }

    #[test]
    fn a_short_stream_is_whole() {
        let text = "a line of text\n".repeat(2 * END / 15) + "no end";
        assert_eq!(excerpt(&text, 1000), text);
    }

    #[test]
    fn a_message_survives_between_dumps_that_are_full_of_false_alarms() {
        let name = |n: usize| n.to_string().replace('1', "x").replace('2', "y");
        let dump: String = (0..20_000)
            .map(|n| format!("%{n} = load %error_{}\nerror: {n} is harmless\n", name(n)))
            .collect();
        let message = "before\nerror: out of registers:\n  in main\n";
        let marks = "\x1emark 0\x1e\n";
        let text = [&dump, message, &dump, marks, &dump, "last"].concat();
        let kept = excerpt(&text, 4096);
        assert!(kept.starts_with(&dump[..END]) && kept.ends_with(&text[text.len() - END..]));
        assert!(kept.contains(message) && kept.contains(marks) && kept.len() < 3 * END);
        assert_eq!(kept, excerpt(&text, 777));
    }
}
