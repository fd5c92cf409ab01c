//! The names of bugs, which are also those of their folders.

use std::collections::BTreeSet;

use super::record::Digest;

const SHORTEST_SLUG: usize = 16;
const LONGEST_SLUG: usize = 40;

/// A few words of the signature, and a hash of it all. Its last parts say most.
pub fn of_signature(invalid: bool, signature: &str) -> String {
    let tails = signature.rmatch_indices(": ");
    let mut tails = tails.map(|(at, colon)| &signature[at + colon.len()..]);
    let without_status = signature
        .split_once(": ")
        .map_or(signature, |parts| parts.1);
    let telling = tails.find(|tail| tail.len() >= SHORTEST_SLUG);
    name(
        invalid,
        telling.unwrap_or(without_status),
        Digest::of(signature.as_bytes()),
    )
}

pub fn of_shape(invalid: bool, shape: Digest) -> String {
    name(invalid, "bug", shape)
}

fn name(invalid: bool, text: &str, digest: Digest) -> String {
    let mut name = String::new();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        if name.len() + word.len() > LONGEST_SLUG {
            break;
        }
        name.extend([&word.to_ascii_lowercase(), "-"]);
    }
    let kind = if invalid { "invalid-module-" } else { "" };
    format!("{kind}{name}{:010x}", digest.0 >> 24)
}

/// Gives no name twice. Two bugs want the same one if their reductions were equal half way.
pub struct Namer<'a> {
    reserved: BTreeSet<&'a str>,
    given: BTreeSet<String>,
}

impl<'a> Namer<'a> {
    /// Only [`inherit`](Self::inherit) gives the `reserved` names.
    pub fn new(reserved: impl Iterator<Item = &'a str>) -> Self {
        Self {
            reserved: reserved.collect(),
            given: BTreeSet::new(),
        }
    }

    pub fn inherit(&mut self, name: &str) -> String {
        match self.given.insert(name.to_owned()) {
            true => name.to_owned(),
            false => self.coin(name),
        }
    }

    pub fn coin(&mut self, wanted: &str) -> String {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while self.reserved.contains(name.as_str()) || !self.given.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_the_last_parts_of_the_signature_that_say_something() {
        for (signature, slug) in [
            (
                "exit code 1: error: no block layout fits this",
                "no-block-layout-fits-this-",
            ),
            (
                "exit code 1: error: Invalid bit width: 8",
                "invalid-bit-width-8-",
            ),
            ("exit code 1: out of jam", "out-of-jam-"),
            ("SIGSEGV at tool+0x1f", "sigsegv-at-tool-0x1f-"),
            ("exit code 1: ../../größe", "gr-e-"),
        ] {
            let name = of_signature(false, signature);
            assert_eq!(&name[..name.len() - 10], slug);
        }
    }

    #[test]
    fn no_name_is_given_twice_and_heirs_come_first() {
        let mut namer = Namer::new(["a", "a-3"].into_iter());
        let names = [
            namer.coin("a"),
            namer.inherit("a"),
            namer.inherit("a"),
            namer.inherit("a-3"),
        ];
        assert_eq!(names, ["a-2", "a", "a-4", "a-3"]);
    }
}
