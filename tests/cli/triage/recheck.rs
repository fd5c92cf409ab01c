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
    let nowhere = ["triage", "--recheck", "-o", "in"];
    sandbox.run(&nowhere).fails(1, &["not a triage folder"]);
}
