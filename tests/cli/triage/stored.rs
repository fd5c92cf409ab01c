//! Folders that earlier releases wrote open whole, and damaged ones are left as they are.

use super::*;

/// A run of `TOOL` that was killed, with reductions in every state. It must always open, so it never
/// changes.
const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/triage-v1/.");

/// Later releases may add fields.
#[track_caller]
fn assert_holds(now: &Value, stored: &Value) {
    match (stored, now) {
        (Value::Object(fields), _) => {
            (fields.iter()).for_each(|(name, field)| assert_holds(&now[name], field))
        }
        (Value::Array(stored), Value::Array(now)) if stored.len() == now.len() => {
            (now.iter().zip(stored)).for_each(|(now, stored)| assert_holds(now, stored))
        }
        _ => assert_eq!(now, stored),
    }
}

#[test]
fn a_folder_of_version_1_opens_whole_and_its_run_goes_on() {
    let sandbox = with_files(&[]);
    run(shell(&sandbox, r#"cp -R "$0" ."#).arg(VERSION_1)).succeeds();
    let mut stored = Output::read(&sandbox, "out");
    // Only the journal has this bug's reduction.
    stored.json["bugs"][1]["reductions"] = ["d4551662b37bd3dc"].into();
    sandbox.run(&["merge", "out"]).succeeds();
    let merged = Output::read(&sandbox, "merged");
    for field in ["test", "complete", "shards", "files", "reductions", "bugs"] {
        assert_holds(&merged.json[field], &stored.json[field]);
    }
    assert_eq!(merged.best(merged.bug(CHERRY))["state"], "running");
    assert_eq!(
        merged.reduced(merged.bug(APPLE)),
        stored.reduced(stored.bug(APPLE))
    );

    let ran = triage(&sandbox, "out", &[]);
    assert_says(
        &ran.stdout,
        "Bugs: 5 (1 new, 1 met while reducing, 0 unfinished)",
    );
    assert_eq!(ran.stderr.matches("Reduced").count(), 2);
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.groups(), stored.groups());
    out.assert_reduced_to(out.bug(BERRY), "berry");
    out.assert_reduced_to(out.bug(CHERRY), "cherry");
    assert_eq!(
        run(&mut shell(&sandbox, "find -name 'edited-*'")).stdout,
        ""
    );
}

#[test]
fn bugs_keep_their_names_and_files_when_signatures_have_changed() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0), ("c", "cherry", 0)]);
    // The first release took this line for the signature, as we do while no harmless module prints it.
    let noise = "echo 'error: no display' >&2";
    sandbox.write(
        "hook",
        format!("case $fruit in apple|berry) {noise};; esac"),
    );
    triage(&sandbox, "out", &[]);
    let text = String::from_utf8(sandbox.read("out/triage.json")).unwrap();
    let mut json: Value = serde_json::from_str(&text.replace(r#""scheme": 1,"#, "")).unwrap();
    let known = ["arguments", "inputs", "folder"];
    (json["test"].as_object_mut().unwrap()).retain(|field, _| known.contains(&field.as_str()));
    sandbox.write("out/triage.json", json.to_string());
    let mut groups = Output::read(&sandbox, "out").groups();
    assert_eq!(groups.len(), 2);

    sandbox.write("hook", noise);
    sandbox.write("noise", "error: no display");
    let ran = sandbox.run(&[&["triage", "--recheck", "-o", "out"], &CRASH[..]].concat());
    assert_eq!(ran.succeeds().stdout.matches("still fails").count(), 2);
    sandbox.write("in/d", module("apple", 3));
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 2 (0 new");
    let out = Output::read(&sandbox, "out");
    groups
        .get_mut(name(out.bug("no display")))
        .unwrap()
        .push("d".to_owned());
    assert_eq!(out.groups(), groups);

    triage(&sandbox, "afresh", &[]);
    assert_eq!(Output::read(&sandbox, "afresh").bugs().len(), 3);
}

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
    let copy = "rm -r out/reductions; cp -r out one; cp -r out other";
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

#[test]
fn what_the_user_changed_in_such_a_copy_is_neither_lost_nor_taken_for_ours() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    triage(&sandbox, "better", &[]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    let out = Output::read(&sandbox, "out");
    sandbox.write(&out.path(out.bug(APPLE), "report.md"), "my notes");
    sandbox.write(&out.path(out.bug(APPLE), "screen.png"), "my picture");
    sandbox.write(&out.path(out.bug(BERRY), "reduced.spv"), module("plums", 0));
    run(&mut shell(&sandbox, "rm -r out/reductions")).succeeds();

    let ran = sandbox
        .run(&["triage", "--recheck", "-o", "out"])
        .succeeds();
    assert_says(&ran.stdout, "unknown: its reduced.spv is gone");
    assert_says(&sandbox.run(&["merge", "out"]).stdout, "Bugs: 2 ");
    sandbox.run(&["merge", "better", "-o", "out"]).succeeds();
    assert_eq!(out.results(), Output::read(&sandbox, "better").results());
    let kept = run(&mut shell(
        &sandbox,
        "grep -rlaE 'my notes|my picture|plums' out/bugs",
    ));
    assert_eq!(kept.stdout.lines().count(), 3);
}
