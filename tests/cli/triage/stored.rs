//! Folders that earlier releases wrote open whole, and damaged ones are left as they are.

use super::*;

#[test]
fn a_damaged_or_newer_record_is_named_and_kept() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    let good = String::from_utf8(sandbox.read("out/triage.json")).unwrap();
    let name = name(Output::read(&sandbox, "out").bug(APPLE)).to_owned();
    for (text, phrase) in [
        (good[..good.len() / 2].to_owned(), "is damaged"),
        (String::new(), "is damaged"),
        (good.replace(&name, "../../in"), "is damaged"),
        (r#"{"version": 2}"#.to_owned(), "format version 2"),
    ] {
        sandbox.write("out/triage.json", &text);
        for line in [
            arguments("out", &[]),
            vec!["triage", "--recheck", "-o", "out"],
            vec!["merge", "out"],
        ] {
            sandbox.run(&line).fails(1, &["triage.json", phrase]);
            assert_eq!(sandbox.read("out/triage.json"), text.as_bytes());
        }
    }
    // As an editor on Windows saves it.
    let saved = format!("\u{feff}{}", good.replace('\n', "\r\n"));
    sandbox.write("out/triage.json", saved);
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 1 (0 new");
}

#[test]
fn only_the_last_line_of_a_journal_may_be_cut_short() {
    let sandbox = with_files(&[("a", "plum", 0)]);
    triage(&sandbox, "out", &[]);
    sandbox.write("out/journal.jsonl", "{\"file\":[\n");
    let ran = sandbox.run(&arguments("out", &[]));
    ran.fails(1, &["journal.jsonl", "entry 1"]);
    sandbox.write("out/journal.jsonl", "{\"file\":[");
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Files: 1 ");
}

#[test]
fn a_folder_that_was_copied_without_its_reductions_still_serves() {
    let sandbox = orchard();
    triage(&sandbox, "out", &["--per-bug=2"]);
    let results = Output::read(&sandbox, "out").results();
    let copy = "rm -r out/reductions out/bugs/*/.written; cp -r out one; cp -r out other";
    run(&mut shell(&sandbox, copy)).succeeds();

    sandbox.run(&["merge", "out"]).succeeds();
    let ran = sandbox
        .run(&["triage", "--recheck", "-o", "one"])
        .succeeds();
    assert_eq!(ran.stdout.matches("still fails").count(), 2);
    take_tests(&sandbox);
    triage(&sandbox, "other", &[]);
    assert_eq!(take_tests(&sandbox), 0);
    for folder in ["merged", "one", "other"] {
        let out = Output::read(&sandbox, folder);
        assert_eq!(out.results(), results);
        run(&mut out.reproducer(out.bug(APPLE))).fails(1, &[APPLE]);
    }

    run(&mut shell(&sandbox, "rm -r out/bugs")).succeeds();
    triage(&sandbox, "out", &[]);
    assert_eq!(Output::read(&sandbox, "out").results(), results);
}
