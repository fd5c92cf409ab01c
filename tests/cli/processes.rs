//! Whatever ends a test or a run, nothing is lost and nothing is left.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

use crate::sandbox::{INPUT, OUTPUT, Run, SHADER, Sandbox, binary, contains, eventually};

/// Hangs in a child that ignores polite signals, and notes that child's process id.
const HANG: &str = r#"(trap '' INT TERM HUP; exec sleep 1000) & echo $! >>"$SANDBOX/hung"; wait"#;

/// Starts a daemon that has another parent, session and environment, and notes its process id.
const DAEMON: &str = r#"daemon=$(setsid env -i sleep 1000 >/dev/null 2>&1 & echo $!); echo "$daemon" >>"$SANDBOX/daemons""#;

/// The `/proc` entries of the living processes that work in the sandbox.
fn residents(sandbox: &Sandbox) -> Vec<PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten();
    all.map(|entry| entry.path())
        .filter(|process| {
            fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(sandbox.path("")))
        })
        .collect()
}

fn leftovers(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .map(|file| file.unwrap().path())
    };
    let is_hidden = |file: &PathBuf| file.file_name().unwrap().as_encoded_bytes()[0] == b'.';
    files(sandbox.temporaries())
        .chain(files(sandbox.path("")).filter(is_hidden))
        .chain(residents(sandbox))
        .collect()
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(leftovers(sandbox), Vec::<PathBuf>::new());
}

#[track_caller]
fn assert_hung_children_die(sandbox: &Sandbox) {
    assert!(!sandbox.lines("hung").is_empty());
    assert_nothing_is_left(sandbox);
}

/// Starts a run that leads a process group, as under a shell.
fn start(sandbox: &Sandbox, flags: &[&str]) -> Child {
    let arguments = [&[INPUT, "--test", "./test.sh", "--timeout", "1000"], flags].concat();
    let mut command = sandbox.command(&arguments);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // These tests may themselves run under `nohup`.
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        })
    };
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.process_group(0).spawn().unwrap()
}

fn signal_group(child: Child, signal: Signal) -> Run {
    kill_process_group(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

fn interrupt_once_hung(sandbox: &Sandbox, signal: Signal) -> Run {
    let child = start(sandbox, &[]);
    eventually(|| !sandbox.lines("hung").is_empty());
    signal_group(child, signal)
}

/// Passes what has the needle, until the output has shrunk. Then it starts a daemon and hangs.
fn hang_after_a_gain(sandbox: &Sandbox) {
    let body = format!(
        r#"result="$SANDBOX/{OUTPUT}"
        if [ -e "$result" ] && ! cmp -s "$result" "$SANDBOX/{INPUT}"; then
            touch "$TMPDIR/litter"; {DAEMON}; {HANG}
        fi
        grep -q needle "$1""#
    );
    sandbox.script("test.sh", &body);
}

#[test]
fn a_test_that_times_out_is_killed_whole_and_is_not_interesting() {
    let sandbox = Sandbox::new();
    let body = r#"grep -q needle "$1" && exit; mkdir "$SANDBOX/once" || exit 1"#;
    sandbox.script("test.sh", &format!("{body}\n{DAEMON}\n{HANG}"));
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
    interrupt_once_hung(&sandbox, Signal::INT).fails(130, &[]);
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
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let sandbox = Sandbox::new();
        hang_after_a_gain(&sandbox);
        let run = interrupt_once_hung(&sandbox, signal).fails(128 + signal.as_raw(), &[]);
        let (before, result) = (binary(SHADER).len(), sandbox.read(OUTPUT));
        assert!(contains(&result, "needle") && result.len() < before);
        let sizes = format!("{before} bytes to {}", result.len());
        assert!(
            run.stdout.starts_with("Interrupted") && run.stdout.contains(&sizes),
            "{run:#?}"
        );
        assert_hung_children_die(&sandbox);
    }
}

#[test]
fn sigkill_leaves_only_a_result_from_which_to_resume() {
    let sandbox = Sandbox::new();
    hang_after_a_gain(&sandbox);
    let child = start(&sandbox, &["-j", "2"]);
    eventually(|| !sandbox.lines("hung").is_empty());
    assert!(sandbox.temporaries().read_dir().unwrap().count() > 0);
    assert!(residents(&sandbox).len() > 3);
    assert_eq!(signal_group(child, Signal::KILL).code, None);
    eventually(|| leftovers(&sandbox).is_empty());

    let saved = sandbox.read(OUTPUT).len();
    assert!(saved < binary(SHADER).len());
    let flags = ["--resume", "--report", "r.json"];
    sandbox.reduce("grep -q needle", &flags).succeeds();
    assert_eq!(sandbox.json("r.json")["before"]["bytes"], saved);
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn sigkill_ends_a_worker_in_the_midst_of_its_work() {
    // The validator needs minutes for this nesting.
    let mut text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        %void = OpTypeVoid\n%signature = OpTypeFunction %void
        %bool = OpTypeBool\n%true = OpConstantTrue %bool\n"
        .to_owned();
    for f in 0..8 {
        text += &format!("%f{f} = OpFunction %void None %signature\n%in{f}_0 = OpLabel\n");
        for depth in 1..1000 {
            let (inner, merge) = (format!("%in{f}_{depth}"), format!("%out{f}_{depth}"));
            text += &format!("OpSelectionMerge {merge} None\n");
            text += &format!("OpBranchConditional %true {inner} {merge}\n{inner} = OpLabel\n");
        }
        for depth in (1..1000).rev() {
            text += &format!("OpBranch %out{f}_{depth}\n%out{f}_{depth} = OpLabel\n");
        }
        text += "OpReturn\nOpFunctionEnd\n";
    }
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(&text));
    sandbox.script("test.sh", "true");
    let child = start(&sandbox, &[]);
    let is_busy_worker = |process: &PathBuf| {
        let read = |name| fs::read_to_string(process.join(name)).unwrap_or_default();
        let user_ticks = read("stat").split(' ').nth(13).map(str::parse::<u32>);
        read("cmdline").contains("spirv-tools-worker") && matches!(user_ticks, Some(Ok(20..)))
    };
    eventually(|| residents(&sandbox).iter().any(is_busy_worker));
    signal_group(child, Signal::KILL);
    eventually(|| leftovers(&sandbox).is_empty());
}

#[test]
fn a_daemon_dies_with_its_own_test_and_not_with_another() {
    let sandbox = Sandbox::new();
    // The first two candidates meet. One ends, and the other waits for the first's daemon to die.
    let body = format!(
        r#"cd "$SANDBOX"
        cmp -s {INPUT} "$1" && exit
        {DAEMON}
        if mkdir first; then
            echo "$daemon" >first/daemon
            until [ -e second ]; do sleep 0.01; done
        elif mkdir second; then
            until [ -s first/daemon ] && ! kill -0 "$(cat first/daemon)"; do sleep 0.01; done
            kill -0 "$daemon" && touch survived
        fi
        exit 1"#
    );
    sandbox.script("test.sh", &body);
    let flags = ["-j", "2", "--timeout", "30", "--step-limit", "4"];
    sandbox.reduce("./test.sh", &flags).succeeds();
    assert!(sandbox.path("survived").exists());
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_test_can_wait_for_its_daemon_to_end() {
    let sandbox = Sandbox::new();
    let wait = r#"kill "$daemon"; while kill -0 "$daemon"; do sleep 0.01; done"#;
    sandbox.script("test.sh", &format!("{DAEMON}; {wait}"));
    let flags = ["--timeout", "30", "--step-limit", "1"];
    sandbox.reduce("./test.sh", &flags).succeeds();
}

#[test]
fn a_test_that_signals_its_parent_stops_the_run() {
    for (signal, code, message) in [("TERM", 143, "interrupted"), ("KILL", 1, "was killed")] {
        let sandbox = Sandbox::new();
        sandbox.script(
            "test.sh",
            &format!("sleep 0.5; kill -{signal} $PPID; exec sleep 1000"),
        );
        sandbox.reduce("./test.sh", &[]).fails(code, &[message]);
        eventually(|| leftovers(&sandbox).is_empty());
    }
}

#[test]
fn a_test_may_do_anything_to_its_candidate_and_its_folder() {
    for damage in [
        r#"echo rubbish >"$1""#,
        r#"rm -r "$TMPDIR""#,
        r#"rm -r "$TMPDIR"; touch "$TMPDIR""#,
        r#"rm -r "$TMPDIR"; ln -s "$SANDBOX" "$TMPDIR""#,
        r#"mkdir -p a/b; ln -s "$SANDBOX" a/b/link; chmod 0 a/b a; chmod 500 ."#,
    ] {
        let sandbox = Sandbox::new();
        let body = format!(r#"grep -q needle "$1"; found=$?; {damage}; exit $found"#);
        sandbox.script("test.sh", &body);
        let mut command = sandbox.command(&[INPUT, "--test", "./test.sh", "--only", "debug-info"]);
        // SAFETY: `prctl` may be called between fork and exec.
        unsafe {
            command.pre_exec(|| {
                // Without this, permissions would not bind the superuser.
                let _ = remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE);
                Ok(())
            })
        };
        Run::from(command.output().unwrap()).succeeds();
        sandbox.assert_reduced_to_needle(OUTPUT);
        assert_eq!(sandbox.read(INPUT), binary(SHADER));
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
fn a_test_does_not_get_our_standard_input() {
    let sandbox = Sandbox::new();
    let test = "cat && grep -q needle {}";
    let mut command = sandbox.command(&[INPUT, "-q", "--test", test, "--timeout", "30"]);
    let (reader, _never_closed) = std::io::pipe().unwrap();
    Run::from(command.stdin(reader).output().unwrap()).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn endless_output_is_cut_short() {
    let sandbox = Sandbox::new();
    let run = sandbox.reduce("yes >&2 & yes", &["--timeout", "1"]);
    let run = run.fails(1, &["timed out", "bytes omitted"]);
    assert!(run.stderr.len() < 1 << 20);
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_signal_during_the_first_test_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", HANG);
    interrupt_once_hung(&sandbox, Signal::INT).fails(130, &["interrupted"]);
    assert!(!sandbox.path(OUTPUT).exists());
    assert_hung_children_die(&sandbox);
}

#[test]
fn a_parent_that_ignores_or_blocks_its_childrens_signal_does_no_harm() {
    for blocks in [false, true] {
        let sandbox = Sandbox::new();
        let mut command: Command = sandbox.command(&[INPUT, "--test", "grep -q needle"]);
        // SAFETY: these may be called between fork and exec, and all zeroes are an empty set.
        unsafe {
            command.pre_exec(move || {
                if blocks {
                    let mut set: libc::sigset_t = std::mem::zeroed();
                    libc::sigaddset(&mut set, libc::SIGCHLD);
                    libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
                } else {
                    libc::signal(libc::SIGCHLD, libc::SIG_IGN);
                }
                Ok(())
            })
        };
        Run::from(command.output().unwrap()).succeeds();
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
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

#[test]
fn a_second_signal_ends_a_run_whose_output_nobody_reads() {
    let sandbox = Sandbox::new();
    let made = Command::new("mkfifo").arg(sandbox.path("pipe")).status();
    assert!(made.unwrap().success());
    sandbox.script("test.sh", r#"echo >>"$SANDBOX/tally"; grep -q needle "$1""#);
    let mut command = sandbox.command(&[INPUT, "--test", "./test.sh", "-qj1", "-o", "pipe"]);
    let mut run = command.spawn().unwrap();
    eventually(|| sandbox.path("tally").exists() && sandbox.lines("tally").len() > 1);
    eventually(|| {
        let _ = kill_process(Pid::from_child(&run), Signal::INT);
        run.try_wait().unwrap().is_some()
    });
    assert_eq!(run.wait().unwrap().code(), Some(130));
}
