//! With no flags, a test that lies costs tests and never the bug.

use std::sync::Mutex;

use spv_reduce::Reducer;

use crate::sandbox::{INPUT, OUTPUT, Run, SHADER, Sandbox, assemble, binary, contains};

/// In `body`, `$n` counts the runs from 1, and `bug` is the truth.
fn reduce(body: &str, flags: &[&str]) -> (Sandbox, Run) {
    let sandbox = Sandbox::new();
    let start = r#"echo >>"$SANDBOX/tally"; n=$(wc -l <"$SANDBOX/tally"); module=$1
        bug() { grep -q needle "$module"; }"#;
    sandbox.script("test.sh", &format!("{start}\n{body}"));
    let run = sandbox.reduce("./test.sh", &[&["-j1", "--report=r.json"], flags].concat());
    (sandbox, run)
}

#[test]
fn seeded_liars_never_lose_the_bug() {
    let has_bug = |words: &[u32]| contains(bytemuck::cast_slice(words), "needle");
    let (input, mut large) = (assemble(SHADER), 0);
    for (accidents, misses) in [(0.05, 0.0), (0.0, 0.5), (0.05, 0.5), (0.2, 0.0)] {
        for seed in 0..8 {
            let dice = Mutex::new(fastrand::Rng::with_seed(seed));
            let roll = || dice.lock().unwrap().f64();
            let test = |words: &[u32]| roll() < accidents || (has_bug(words) && roll() >= misses);
            let result = Reducer::new(test).jobs(1).reduce(&input).unwrap();
            assert!(has_bug(result.words()), "{accidents} {misses} {seed}");
            large += usize::from(result.instructions() > 14);
        }
    }
    assert!(large <= 3, "{large}");
}

#[test]
fn a_steady_test_is_called_steady() {
    let (sandbox, run) = reduce("bug", &[]);
    assert!(!run.succeeds().stdout.contains("Flaky"));
    let report = sandbox.json("r.json");
    assert_eq!(
        (&report["flaky"], &report["bug_rate"]),
        (&false.into(), &1.0.into())
    );
    assert_eq!(
        (&report["confirmed"], &report["complete"]),
        (&true.into(), &true.into())
    );
}

#[test]
fn one_accident_anywhere_is_taken_back() {
    let mut taken_back = 0;
    for accident in 2..8 {
        let (sandbox, run) = reduce(&format!("[ $n = {accident} ] || bug"), &[]);
        taken_back += usize::from(run.succeeds().stderr.contains("Going back"));
        sandbox.assert_reduced_to_needle(OUTPUT);
        assert_eq!(
            sandbox.json("r.json")["tests"],
            sandbox.lines("tally").len()
        );
    }
    assert!(taken_back > 0);
}

#[test]
fn a_bug_that_shows_every_other_time_is_measured() {
    let (sandbox, run) = reduce("[ $((n % 2)) = 0 ] && bug", &[]);
    assert!(run.succeeds().stdout.contains("Flaky: the bug shows in"));
    sandbox.assert_reduced_to_needle(OUTPUT);
    let report = sandbox.json("r.json");
    assert!(
        (0.35..0.7).contains(&report["bug_rate"].as_f64().unwrap()),
        "{report}"
    );
    assert_eq!(report["accident_rate"], 0.0);
}

#[test]
fn a_test_that_stops_working_ends_the_run_with_the_cause_and_the_last_result() {
    for (end, cause) in [
        ("no-such-tool", "not found"),
        ("false", "not find it interesting"),
    ] {
        let (sandbox, run) = reduce(&format!("[ $n -le 4 ] || {{ {end}; exit; }}; bug"), &[]);
        run.fails(1, &["stopped showing", cause, OUTPUT]);
        assert!(contains(&sandbox.read(OUTPUT), "needle"));
        assert!(sandbox.lines("tally").len() < 45);
    }
}

#[test]
fn a_candidate_that_times_out_once_is_asked_again_and_twice_leaves_the_run_incomplete() {
    for (slow, is_complete) in [("[ $n = 2 ]", true), ("[ $n = 2 ] || [ $n = 4 ]", false)] {
        let (sandbox, run) = reduce(&format!("{slow} && exec sleep 100; bug"), &["--timeout=2"]);
        assert_eq!(
            run.succeeds().stderr.contains("timed out twice"),
            !is_complete
        );
        assert_eq!(sandbox.json("r.json")["complete"], is_complete);
    }
}

#[test]
fn a_file_that_the_private_folder_lacks_is_found_out() {
    let sandbox = Sandbox::new();
    sandbox.script("helpers/never.sh", "exit 1");
    sandbox.write("out.spv", "a leftover");
    for (body, is_refused) in [
        ("! helpers/never.sh", true),
        ("! ./helpers/never.sh 2>/dev/null", true),
        ("! test -f helpers/never.sh", true),
        (r#"cp "$1" out.spv && cat out.spv >/dev/null"#, false),
        (r#"cd "$SANDBOX" && ! helpers/never.sh"#, false),
    ] {
        sandbox.script("test.sh", &format!("{body} && grep -q needle \"$1\""));
        let run = sandbox.reduce("./test.sh", &["--step-limit=1"]);
        match is_refused {
            true => run.fails(1, &["helpers/never.sh", "--cwd ."]),
            false => run.succeeds(),
        };
    }
    assert_eq!(sandbox.read("out.spv"), b"a leftover");
}

#[test]
fn the_time_limit_holds_for_the_first_test_and_for_validation() {
    let sandbox = Sandbox::new();
    let endless = "sleep 1000; true";
    for (test, validator) in [(endless, "true"), ("true", endless)] {
        let run = sandbox.reduce(test, &["--time-limit=0.3", "--validator", validator]);
        run.fails(1, &["time limit"]);
    }
}

#[test]
fn a_test_that_comes_to_pass_anything_ends_the_run_with_the_last_good_result() {
    let body = r#"[ -e "$SANDBOX/gone" ] || bug || ! touch "$SANDBOX/gone""#;
    let (sandbox, run) = reduce(body, &[]);
    run.fails(1, &["pass anything", OUTPUT]);
    assert!(contains(&sandbox.read(OUTPUT), "needle"));
}

#[test]
fn standard_output_gets_one_result_after_a_retreat() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test.sh",
        r#"grep -q needle "$1" || mkdir "$SANDBOX/accident""#,
    );
    let piped = sandbox
        .command(&[INPUT, "--test", "./test.sh", "-j1", "-o-"])
        .output();
    let piped = piped.unwrap();
    assert!(contains(&piped.stderr, "Going back"));
    assert!(contains(&piped.stdout, "needle") && !contains(&piped.stdout, "hay"));
}

#[test]
fn a_resumed_module_is_no_surer_than_any_other() {
    let sandbox = Sandbox::new();
    sandbox.write(OUTPUT, binary(&SHADER.replace("needle", "pin")));
    sandbox.script(
        "test.sh",
        r#"grep -q needle "$1" || mkdir "$SANDBOX/accident""#,
    );
    let run = sandbox.reduce("./test.sh", &["--resume", "-j1"]).succeeds();
    assert!(run.stderr.contains("Resuming"), "{run:#?}");
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_result_that_cannot_be_confirmed_in_time_is_kept_but_no_success() {
    let body = r#"[ -e "$SANDBOX/gained" ] && exec sleep 1000
        bug && { cmp -s "$1" "$SANDBOX/shader.spv" || touch "$SANDBOX/gained"; }"#;
    let (sandbox, run) = reduce(body, &["--time-limit=8", "--timeout=500"]);
    run.fails(1, &["time limit", "--resume"]);
    assert_eq!(sandbox.json("r.json")["confirmed"], serde_json::Value::Null);
}
