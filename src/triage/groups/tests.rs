use super::*;
use crate::triage::record::{File, Finding, Size, StoredTest};

/// Each row is a path, a signature, and the module's names.
fn record(rows: &[(&str, &str, &str)]) -> Record {
    let mut record = Record::new(StoredTest {
        arguments: Vec::new(),
        inputs: None,
        folder: String::new(),
    });
    for &(path, signature, names) in rows {
        let failure = StoredFailure {
            signature: Some(signature.to_owned()),
            names: names.split_whitespace().map(str::to_owned).collect(),
            scheme: crate::oracle::Symptom::SCHEME,
            alias: None,
            invalid: path.starts_with('!').then(String::new),
            size: Size {
                instructions: Some(path.len()),
                bytes: 0,
            },
        };
        record.files.insert(
            path.to_owned(),
            File {
                digest: Some(Digest::of(path.as_bytes())),
                finding: Finding::Failing(failure),
            },
        );
    }
    record
}

fn grouped(rows: &[(&str, &str, &str)]) -> Vec<String> {
    bugs(&record(rows), &[], &[])
        .iter()
        .map(|bug| bug.files.join(" "))
        .collect()
}

#[test]
fn names_do_not_split_a_bug_and_the_smallest_file_is_first() {
    let rows = [
        ("aaa", "block colour is bad", "colour block"),
        ("b", "block place is bad", "place"),
        ("cc", "block _ is bad", ""),
    ];
    assert_eq!(grouped(&rows), ["b cc aaa"]);
}

#[test]
fn a_word_is_the_tools_own_if_one_module_lacks_that_name() {
    let rows = [
        ("a", "bad Input", "Input"),
        ("b", "bad Output", "Output"),
        ("c", "bad Input", ""),
    ];
    assert_eq!(grouped(&rows), ["a c", "b"]);
}

#[test]
fn invalid_modules_are_apart() {
    assert_eq!(
        grouped(&[("a", "boom", ""), ("!b", "boom", "")]),
        ["a", "!b"]
    );
}

#[test]
fn a_bug_keeps_its_name_and_mark_when_an_earlier_signature_joins_it() {
    let mut first = bugs(
        &record(&[("a", "exit code 1: no room for zebra", "zebra")]),
        &[],
        &[],
    );
    first[0].new = false;
    let later = record(&[
        ("a", "exit code 1: no room for zebra", "zebra"),
        ("b", "exit code 1: no room for ant", "ant"),
        ("c", "SIGSEGV", ""),
    ]);
    let bugs = bugs(&later, &first, &[]);
    assert!(first[0].name.starts_with("no-room-for-zebra-"));
    assert_eq!(
        (&bugs[0].name, bugs[0].new, bugs[1].new),
        (&first[0].name, false, true)
    );
}

#[test]
fn a_merged_bug_never_takes_the_name_of_one_that_was_there() {
    let named = |signature| {
        let mut bugs = bugs(&record(&[("a", signature, "")]), &[], &[]);
        bugs[0].name = "taken".to_owned();
        bugs
    };
    let both = record(&[("a", "SIGABRT", ""), ("b", "SIGSEGV", "")]);
    for (own, merged, names) in [
        ("SIGABRT", "SIGSEGV", ["taken", "taken-2"]),
        ("SIGSEGV", "SIGABRT", ["taken-2", "taken"]),
    ] {
        let bugs = bugs(&both, &named(own), &named(merged));
        assert_eq!([&bugs[0].name, &bugs[1].name], names);
    }
}
