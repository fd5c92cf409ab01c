//! Timeouts and signals leave no test running.

use std::process::{Command, Stdio};

use crate::sandbox::{INPUT, OUTPUT, Run, Sandbox, contains, eventually};

/// Hangs in a child that ignores polite signals, and notes that child's process id.
const HANG: &str = r#"(trap '' INT TERM HUP; exec sleep 1000) & echo $! >>"$SANDBOX/hung"; wait"#;

fn assert_hung_children_die(sandbox: &Sandbox) {
    let children = sandbox.lines("hung");
    assert!(!children.is_empty());
    for child in children {
        // A zombie is dead, though a container may have no process that reaps it.
        let state = || std::fs::read_to_string(format!("/proc/{child}/stat"));
        eventually(|| !state().is_ok_and(|state| !state.contains(") Z ")));
    }
}

fn interrupt_once_hung(sandbox: &Sandbox, signal: i32) -> Run {
    let mut command = sandbox.command(&[INPUT, "--test", "./test.sh", "--timeout", "1000"]);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually(|| !sandbox.lines("hung").is_empty());
    // SAFETY: takes no pointers, and the process is our own unreaped child.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_test_that_times_out_is_killed_whole_and_is_not_interesting() {
    let sandbox = Sandbox::new();
    let body = r#"grep -q needle "$1" && exit; mkdir "$SANDBOX/once" || exit 1"#;
    sandbox.script("test.sh", &format!("{body}\n{HANG}"));
    let run = sandbox
        .reduce("./test.sh", &["-j", "1", "--timeout", "2"])
        .succeeds();
    assert!(run.stdout.contains("1 timed out"), "{run:#?}");
    sandbox.assert_reduced_to_needle(OUTPUT);
    assert_hung_children_die(&sandbox);
}

#[test]
fn a_child_in_a_group_of_its_own_is_killed_too() {
    let sandbox = Sandbox::new();
    sandbox.script("hang.sh", HANG);
    sandbox.script("test.sh", r#"timeout 1000 "$SANDBOX/hang.sh"; true"#);
    interrupt_once_hung(&sandbox, libc::SIGINT).fails(130, &[]);
    assert_hung_children_die(&sandbox);
}

#[test]
fn what_a_test_leaves_in_the_background_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", r#"sleep 1000 & echo $! >>"$SANDBOX/hung""#);
    sandbox.reduce("./test.sh", &[]).succeeds();
    assert_hung_children_die(&sandbox);
}

#[test]
fn a_signal_stops_the_tests_and_keeps_the_best_result() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = Sandbox::new();
        sandbox.script("test.sh", &format!("grep -q needle \"$1\" && exit\n{HANG}"));
        let run = interrupt_once_hung(&sandbox, signal).fails(128 + signal, &[]);
        assert!(run.stdout.starts_with("Interrupted"), "{run:#?}");
        assert!(contains(&sandbox.read(OUTPUT), "needle"));
        assert_hung_children_die(&sandbox);
        assert_eq!(sandbox.temporaries().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_signal_during_the_first_test_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", HANG);
    interrupt_once_hung(&sandbox, libc::SIGINT).fails(130, &["interrupted"]);
    assert!(!sandbox.path(OUTPUT).exists());
    assert_hung_children_die(&sandbox);
}

#[test]
fn a_parent_that_ignores_its_children_does_no_harm() {
    use std::os::unix::process::CommandExt;
    let sandbox = Sandbox::new();
    let mut command: Command = sandbox.command(&[INPUT, "--test", "grep -q needle"]);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            Ok(())
        })
    };
    Run::from(command.output().unwrap()).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_worker_that_is_killed_costs_only_the_candidate_in_hand() {
    let sandbox = Sandbox::new();
    // It notes the workers of its keeper's parent, and kills the first that it ever sees.
    let body = r#"read -r _ _ _ reducer _ </proc/$PPID/stat
        for status in $(grep -ls "^PPid:.$reducer\$" /proc/[0-9]*/status); do
            process=$(dirname "$status")
            grep -q spirv-tools-worker "$process/cmdline" || continue
            echo "$process" >>"$SANDBOX/workers"
            mkdir "$SANDBOX/once" && kill -KILL "${process#/proc/}"
        done
        grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    let outcome = || {
        let flags = [
            "-j",
            "1",
            "--only",
            "instructions,debug-info",
            "--report",
            "r.json",
        ];
        sandbox.reduce("./test.sh", &flags).succeeds();
        let report = sandbox.json("r.json");
        let mut passes = report["passes"].as_array().unwrap().iter();
        (
            passes.any(|pass| pass["invalid"] != 0),
            sandbox.read(OUTPUT),
        )
    };
    let (lost_a_candidate, result) = outcome();
    let mut workers = sandbox.lines("workers");
    workers.dedup();
    assert!(lost_a_candidate && workers.len() == 2, "{workers:?}");
    assert_eq!(outcome(), (false, result));
}
