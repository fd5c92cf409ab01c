//! The pool of slots, and the limits of a test and of a bug.

use super::*;

#[test]
fn all_reductions_share_the_slots() {
    let sandbox = orchard();
    sandbox.write("in/c", module("cherry", 0));
    // A cancelled test cannot release a lock, so each looks for a living holder of its slot instead.
    let hook = r#"slot=$SANDBOX/slot-$SPV_REDUCE_SLOT
        [ -s "$slot" ] && kill -0 "$(cat "$slot")" 2>/dev/null && touch "$SANDBOX/shared"
        echo $$ >"$slot"
        until [ -e "$SANDBOX/slot-0" ] && [ -e "$SANDBOX/slot-1" ]; do sleep 0.01; done
        sleep 0.01"#;
    sandbox.write("hook", hook);
    triage(&sandbox, "out", &["-j2", "--per-bug=2"]);
    let slots = run(&mut shell(&sandbox, "echo slot-*")).stdout;
    assert_eq!(slots, "slot-0 slot-1\n");
    assert!(!sandbox.path("shared").exists());
    assert_eq!(Output::read(&sandbox, "out").bugs().len(), 3);
}

#[test]
fn each_bug_gets_its_number_of_tests_and_the_next_run_goes_on() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    let ran = triage(&sandbox, "out", &["--step-limit", "2"]);
    assert_says(&ran.stdout, "2 unfinished");
    // For each: the file's test, and the tests of the turn's start and of its result.
    assert!(take_tests(&sandbox) <= 2 * (2 + 3));
    let out = Output::read(&sandbox, "out");
    for signature in [APPLE, BERRY] {
        assert_eq!(out.best(out.bug(signature))["state"], "waiting");
        run(&mut out.reproducer(out.bug(signature))).fails(1, &[signature]);
    }

    assert_says(&triage(&sandbox, "out", &[]).stdout, "0 unfinished");
    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple");
    out.assert_reduced_to(out.bug(BERRY), "berry");
    let assembly = sandbox.read(&out.path(out.bug(APPLE), "reduced.spvasm"));
    assert!(!contains(&assembly, "hay"));
}

#[test]
fn a_bug_that_takes_too_long_makes_way_for_the_next() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    let hook = r#"cmp -s "$1" "$SANDBOX/in/a" || cmp -s "$1" "$SANDBOX/in/b" || exec sleep 1000"#;
    sandbox.write("hook", hook);
    let ran = triage(&sandbox, "out", &["--time-limit=0.3", "--timeout=1000"]);
    assert_eq!(ran.stderr.matches("Stopped at the limit").count(), 2);

    sandbox.write("hook", "");
    assert_says(&triage(&sandbox, "out", &[]).stdout, "0 unfinished");
}

#[test]
fn results_that_a_limit_kept_apart_are_merged_later() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "apple", 1)]);
    let test = r#"! "$SANDBOX/tool.sh" {}"#;
    let line = ["triage", "in", "-o", "out", "--test", test];
    run(sandbox.command(&line).arg("--step-limit=0")).succeeds();
    let before = Output::read(&sandbox, "out").groups();
    assert_eq!(before.len(), 2);
    assert_says(&sandbox.run(&line).succeeds().stdout, "Bugs: 1 (0 new");
    let out = Output::read(&sandbox, "out");
    assert!(before.contains_key(name(&out.bugs()[0])));
    assert_eq!(Vec::from_iter(out.groups().into_values()), [["a", "b"]]);
    out.assert_no_stale_folders();
}

#[test]
fn a_file_that_times_out_is_tried_again_only_with_more_time() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write("hook", "exec sleep 1000");
    let ran = triage(&sandbox, "out", &["--timeout=0.2"]);
    assert_says(&ran.stdout, "1 timed out");

    sandbox.write("hook", "");
    take_tests(&sandbox);
    triage(&sandbox, "out", &["--timeout=0.2"]);
    assert_eq!(take_tests(&sandbox), 0);
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 1 (1 new");
}

#[test]
fn messages_that_never_repeat_do_not_keep_a_run_going() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write(
        "hook",
        r#"echo "error: $(cksum <"$1" | tr 0-9 g-p)" >&2; exit 1"#,
    );
    let ran = triage(&sandbox, "out", &["-j2", "--step-limit=12"]);
    assert_eq!(ran.stderr.matches("give --expect").count(), 1);
    // Both slots may take the last place at once.
    assert!((53..=54).contains(&Output::read(&sandbox, "out").bugs().len()));
}
