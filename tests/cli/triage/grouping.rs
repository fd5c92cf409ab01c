//! Which files make one bug, which of them are reduced, and what a bug's folder holds.

use super::*;

#[test]
fn the_smallest_file_of_each_signature_is_reduced() {
    let sandbox = orchard();
    let ran = triage(&sandbox, "out", &[]);
    let counts = "Bugs: 2 (2 new, 0 met while reducing, 0 unfinished)";
    assert_says(&ran.stdout, counts);

    let out = Output::read(&sandbox, "out");
    assert_eq!(out.json["version"], 1);
    assert_eq!(out.json["complete"], true);
    assert_eq!(out.json["reductions"].as_object().unwrap().len(), 2);
    let members = ["a-small", "deep/a-medium", "a-large"];
    assert_eq!(out.members(&out.bugs()[0]), members);
    for (signature, fruit) in [(APPLE, "apple"), (BERRY, "berry")] {
        let bug = out.bug(signature);
        out.assert_reduced_to(bug, fruit);
        assert_eq!(out.best(bug)["file"], bug["files"][0]);
        let has = |file, text| contains(&sandbox.read(&out.path(bug, file)), text);
        assert!(has("reduced.spvasm", fruit) && has("report.md", signature));
        assert_says(&ran.stdout, name(bug));
    }
    assert!(sandbox.path("out/index.html").exists());
    assert_eq!(sandbox.read("in/a-small"), module("apple", 0));
}

#[test]
fn a_folder_is_named_by_its_signature_alone() {
    let names = |files| {
        let sandbox = with_files(files);
        let ran = triage(&sandbox, "out", &["--step-limit", "1", "-q"]);
        assert_eq!(ran.stdout + &ran.stderr, "");
        name(Output::read(&sandbox, "out").bug(APPLE)).to_owned()
    };
    let alone = names(&[("x", "apple", 0)]);
    assert_eq!(alone, names(&[("a", "berry", 0), ("y", "apple_pie", 3)]));
    assert!(alone.starts_with("the-core-is-rotten-"), "{alone}");
}

#[test]
fn ids_names_and_paths_in_a_message_split_no_bug() {
    let sandbox = with_files(&[("a", "apple_pie", 0), ("b", "apple_tart", 5)]);
    let complain = r#"[ -z "$fruit" ] || {
        echo "$1: error: cannot cast %$(wc -c <"$1") to $(grep -a -o 'apple[a-z_]*' "$1")" >&2
        exit 1
    }"#;
    sandbox.write("hook", complain);
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug("cannot cast")), ["a", "b"]);
}

#[test]
fn invalid_modules_are_grouped_apart_and_reduced() {
    let sandbox = with_files(&[("valid", "apple", 0)]);
    let invalid = source("apple", 0).replace("OpFMul %float", "OpFMul %void");
    sandbox.write("in/invalid", binary(&invalid));
    triage(&sandbox, "out", &[]);

    let out = Output::read(&sandbox, "out");
    let [valid, invalid] = out.bugs() else {
        panic!("{:#}", out.json)
    };
    assert_eq!(out.members(valid), ["valid"]);
    assert_eq!(out.members(invalid), ["invalid"]);
    assert!(name(invalid).starts_with("invalid-module-"));
    assert!(out.file("invalid")["invalid"].is_string());
    out.assert_reduced_to(invalid, "apple");
}

#[test]
fn per_bug_reduces_more_distinct_files_also_later() {
    let sandbox = orchard();
    sandbox.write("in/a-small-copy", module("apple", 0));
    let reduced = |count| {
        triage(&sandbox, "out", &["--per-bug", count, "-j3"]);
        let out = Output::read(&sandbox, "out");
        let digests = out.bug(APPLE)["reductions"].as_array().unwrap().iter();
        let files = digests.map(|digest| {
            let reduction = &out.json["reductions"][digest.as_str().unwrap()];
            assert_eq!(reduction["state"], "done");
            let file = reduction["file"].as_str().unwrap();
            file.rsplit('/').next().unwrap().to_owned()
        });
        Vec::from_iter(std::collections::BTreeSet::from_iter(files))
    };
    assert_eq!(reduced("2"), ["a-medium", "a-small"]);
    assert_eq!(reduced("9"), ["a-large", "a-medium", "a-small"]);
}

#[test]
fn another_member_stands_in_for_a_file_that_fails_only_once() {
    let sandbox = with_files(&[("flaky", "apple_once", 0), ("steady", "apple", 1)]);
    let once = r#"grep -q apple_once "$1" && ! mkdir "$SANDBOX/seen" 2>/dev/null && exit"#;
    sandbox.write("hook", format!("{once} 0"));
    assert_says(&triage(&sandbox, "out", &[]).stderr, "did not fail again");
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug(APPLE)), ["flaky", "steady"]);
    out.assert_reduced_to(out.bug(APPLE), "apple");
}

#[test]
fn a_failure_met_while_reducing_becomes_a_bug_of_its_own() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    // Without their fruit, the candidates of both fail in a third way.
    sandbox.write("hook", r#"[ -n "$fruit" ] || fruit=cherry"#);
    let ran = triage(&sandbox, "out", &["-j2"]);
    assert_says(&ran.stdout, "Bugs: 3 (3 new, 1 met while reducing, 0 unf");

    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple");
    let met = out.bug(CHERRY);
    assert_eq!(out.members(met), [""; 0]);
    assert_eq!(out.best(met)["file"], Value::Null);
    assert_eq!(out.best(met)["state"], "done");
    run(&mut out.reproducer(met)).fails(1, &[CHERRY]);
}

#[test]
fn a_validator_judges_files_and_met_failures_with_only_one_slot() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    sandbox.write("hook", r#"[ -n "$fruit" ] || fruit=cherry"#);
    triage(&sandbox, "out", &["--validator", "! grep -q berry {}"]);

    let out = Output::read(&sandbox, "out");
    assert!(out.file("b")["invalid"].is_string());
    out.assert_reduced_to(out.bug(APPLE), "apple");
    assert_eq!(out.best(out.bug(CHERRY))["state"], "done");
}

#[test]
fn with_a_script_every_file_is_reduced_and_equal_results_are_merged() {
    let sandbox = orchard();
    sandbox.script("test.sh", r#"! "$SANDBOX/tool.sh" "$1""#);
    let line = ["triage", "in", "-o", "out", "--test", "./test.sh"];
    sandbox.run(&line).succeeds();

    let out = Output::read(&sandbox, "out");
    let [apple, berry] = out.bugs() else {
        panic!("{:#}", out.json)
    };
    assert_eq!(out.members(apple), ["a-small", "deep/a-medium", "a-large"]);
    assert_eq!(apple["reductions"].as_array().unwrap().len(), 3);
    out.assert_reduced_to(apple, "apple");
    out.assert_reduced_to(berry, "berry");
    assert_eq!(out.file("fine")["verdict"], "not-failing");
    out.assert_no_stale_folders();

    take_tests(&sandbox);
    assert_says(&sandbox.run(&line).succeeds().stdout, "Bugs: 2 (0 new");
    assert_eq!(take_tests(&sandbox), 0);
}

#[test]
fn a_failing_file_that_no_result_places_is_not_passed_over_in_silence() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    let once = r#"mkdir "$SANDBOX/seen" && test -s {}"#;
    let ran = sandbox.run(&["triage", "in", "-o", "out", "--test", once]);
    assert_says(&ran.succeeds().stdout, "in no bug: 1");
}

#[test]
fn equal_hangs_are_merged_and_a_crash_among_their_candidates_is_kept() {
    let sandbox = with_files(&[]);
    // Each hang costs its second, so there is little to remove.
    let start = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        OpSourceExtension \"apple\"\nOpSourceExtension";
    for (path, extra) in [("in/a", "hay"), ("in/b", "haystack")] {
        sandbox.write(path, binary(&format!("{start} \"{extra}\"")));
    }
    let hook = r#"[ "$fruit" = apple ] && exec sleep 1000; fruit=cherry"#;
    sandbox.write("hook", hook);
    let test = ["--hang", "./tool.sh", "--hang-after", "1"];
    let line = [&["triage", "in", "-o", "out", "-j2"], &test[..]].concat();
    sandbox.run(&line).succeeds();

    let out = Output::read(&sandbox, "out");
    assert_eq!(out.bugs().len(), 2, "{:#}", out.json);
    assert_eq!(out.members(&out.bugs()[0]), ["a", "b"]);
    out.assert_reduced_to(&out.bugs()[0], "apple");
    assert_eq!(out.best(out.bug(CHERRY))["state"], "done");
    run(&mut out.reproducer(out.bug(CHERRY))).fails(1, &[CHERRY]);
}
