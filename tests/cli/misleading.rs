//! Tests that are flaky, always true, or tied to a folder.

use crate::sandbox::{INPUT, OUTPUT, Run, SHADER, Sandbox, binary, contains};

/// Sets `$seen` to the number of times that this module has been tested, this time included.
const COUNT: &str = r#"sum=$(cksum <"$1"); echo "$sum" >>"$SANDBOX/tally"
    seen=$(grep -cx "$sum" "$SANDBOX/tally")"#;

const VERDICTS: [&str; 5] = [
    "is sound",
    "is flaky",
    "is always true",
    "depends on the working folder",
    "The input is not interesting",
];

fn with_test(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", &format!("{COUNT}\n{body}"));
    sandbox
}

/// One test at a time, so that none is cancelled and every count is exact.
fn reduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    let common = ["-j", "1", "--report", "r.json"];
    sandbox.reduce("./test.sh", &[&common, flags].concat())
}

#[test]
fn check_names_the_fault_and_writes_nothing() {
    for (body, code, verdict) in [
        (r#"grep -q needle "$1""#, 0, "is sound"),
        (r#"[ "$seen" != 2 ] && grep -q needle "$1""#, 1, "is flaky"),
        ("true", 1, "is always true"),
        (
            r#"[ -e shader.spv ] && grep -q needle "$1""#,
            1,
            "depends on the working folder",
        ),
        ("false", 1, "The input is not interesting"),
    ] {
        let sandbox = with_test(body);
        let run = sandbox.reduce("./test.sh", &["--check"]).fails(code, &[]);
        let given: Vec<_> = (VERDICTS.into_iter())
            .filter(|verdict| run.stdout.contains(verdict))
            .collect();
        assert_eq!(given, [verdict], "{run:#?}");
        assert!(!sandbox.path(OUTPUT).exists());
    }
}

#[test]
fn check_shows_the_output_and_the_time_of_the_input_and_of_a_trivial_module() {
    let sandbox = with_test(r#"printf 'out\033[2J\n'; echo err >&2; grep -q needle "$1""#);
    let run = sandbox.reduce("./test.sh", &["--check"]).succeeds();
    for shown in ["| out", "| err"] {
        assert_eq!(run.stdout.matches(shown).count(), 2, "{run:#?}");
    }
    assert!(!run.stdout.contains('\x1b'));

    let tested = sandbox.lines("tally");
    let (trivial, inputs) = tested.split_last().unwrap();
    assert!(inputs.len() > 2 && inputs.iter().all(|sum| sum == &inputs[0] && sum != trivial));
    let times = run.stdout.lines().filter(|line| line.ends_with(" s"));
    assert_eq!(times.count(), tested.len(), "{run:#?}");
}

#[test]
fn only_a_trivial_result_gets_a_warning() {
    for (test, warns) in [("true", true), ("grep -q needle", false)] {
        let run = Sandbox::new().reduce(test, &["--quiet"]).succeeds();
        assert_eq!(run.stderr.contains("trivial"), warns, "{run:#?}");
        assert_eq!(run.stderr.is_empty(), !warns, "{run:#?}");
    }
}

#[test]
fn retries_catch_a_bug_that_is_too_rare_for_the_default() {
    let body = r#"[ $((seen % 15)) = 0 ] && grep -q needle "$1""#;
    reduce(&with_test(body), &["--retries", "1"]).fails(1, &["not interesting"]);

    let sandbox = with_test(body);
    reduce(&sandbox, &["--retries", "14", "--step-limit=0"]).succeeds();
    let report = sandbox.json("r.json");
    assert_eq!(report["tests"], sandbox.lines("tally").len());
    assert_eq!(report["confirmed"], true);
}

/// It passes any module the first time.
const GULLIBLE: &str = r#"[ "$seen" = 1 ] || grep -q needle "$1""#;

#[test]
fn confirm_keeps_a_false_success_out() {
    let sandbox = with_test(GULLIBLE);
    let run = reduce(&sandbox, &["--confirm", "1"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
    assert!(!run.stderr.contains("warning"), "{run:#?}");
    assert_eq!(
        sandbox.json("r.json")["tests"],
        sandbox.lines("tally").len()
    );
}

#[test]
fn a_test_that_passes_anything_once_does_not_lose_the_bug() {
    let sandbox = with_test(GULLIBLE);
    let run = reduce(&sandbox, &[]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
    assert!(
        run.stdout.contains("a module without it passes"),
        "{run:#?}"
    );
    assert_eq!(sandbox.json("r.json")["confirmed"], true);
}

#[test]
fn keep_temps_keeps_each_step_with_what_the_test_printed() {
    let sandbox = with_test(r#"wc -c <"$1"; echo complaint >&2; grep -q needle "$1""#);
    let flags = ["--keep-temps", "new/steps", "-j", "2", "--report", "r.json"];
    sandbox.reduce("./test.sh", &flags).succeeds();

    // The history starts with the input.
    let gains = sandbox.json("r.json")["history"].as_array().unwrap().len() - 1;
    let files = sandbox.path("new/steps").read_dir().unwrap().count();
    assert!(gains > 0);
    assert_eq!(files, 2 * (gains + 1));
    let step = |number: usize, extension| format!("new/steps/step-{number:04}.{extension}");
    for number in 0..=gains {
        let module = sandbox.read(&step(number, "spv"));
        assert!(contains(&module, "needle"));
        let printed = [module.len().to_string(), "complaint".to_owned()];
        assert_eq!(sandbox.lines(&step(number, "txt")), printed);
    }
    assert_eq!(sandbox.read(&step(0, "spv")), binary(SHADER));
    assert_eq!(sandbox.read(&step(gains, "spv")), sandbox.read(OUTPUT));
}

#[test]
fn an_unusable_folder_for_steps_is_found_before_any_test() {
    let sandbox = with_test("true");
    reduce(&sandbox, &["--keep-temps", INPUT]).fails(1, &[INPUT]);
    assert!(!sandbox.path("tally").exists());
}
