//! A folder follows its tools from build to build, and runs nobody else's command.

use super::*;

#[test]
fn a_changed_tool_has_all_tested_again_and_no_bug_goes() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0), ("p", "plum", 0)]);
    triage(&sandbox, "out", &[]);
    let before = Output::read(&sandbox, "out");
    let apple = before.reduced(before.bug(APPLE));
    let next = "case $fruit in apple) exit 0 ;; '') fruit=cherry ;; esac";
    sandbox.script("tool.sh", &TOOL.replace(r#". "$SANDBOX/hook""#, next));
    let ran = triage(&sandbox, "out", &["--step-limit=0"]);
    assert_says(&ran.stderr, "has changed");
    assert_says(&ran.stdout, "(fixed)");

    let out = Output::read(&sandbox, "out");
    assert_eq!(out.file("a")["verdict"], "not-failing");
    assert_eq!(out.members(out.bug(CHERRY)), ["p"]);
    assert_eq!(out.bug(APPLE)["recheck"]["status"], "fixed");
    assert_eq!(out.bug(BERRY)["recheck"]["status"], "still-fails");
    assert_eq!(out.reduced(out.bug(APPLE)), apple);
    assert!(
        !triage(&sandbox, "out", &["--step-limit=0"])
            .stderr
            .contains("again")
    );
}

#[test]
fn a_tool_counts_however_it_is_reached() {
    for command in [
        "./wrapper.sh",
        "$SANDBOX/bin/tool",
        "cd $SANDBOX/bin && ./tool",
        "nohup \"$SANDBOX\"/bin/tool",
    ] {
        let sandbox = with_files(&[("a", "apple", 0)]);
        sandbox.script("wrapper.sh", r#"exec "$(dirname "$0")/bin/tool" "$1""#);
        let flags = ["--crash", command, "--step-limit=0"];
        for (tool, bugs) in [("exit 0", "Bugs: 0"), (TOOL, "Bugs: 1")] {
            sandbox.script("bin/tool", tool);
            assert_says(&triage(&sandbox, "out", &flags).stdout, bugs);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_tools_shared_library_counts() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    sandbox.write(
        "tool.c",
        "int status(void); int main(void) { return status(); }",
    );
    for (status, bugs) in [(0, "Bugs: 0"), (3, "Bugs: 1")] {
        sandbox.write("part.c", format!("int status(void) {{ return {status}; }}"));
        let build = "cc -shared -fPIC part.c -o libpart.so && \
            { test -e tool || cc tool.c -o tool -L. -lpart -Wl,-rpath,\"$PWD\"; }";
        run(&mut shell(&sandbox, build)).succeeds();
        let flags = ["--crash", "./tool", "--step-limit=0"];
        assert_says(&triage(&sandbox, "out", &flags).stdout, bugs);
    }
}

#[test]
fn a_recheck_runs_only_a_command_that_the_user_has_given() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &["--step-limit=0"]);
    let ours = sandbox.json("out/triage.json");
    let line = ["triage", "--recheck", "-o", "out"];
    for (field, value) in [
        ("arguments", serde_json::json!(["--crash=./tool.sh -O"])),
        (
            "arguments",
            serde_json::json!(["--crash=./tool.sh", "--validator=true"]),
        ),
        ("folder", serde_json::json!(sandbox.path("in"))),
    ] {
        let mut theirs = ours.clone();
        theirs["test"][field] = value;
        sandbox.write("out/triage.json", theirs.to_string());
        take_tests(&sandbox);
        let advice = "spv-reduce triage --recheck -o out --crash";
        sandbox.run(&line).fails(2, &["not run unasked", advice]);
        assert_eq!(take_tests(&sandbox), 0);
        let given = sandbox.run(&[&line[..], &CRASH].concat()).succeeds();
        assert_says(&given.stdout, "still fails");
    }
}

#[test]
fn what_a_power_cut_leaves_is_mended() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    let results = out.results();
    for name in ["reduced.spv", "reduced.spvasm", "reproduce.sh"] {
        sandbox.write(&out.path(out.bug(APPLE), name), "");
    }
    sandbox.write("out/journal.jsonl", "{\"fi\0\0\0\0\":1}\n");
    triage(&sandbox, "out", &[]);
    assert_eq!(Output::read(&sandbox, "out").results(), results);
    run(&mut out.reproducer(out.bug(APPLE))).fails(1, &[APPLE]);
}
