//! The choice of passes, rules and jobs.

use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary, contains};

fn listed_passes() -> Vec<String> {
    let list = Sandbox::new().run(&["--list-passes"]).succeeds().stdout;
    list.lines()
        .map(|line| line.split_once("  ").unwrap().0.to_owned())
        .collect()
}

/// The passes that made a candidate in a run with `flags`.
fn passes_used(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    sandbox
        .reduce("grep -q needle", &[flags, &["--report", "r.json"]].concat())
        .succeeds();
    let report = sandbox.json("r.json");
    let used = report["passes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|pass| pass["candidates"] != 0);
    used.map(|pass| pass["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_list_has_the_passes_with_fixed_names() {
    let passes = listed_passes();
    for name in [
        "unused-struct-members",
        "duplicate-constants",
        "dead-vector-components",
        "dead-code",
    ] {
        assert!(passes.iter().any(|pass| pass == name), "{name}");
    }
}

#[test]
fn only_and_skip_choose_passes() {
    let sandbox = Sandbox::new();
    assert_eq!(
        passes_used(&sandbox, &["--only", "dead-code"]),
        ["dead-code"]
    );
    let result = sandbox.read(OUTPUT);
    assert!(result.len() < binary(SHADER).len() && contains(&result, "hay"));

    let mut others = listed_passes();
    others.retain(|pass| pass != "dead-code");
    assert_eq!(
        passes_used(&sandbox, &["--skip", &others.join(",")]),
        ["dead-code"]
    );
    assert_eq!(sandbox.read(OUTPUT), result);
}

#[test]
fn the_rules_are_the_strictest_unless_named() {
    let sandbox = Sandbox::new();
    let rules = |flags| sandbox.reduce("true", flags).succeeds().stderr;
    assert!(rules(&[]).contains("Vulkan 1.0"));
    assert!(rules(&["--target-env", "spv1.3"]).contains("universal SPIR-V 1.3"));

    sandbox.write(
        INPUT,
        binary(&SHADER.replace("OriginUpperLeft", "OriginLowerLeft")),
    );
    assert!(rules(&[]).contains("universal SPIR-V"));
    sandbox
        .reduce("true", &["--target-env", "vulkan1.1"])
        .fails(1, &["Vulkan 1.1", "OriginLowerLeft"]);
}

#[test]
fn one_job_runs_one_test_at_a_time() {
    let sandbox = Sandbox::new();
    let body = r#"cd "$SANDBOX"; mkdir busy || touch overlap; sleep 0.01; rmdir busy; grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    sandbox.reduce("./test.sh", &["-j", "1"]).succeeds();
    assert!(!sandbox.path("overlap").exists());
}

#[test]
fn several_jobs_run_at_once() {
    let sandbox = Sandbox::new();
    // Nothing but the input is interesting, so no test is cancelled while it holds the lock.
    let body = r#"cd "$SANDBOX"; [ -e overlap ] || { mkdir busy && sleep 0.2 && rmdir busy; } || touch overlap
        cmp shader.spv "$1""#;
    sandbox.script("test.sh", body);
    sandbox.reduce("./test.sh", &["-j", "3"]).succeeds();
    assert!(sandbox.path("overlap").exists());
}

#[test]
fn the_result_does_not_depend_on_timing() {
    let sandbox = Sandbox::new();
    sandbox.script("uneven.sh", r#"sleep 0.0$(($$ % 4)); grep -q needle "$1""#);
    sandbox
        .reduce("./uneven.sh", &["-j", "4", "-o", "uneven.spv"])
        .succeeds();
    sandbox.reduce("grep -q needle", &["-j", "4"]).succeeds();
    assert_eq!(sandbox.read("uneven.spv"), sandbox.read(OUTPUT));
}
