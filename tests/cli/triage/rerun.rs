//! A second run does only what is new, and never mixes or damages what is there.

use super::*;

#[test]
fn a_second_run_tests_nothing_and_keeps_what_the_user_wrote() {
    let sandbox = orchard();
    triage(&sandbox, "out", &[]);
    let first = Output::read(&sandbox, "out");
    let report = first.path(first.bug(APPLE), "report.md");
    sandbox.write(&report, "Filed upstream.");
    let lost = sandbox.path(&first.path(first.bug(BERRY), ""));
    let results = first.results();
    std::fs::remove_dir_all(lost).unwrap();
    take_tests(&sandbox);

    let ran = triage(&sandbox, "out", &["-j3", "--timeout=50", "--confirm=1"]);
    assert_says(&ran.stdout, "Bugs: 2 (0 new");
    assert_eq!(take_tests(&sandbox), 0);
    let second = Output::read(&sandbox, "out");
    assert_eq!(second.groups(), first.groups());
    assert_eq!(second.results(), results);
    assert_eq!(sandbox.read(&report), b"Filed upstream.");
}

#[test]
fn new_files_join_their_bugs_and_new_bugs_are_marked() {
    let sandbox = orchard();
    triage(&sandbox, "out", &[]);
    take_tests(&sandbox);
    sandbox.write("in/b2", module("berry", 1));
    triage(&sandbox, "out", &[]);
    assert_eq!(take_tests(&sandbox), 1);

    sandbox.write("in/c", module("cherry", 0));
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 3 (1 new");
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug(BERRY)), ["b", "b2"]);
    let marks = [APPLE, BERRY, CHERRY].map(|words| out.bug(words)["new"] == true);
    assert_eq!(marks, [false, false, true]);
    out.assert_reduced_to(out.bug(CHERRY), "cherry");
}

#[test]
fn a_bug_outlives_its_file() {
    let sandbox = with_files(&[("crash-0", "apple", 0), ("crash-1", "berry", 0)]);
    triage(&sandbox, "out", &[]);
    sandbox.write("in/crash-0", module("cherry", 0));
    std::fs::remove_file(sandbox.path("in/crash-1")).unwrap();
    let ran = triage(&sandbox, "out", &[]);
    assert_says(&ran.stdout, "Bugs: 3 (1 new, 0 met while reducing");
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug(CHERRY)), ["crash-0"]);
    out.assert_reduced_to(out.bug(APPLE), "apple");
    out.assert_reduced_to(out.bug(BERRY), "berry");
}

#[test]
fn another_test_is_refused() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &[]);
    let before = sandbox.read("out/triage.json");
    take_tests(&sandbox);
    for flags in [
        &["--crash", "./tool.sh {} -O"][..],
        &["--expect", "rotten"],
        &["--no-validate"],
        &["--cwd", "in"],
    ] {
        let phrases = ["another test", "--crash ./tool.sh\n", flags[0]];
        sandbox.run(&arguments("out", flags)).fails(2, &phrases);
    }
    assert_eq!(take_tests(&sandbox), 0);
    assert_eq!(sandbox.read("out/triage.json"), before);
}

#[test]
fn a_folder_of_other_things_is_left_alone() {
    let sandbox = orchard();
    sandbox.write("site/index.html", "mine");
    sandbox.write("tracker/triage.json", "[]");
    for (folder, code, phrase, files) in [
        (
            "site",
            2,
            "neither empty nor a triage folder",
            "index.html\n",
        ),
        ("tracker", 1, "triage.json", "triage.json\n"),
    ] {
        sandbox.run(&arguments(folder, &[])).fails(code, &[phrase]);
        assert_eq!(run(shell(&sandbox, "ls -A $0").arg(folder)).stdout, files);
    }
    sandbox.run(&arguments("hook", &[])).fails(1, &["\"hook\""]);
}

#[test]
fn what_the_user_changed_outlasts_a_better_module() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    let out = Output::read(&sandbox, "out");
    let path = |file| out.path(out.bug(APPLE), file);
    let script = sandbox.read(&path("reproduce.sh"));
    for file in ["report.md", "reduced.spv", "reproduce.sh"] {
        sandbox.write(&path(file), format!("my {file}\n"));
    }
    triage(&sandbox, "out", &[]);

    let after = Output::read(&sandbox, "out");
    after.assert_reduced_to(after.bug(APPLE), "apple");
    assert!(contains(&sandbox.read(&path("report.md")), APPLE));
    let aside = run(shell(&sandbox, "cat $0edited-* | sort").arg(path("")));
    assert_eq!(aside.stdout, "my reduced.spv\nmy report.md\n");
    // There is no new script, so the user's stays in its place.
    assert_ne!(sandbox.read(&path("reproduce.sh")), script);
}

#[test]
fn files_that_have_moved_count_once_and_are_reduced() {
    let sandbox = orchard();
    let line = ["triage", "old", "-o", "out", "--crash", "./tool.sh"];
    run(&mut shell(&sandbox, "mv in old")).succeeds();
    run(sandbox.command(&line).arg("--step-limit=0")).succeeds();
    run(&mut shell(&sandbox, "mv old in; mv in/a-large in/renamed")).succeeds();

    // Only the renamed file is on record twice.
    assert_says(
        &triage(&sandbox, "out", &["--per-bug=3"]).stdout,
        "Files: 6 ",
    );
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.bug(APPLE)["reductions"].as_array().unwrap().len(), 3);
    assert_eq!(out.members(out.bug(BERRY)), ["b"]);
}

#[test]
fn more_retries_give_files_that_did_not_fail_another_test() {
    let sandbox = with_files(&[("a", "plum", 0)]);
    for (retries, tests) in [("0", 1), ("2", 3), ("2", 0), ("1", 0)] {
        triage(&sandbox, "out", &["--retries", retries]);
        assert_eq!(take_tests(&sandbox), tests, "{retries}");
    }
}

#[test]
fn the_same_words_for_another_program_are_refused() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &[]);
    let line = "mkdir -p build; cd build; spv-reduce triage ../in -o ../out --crash ./tool.sh";
    // There is nothing to do, so the tool is not missed.
    run(&mut shell(&sandbox, line)).succeeds();
    sandbox.script("build/tool.sh", "exit 0");
    run(&mut shell(&sandbox, line)).fails(2, &["build/./tool.sh", "differs"]);

    run(&mut shell(&sandbox, "mv tool.sh build")).succeeds();
    run(&mut shell(&sandbox, line)).succeeds();
    let ran = sandbox
        .run(&["triage", "--recheck", "-o", "out"])
        .succeeds();
    assert_says(&ran.stdout, "still fails");
}

#[test]
fn a_reduction_that_cannot_go_on_keeps_its_smaller_module() {
    let sandbox = with_files(&[("a", "apple", 0), ("a2", "apple", 1)]);
    triage(&sandbox, "whole", &["--step-limit=0"]);
    triage(&sandbox, "out", &["--step-limit=3"]);
    let before = Output::read(&sandbox, "out").results();
    sandbox.write("hook", "exit 0");
    triage(&sandbox, "out", &[]);
    sandbox.run(&["merge", "whole", "-o", "out"]).succeeds();
    assert_eq!(Output::read(&sandbox, "out").results(), before);
}

#[test]
fn a_reduction_during_which_the_tool_stopped_failing_goes_on_later() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write("hook", r#"[ $(wc -l <"$SANDBOX/tests") -le 2 ] || exit 0"#);
    let ran = triage(&sandbox, "out", &[]);
    assert_says(&ran.stderr, "has stopped showing the bug");
    assert_says(&ran.stdout, "1 unfinished");

    sandbox.write("hook", "");
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple");
}

#[test]
fn files_that_never_fail_again_do_not_shut_out_a_later_one() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "apple", 1), ("c", "apple", 2)]);
    let hook = r#"grep -q apple_pie "$1" || [ $(wc -l <"$SANDBOX/tests") -le 3 ] || exit 0"#;
    sandbox.write("hook", hook);
    assert_says(&triage(&sandbox, "out", &[]).stdout, "1 unfinished");
    sandbox.write("in/steady", module("apple_pie", 3));
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple_pie");
}

/// The tool fails on the first module that has lost its fruit.
const ONE_FALSE_ALARM: &str =
    r#"[ -z "$fruit" ] && mkdir "$SANDBOX/alarm" 2>/dev/null && fruit=apple"#;

#[test]
fn a_module_that_failed_by_chance_is_no_result() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write("hook", ONE_FALSE_ALARM);
    assert_says(&triage(&sandbox, "out", &[]).stdout, "0 unfinished");
    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple");
}

#[test]
fn a_flaky_bug_gets_the_chances_in_a_recheck_that_it_was_found_to_need() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write(
        "hook",
        r#"[ $(($(wc -l <"$SANDBOX/tests") % 2)) = 1 ] || exit 0"#,
    );
    triage(&sandbox, "out", &["--step-limit=1"]);
    sandbox.write("tests", "\n");
    let ran = sandbox.run(&["triage", "--recheck", "-o", "out"]);
    assert_says(&ran.stdout, "still fails");
}

#[test]
fn each_run_tries_three_modules_of_a_bug_that_has_gone() {
    let sandbox = with_files(&[]);
    for padding in 0..7 {
        sandbox.write(&format!("in/{padding}"), module("apple", padding));
    }
    sandbox.write("hook", r#"[ $(wc -l <"$SANDBOX/tests") -le 7 ] || exit 0"#);
    // Each has the 14 chances of an input.
    for modules in [3, 6, 9] {
        triage(&sandbox, "out", &[]);
        assert_eq!(sandbox.lines("tests").len(), 7 + 14 * modules);
    }
}

#[test]
fn a_module_that_never_reached_the_driver_is_tried_again() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    let mut record = Output::read(&sandbox, "out").json;
    for file in record["files"].as_object_mut().unwrap().values_mut() {
        *file = serde_json::json!({"digest": file["digest"], "verdict": "untested", "reason": "no device"});
    }
    sandbox.write("out/triage.json", record.to_string());
    assert_says(&triage(&sandbox, "out", &[]).stdout, "(1 failing)");
}
