//! Limits on time, tests, memory and disk space.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Resource, Rlimit, prlimit, setrlimit};

use crate::sandbox::{INPUT, OUTPUT, Run, SHADER, Sandbox, binary, contains, eventually};

/// A cap on file size fails writes as a full disk does.
const FULL_DISK: Rlimit = Rlimit {
    current: Some(16),
    maximum: Some(16),
};

fn has_draft(sandbox: &Sandbox) -> bool {
    let mut files = sandbox.path("").read_dir().unwrap();
    files.any(|file| file.unwrap().file_name().as_encoded_bytes()[0] == b'.')
}

#[track_caller]
fn assert_stopped_at_a_limit(sandbox: &Sandbox, run: Run) {
    let run = run.succeeds();
    assert!(run.stdout.starts_with("Stopped at the limit"), "{run:#?}");
    assert!(!run.stderr.contains("warning"), "{run:#?}");
    let (report, result) = (sandbox.json("r.json"), sandbox.read(OUTPUT));
    assert_eq!(report["interrupted"], false);
    assert_eq!(report["complete"], false);
    assert_eq!(report["confirmed"], true);
    assert_eq!(report["after"]["bytes"], result.len());
    assert!(contains(&result, "needle"));
}

#[test]
fn the_time_limit_ends_a_running_test_and_then_the_run() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", r#"grep -q needle "$1" || exec sleep 1000"#);
    let flags = ["--time-limit", "2", "--timeout", "60", "--report", "r.json"];
    assert_stopped_at_a_limit(&sandbox, sandbox.reduce("./test.sh", &flags));
    assert_eq!(sandbox.json("r.json")["timeouts"], 0);
}

#[test]
fn the_step_limit_counts_candidates_and_not_confirmations() {
    for jobs in ["1", "3"] {
        let sandbox = Sandbox::new();
        sandbox.script("test.sh", r#"echo >>"$SANDBOX/tally"; grep -q needle "$1""#);
        let flags = ["--step-limit", "2", "-j", jobs, "--report", "r.json"];
        assert_stopped_at_a_limit(&sandbox, sandbox.reduce("./test.sh", &flags));
        let report = sandbox.json("r.json");
        // An input that is still the best is tested once more, and any other module three times.
        let tests = if report["before"] == report["after"] {
            4
        } else {
            6
        };
        assert_eq!(report["tests"], tests);
        assert!(sandbox.lines("tally").len() <= tests);
    }
}

#[test]
fn the_memory_limit_caps_each_test_and_is_off_by_default() {
    let own = std::process::Command::new("sh")
        .args(["-c", "ulimit -v"])
        .output();
    let inherited = String::from_utf8(own.unwrap().stdout).unwrap();
    for (flags, kibibytes) in [
        (&[][..], inherited.trim()),
        (&["--memory-limit", "512M"], "524288"),
        (&["--memory-limit", "2G"], "2097152"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.script("test.sh", r#"ulimit -v >>"$SANDBOX/caps""#);
        let flags = [flags, &["--step-limit", "1"]].concat();
        sandbox.reduce("./test.sh", &flags).succeeds();
        let caps = sandbox.lines("caps");
        assert!(
            caps.len() >= 3 && caps.iter().all(|cap| cap == kibibytes),
            "{caps:?}"
        );
    }
}

#[test]
fn a_test_that_needs_more_memory_fails_and_the_limit_is_named() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", "dd if=/dev/zero of=/dev/null bs=1G count=1");
    let run = sandbox.reduce("./test.sh", &["--memory-limit", "256M"]);
    run.fails(1, &["not interesting", "--memory-limit"]);
}

#[test]
fn a_malformed_limit_is_a_usage_error() {
    for flag in [
        "--time-limit",
        "--step-limit",
        "--memory-limit",
        "--retries",
        "--confirm",
    ] {
        let run = Sandbox::new().reduce("true", &[flag, "plenty"]);
        run.fails(2, &[flag, "plenty"]);
    }
}

#[test]
fn a_full_disk_is_found_before_any_test() {
    let sandbox = Sandbox::new();
    sandbox.write(OUTPUT, "an earlier result");
    let mut command = sandbox.command(&[INPUT, "--test", r#"touch "$SANDBOX/ran""#]);
    // SAFETY: `setrlimit` may be called between fork and exec.
    unsafe { command.pre_exec(|| Ok(setrlimit(Resource::Fsize, FULL_DISK)?)) };
    Run::from(command.output().unwrap()).fails(1, &["cannot write", OUTPUT]);
    assert_eq!(sandbox.read(OUTPUT), b"an earlier result");
    assert!(!sandbox.path("ran").exists() && !has_draft(&sandbox));
}

#[test]
fn a_disk_that_fills_midway_keeps_the_last_result() {
    // After a pass the next write is of the output, and after a failure it is of a candidate.
    for (status, victim) in [(0, "cannot write \""), (1, "cannot write a candidate")] {
        let sandbox = Sandbox::new();
        let body = format!(
            r#"cd "$SANDBOX"; cmp -s {INPUT} "$1" && exit
            touch waiting; until [ -e full ]; do sleep 0.01; done; exit {status}"#
        );
        sandbox.script("test.sh", &body);
        let arguments = [INPUT, "--test", "./test.sh", "-j", "1", "--timeout", "60"];
        let mut command = sandbox.command(&arguments);
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        eventually(|| sandbox.path("waiting").exists());
        prlimit(Some(Pid::from_child(&child)), Resource::Fsize, FULL_DISK).unwrap();
        sandbox.write("full", "");

        Run::from(child.wait_with_output().unwrap()).fails(1, &[victim, "best result so far"]);
        assert_eq!(sandbox.read(OUTPUT), binary(SHADER));
        assert!(!has_draft(&sandbox));
    }
}

#[test]
fn a_read_only_output_is_refused_before_any_test() {
    let sandbox = Sandbox::new();
    sandbox.write(OUTPUT, "precious");
    fs::set_permissions(sandbox.path(OUTPUT), fs::Permissions::from_mode(0o444)).unwrap();
    let run = sandbox.reduce(r#"touch "$SANDBOX/ran""#, &[]);
    run.fails(1, &["cannot write", OUTPUT, "read-only"]);
    assert_eq!(sandbox.read(OUTPUT), b"precious");
    assert!(!sandbox.path("ran").exists());
}
