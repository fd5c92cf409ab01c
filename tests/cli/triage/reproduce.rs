//! A bug's script shows the bug from any folder, whatever form the command had.

use super::*;

/// Triages one file with these flags, moves the output, and runs the script.
#[track_caller]
fn reproduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.write("in/a", module("apple", 0));
    let line = ["triage", "in", "-o", "out", "--step-limit=3"];
    run(sandbox.command(&line).args(flags)).succeeds();
    let moved = "it's $moved";
    run(shell(sandbox, r#"rm -rf "$0"; mv out "$0""#).arg(moved)).succeeds();

    let out = Output::read(sandbox, moved);
    let bug = &out.bugs()[0];
    let before = out.reduced(bug);
    let ran = run(&mut out.reproducer(bug));
    assert_eq!(out.reduced(bug), before);
    for folder in [sandbox.temporaries(), sandbox.path("elsewhere")] {
        assert_eq!(std::fs::read_dir(folder).unwrap().count(), 0);
    }
    ran
}

#[test]
fn a_relative_tool_is_found() {
    let sandbox = with_files(&[]);
    sandbox.script("my tool's.sh", TOOL);
    for command in [
        "./tool.sh",
        "tool.sh",
        "my tool's.sh",
        "./tool.sh {} --flag",
        "LEVEL=3 ./tool.sh '{}' # why",
        "touch litter && ./tool.sh {}",
    ] {
        reproduce(&sandbox, &["--crash", command]).fails(1, &[APPLE]);
    }
}

#[test]
fn a_pipeline_fails_if_its_first_tool_does() {
    reproduce(&with_files(&[]), &["--crash", "./tool.sh {} | cat"]).fails(1, &[APPLE]);
}

#[test]
fn the_folder_of_the_test_is_entered() {
    let sandbox = with_files(&[]);
    sandbox.write("the build/settings", "");
    sandbox.write("hook", "[ -e settings ] || exit 0");
    reproduce(&sandbox, &["--crash", "./tool.sh", "--cwd", "the build"]).fails(1, &[APPLE]);
}

#[test]
fn a_script_has_its_slot_and_may_spoil_its_input() {
    let sandbox = with_files(&[]);
    let body = r#"set -eu; echo "slot $SPV_REDUCE_SLOT"; grep -q apple "$1"; : >"$1""#;
    sandbox.script("my test.sh", body);
    let ran = reproduce(&sandbox, &["--test", "my test.sh"]).succeeds();
    assert_eq!(ran.stdout, "slot 0\n");
}

#[test]
fn stopping_the_script_of_a_hang_leaves_nothing() {
    let sandbox = with_files(&[]);
    sandbox.write("hook", r#"[ -d "$SANDBOX/elsewhere" ] && kill $PPID"#);
    assert_ne!(reproduce(&sandbox, &CRASH).code, Some(0));
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_limit_holds_in_the_script_and_in_the_report() {
    let sandbox = with_files(&[]);
    sandbox.write("hook", r#"[ "$(ulimit -v)" = 524288 ] || exit 0"#);
    let tool = sandbox.path("tool.sh");
    let flags = ["--crash", tool.to_str().unwrap(), "--memory-limit=512M"];
    reproduce(&sandbox, &flags).fails(1, &[APPLE]);
    let lines = r#"cd it*/bugs/*; sed -n '/^($/,/^)$/p' report.md | sh"#;
    run(&mut shell(&sandbox, lines)).fails(1, &[APPLE]);
}

#[test]
fn the_next_run_mends_the_script_of_a_project_that_has_moved() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    let line = "mkdir -p new; cd new; spv-reduce triage ../in -o ../out --crash ./tool.sh";
    for step in [
        ":",
        "mv tool.sh new",
        "rm -r out/reductions out/bugs/*/*.sh",
    ] {
        run(&mut shell(&sandbox, &format!("{step}; {line}"))).succeeds();
        run(&mut out.reproducer(out.bug(APPLE))).fails(1, &[APPLE]);
    }
}
