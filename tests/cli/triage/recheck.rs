//! `--recheck` tells which bugs today's tool still has.

use super::*;

const NEXT_VERSION: &str = "case $fruit in apple) exit 0 ;; berry) fruit=cherry ;; esac";

fn with_three_bugs() -> Sandbox {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0), ("c", "cherry", 0)]);
    triage(&sandbox, "out", &["--step-limit=3"]);
    take_tests(&sandbox);
    sandbox
}

fn statuses(sandbox: &Sandbox) -> [Value; 3] {
    let out = Output::read(sandbox, "out");
    [APPLE, BERRY, CHERRY].map(|words| out.bug(words)["recheck"]["status"].clone())
}

#[test]
fn the_stored_test_runs_once_for_each_bug_from_any_folder() {
    let sandbox = with_three_bugs();
    let results = Output::read(&sandbox, "out").results();
    std::fs::remove_dir_all(sandbox.path("in")).unwrap();
    let line = "cd out/bugs; spv-reduce triage --recheck -o ..";
    let ran = run(&mut shell(&sandbox, line)).fails(0, &["--crash ./tool.sh"]);
    assert_says(&ran.stdout, "Fixed: 0 of 3");
    assert_eq!(statuses(&sandbox), ["still-fails"; 3]);
    assert_eq!(take_tests(&sandbox), 3);

    sandbox.write("hook", NEXT_VERSION);
    let ran = run(&mut shell(&sandbox, line)).succeeds();
    assert_says(&ran.stdout, "Fixed: 1 of 3");
    assert_says(&ran.stdout, CHERRY);
    let expected = ["fixed", "fails-differently", "still-fails"];
    assert_eq!(statuses(&sandbox), expected);
    assert_eq!(Output::read(&sandbox, "out").results(), results);

    let ran = sandbox.run(&["triage", "--recheck", "-qo", "out"]);
    assert_eq!((ran.code, ran.stdout + &ran.stderr), (Some(0), "".into()));
}

#[test]
fn a_given_test_is_used_but_does_not_replace_the_stored_one() {
    let sandbox = with_three_bugs();
    let hook = r#". "$SANDBOX/hook""#;
    sandbox.script("next.sh", &TOOL.replace(hook, NEXT_VERSION));
    let line = ["triage", "--recheck", "-o", "out", "--crash", "./next.sh"];
    sandbox.run(&line).succeeds();
    let expected = ["fixed", "fails-differently", "still-fails"];
    assert_eq!(statuses(&sandbox), expected);

    // A file that comes later shows that the bug is there.
    sandbox.write("in/a2", module("apple", 1));
    triage(&sandbox, "out", &["--step-limit=1"]);
    let [apple, berry, _] = statuses(&sandbox);
    assert_eq!((apple, berry), (Value::Null, "fails-differently".into()));
}

#[test]
fn a_test_that_gives_no_answer_fixes_nothing() {
    let sandbox = with_three_bugs();
    let line = ["triage", "--recheck", "-o", "out", "-j3", "--timeout=0.2"];
    sandbox.write("hook", "exec sleep 1000");
    assert_says(&sandbox.run(&line).succeeds().stdout, "Fixed: 0 of 3");
    assert_eq!(statuses(&sandbox), ["unknown"; 3]);

    std::fs::remove_file(sandbox.path("tool.sh")).unwrap();
    sandbox.run(&line[..4]).fails(1, &["cannot start"]);
    assert_eq!(statuses(&sandbox), [Value::Null, Value::Null, Value::Null]);
    let nowhere = ["triage", "--recheck", "-o", "in"];
    sandbox.run(&nowhere).fails(1, &["not a triage folder"]);
}

#[test]
fn given_flags_change_only_their_part_of_the_stored_test() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(
        &sandbox,
        "out",
        &["--step-limit=0", "--expect=core", "--cwd=in"],
    );
    for flags in ["--memory-limit 8G", "--crash ../../tool.sh"] {
        let line = format!("cd out/bugs; spv-reduce triage --recheck -o .. {flags}");
        let ran = run(&mut shell(&sandbox, &line)).fails(0, &[flags, "--expect core"]);
        assert_says(&ran.stdout, "still fails");
    }
    sandbox.write("hook", "echo 'error: no such flag' >&2; exit 2");
    let ran = sandbox.run(&["triage", "--recheck", "-o", "out"]);
    assert_says(&ran.stdout, "fails differently: exit code 2");
    let other = ["triage", "--recheck", "-o", "out", "--test", "./tool.sh"];
    sandbox.run(&other).fails(2, &["found with --crash"]);
}

#[test]
fn a_script_whose_tool_is_missing_fixes_nothing() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    sandbox.script(
        "test.sh",
        r#""$SANDBOX/tool.sh" "$1"; exit $(($? == 127 ? 127 : $? != 1))"#,
    );
    sandbox
        .run(&[
            "triage",
            "in",
            "-o",
            "out",
            "--step-limit=0",
            "--test",
            "./test.sh",
        ])
        .succeeds();
    let line = ["triage", "--recheck", "-o", "out"];
    sandbox.write("hook", r#"[ "$fruit" = berry ] || exit 127"#);
    let ran = sandbox.run(&line).succeeds();
    assert_says(&ran.stdout, "unknown: cannot start");
    assert_says(&ran.stdout, "Fixed: 0 of 2");
    sandbox.write("hook", "exit 127");
    sandbox.run(&line).fails(1, &["cannot start"]);
}

#[test]
fn a_flaky_bug_is_not_taken_for_fixed() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    let every_third = r#"[ $(($(wc -l <"$SANDBOX/tests") % 3)) = 0 ] || exit 0"#;
    sandbox.write("hook", every_third);
    triage(&sandbox, "shard", &["--retries=2", "--step-limit=0"]);
    sandbox.run(&["merge", "shard", "-o", "out"]).succeeds();
    take_tests(&sandbox);
    let line = ["triage", "--recheck", "-o", "out"];
    assert_says(&sandbox.run(&line).stdout, "still fails");

    sandbox.write("hook", r#"mkdir "$SANDBOX/seen" 2>/dev/null || exit 0"#);
    triage(&sandbox, "once", &[]);
    let line = ["triage", "--recheck", "-o", "once"];
    assert_says(
        &sandbox.run(&line).stdout,
        "unknown: its module never failed twice",
    );
    for (hook, status) in [("", "still fails"), ("exit 0", "Fixed: 1 of 1")] {
        sandbox.write("hook", hook);
        assert_says(&sandbox.run(&line).stdout, status);
    }
}

#[test]
fn a_flag_may_refine_the_stored_kind_of_test() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.script("check.sh", "exit 0");
    triage(
        &sandbox,
        "out",
        &["--step-limit=0", "--validator=./check.sh"],
    );
    let recheck = |flags: &str| {
        let line = format!("cd out; spv-reduce triage --recheck -o . {flags}");
        run(&mut shell(&sandbox, &line))
    };
    assert_says(&recheck("--expect jam").stdout, "fails differently");
    assert_says(&recheck("--expect rotten").stdout, "still fails");
    assert_says(&recheck("--crash ../tool.sh").stdout, "still fails");
    recheck("--hang-after 5").fails(2, &["--hang-after", "--crash"]);
    let line = ["triage", "in", "-o", "new", "--test=true", "--expect=jam"];
    sandbox.run(&line).fails(2, &["--crash"]);
    let ran = sandbox.run(&["triage", "in", "-o", "new", "--expect=jam"]);
    assert!(!ran.stderr.contains("Usage:"), "{}", ran.stderr);
    ran.fails(2, &["cannot use the test: the following", "--crash"]);
    sandbox.write("hook", "echo rotten; exit 12");
    assert_says(&recheck("--expect rotten").stdout, "fails differently");
}

#[test]
fn a_new_failure_under_an_old_path_outdates_a_recheck() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    sandbox.write("hook", "exit 0");
    let ran = sandbox.run(&["triage", "--recheck", "-o", "out"]);
    assert_says(&ran.stdout, "Fixed: 1 of 1");
    sandbox.write("hook", "");
    sandbox.write("in/a", module("apple", 1));
    triage(&sandbox, "out", &["--step-limit=0"]);
    assert!(Output::read(&sandbox, "out").bug(APPLE)["recheck"].is_null());
}

#[test]
fn relative_paths_follow_a_project_that_has_moved() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    let line = "mkdir -p old/work; cd old
        spv-reduce triage ../in -o out --crash ../tool.sh --cwd work --step-limit 0 -q
        cd ..; mv old new; cd new; spv-reduce triage --recheck -o out || [ $? = 2 ]
        spv-reduce triage --recheck -o out --crash ../tool.sh --cwd work -q
        spv-reduce triage --recheck -o out";
    assert_says(&run(&mut shell(&sandbox, line)).stdout, "still fails");
}
