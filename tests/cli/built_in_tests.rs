//! `--crash`, `--expect`, `--hang` and `--differ`, on mock tools.

mod same_bug;

use crate::sandbox::{INPUT, OUTPUT, Run, Sandbox, contains};

/// A sandbox whose `./tool` succeeds without the needle, and otherwise runs `body`.
fn with_tool(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!("ulimit -c 0\ngrep -q needle \"$1\" || exit 0\n{body}");
    sandbox.script("tool", &script);
    sandbox
}

fn reduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&[INPUT, "-j", "1", "--report", "run.json"], flags].concat())
}

fn signature(sandbox: &Sandbox) -> String {
    let json = sandbox.json("run.json");
    json["signature"].as_str().unwrap().to_owned()
}

/// The signatures and modules of the other failures, each of which the summary names.
fn others(sandbox: &Sandbox, run: &Run) -> Vec<(String, Vec<u8>)> {
    let lines = run.stdout.lines().chain(run.stderr.lines());
    (lines.filter_map(|line| {
        line.strip_prefix("Another failure, saved as ")?
            .split_once(": ")
    }))
    .map(|(path, signature)| (signature.to_owned(), sandbox.read(path)))
    .collect()
}

#[track_caller]
fn assert_kept_both_names(sandbox: &Sandbox) {
    let result = sandbox.read(OUTPUT);
    assert!(contains(&result, "needle") && contains(&result, "hay"));
    assert!(result.len() < sandbox.read(INPUT).len());
}

#[test]
fn what_changes_with_the_module_or_the_run_is_masked() {
    let sandbox = with_tool(
        r#"size=$(wc -c <"$1"); name=_$size; grep -q hay "$1" && name=hay
echo "compiling $size bytes"
echo "ERROR: $(mktemp):$size: '$name' : %$size of $1 at 0x$$ in fold.cpp:12"; exit 2"#,
    );
    let run = reduce(&sandbox, &["--crash", "./tool {}"]).succeeds();
    let expected = "exit code 2: ERROR: _: '_' : _ of _ at _ in fold.cpp:12";
    assert_eq!(signature(&sandbox), expected);
    assert!(run.stderr.contains(expected), "{run:#?}");
    assert_eq!(others(&sandbox, &run), []);
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_name_that_is_also_a_word_of_the_message_can_go() {
    let sandbox = with_tool("echo \"error: no hay in the 'hay' stack\" >&2; exit 1");
    reduce(&sandbox, &["--crash", "./tool"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn another_message_or_status_is_another_failure_and_is_saved_once() {
    for (otherwise, expected) in [
        ("echo error: b $$ >&2; exit 1", "exit code 1: error: b _"),
        ("echo error: a >&2; exit 3", "exit code 3: error: a"),
        ("echo error: a >&2; kill -ABRT $$", "SIGABRT: error: a"),
    ] {
        let sandbox = with_tool(&format!(
            "if grep -q hay \"$1\"; then echo error: a >&2; exit 1; fi; {otherwise}"
        ));
        let run = reduce(&sandbox, &["--crash", "./tool"]).succeeds();
        assert_kept_both_names(&sandbox);
        let [(signature, module)] = &others(&sandbox, &run)[..] else {
            panic!("{run:#?}");
        };
        assert_eq!(signature, expected);
        assert!(contains(module, "needle") && !contains(module, "hay"));
    }
}

#[test]
fn expect_replaces_the_message_but_not_the_status() {
    let varying = "grep -q hay \"$1\" && echo error: first; echo 'then: bad fold'";
    let flags = ["--crash", "./tool", "--expect", "^then: bad (fold|merge)$"];
    let sandbox = with_tool(&format!("{varying}; exit 1"));
    reduce(&sandbox, &flags).succeeds();
    assert_eq!(
        signature(&sandbox),
        "exit code 1: /^then: bad (fold|merge)$/"
    );
    sandbox.assert_reduced_to_needle(OUTPUT);

    let sandbox = with_tool(&format!("{varying}; grep -q hay \"$1\" && exit 1; exit 2"));
    reduce(&sandbox, &flags).succeeds();
    assert_kept_both_names(&sandbox);
}

#[test]
fn the_next_tool_must_be_the_one_that_rejects() {
    for command in ["./tool {} | ./next", "./tool {} >text && ./next <text"] {
        // Without the hay, the first tool fails, and the next says the same of its empty input.
        let sandbox = Sandbox::new();
        let tool = r#"grep -q needle "$1" || exec echo fine
grep -q hay "$1" || { echo error: first >&2; exit 1; }
echo error: harmless >&2; echo broken"#;
        sandbox.script("tool", tool);
        sandbox.script(
            "next",
            "grep -q fine && exit; echo cannot parse >&2; exit 1",
        );
        let run = reduce(&sandbox, &["--crash", command]).succeeds();
        let expected = "exit code 1 from command 2 (next): cannot parse";
        assert_eq!(signature(&sandbox), expected);
        assert_kept_both_names(&sandbox);
        let others = others(&sandbox, &run);
        assert_eq!(
            others[0].0,
            "exit code 1 from command 1 (tool): error: first"
        );
    }
}

#[test]
fn a_pipeline_fails_if_its_first_command_does() {
    let sandbox = with_tool("echo error: first >&2; exit 4");
    reduce(&sandbox, &["--crash", "./tool {} | cat"]).succeeds();
    let expected = "exit code 4 from command 1 (tool): error: first";
    assert_eq!(signature(&sandbox), expected);
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_reader_that_fails_before_its_input_ends_keeps_its_message() {
    let sandbox = with_tool("echo error: second >&2; exit 4");
    reduce(&sandbox, &["--crash", "yes | ./tool {}"]).succeeds();
    let expected = "exit code 4 from command 2 (tool): error: second";
    assert_eq!(signature(&sandbox), expected);
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_pipeline_leaves_the_descriptors_of_its_user_alone() {
    for is_callers in [false, true] {
        let sandbox = with_tool("cat >/dev/null; echo ran >&9; echo error: second >&2; exit 4");
        let (log, setup) = (sandbox.path("log"), sandbox.path("setup"));
        std::fs::write(&setup, format!("exec 9>>'{}'", log.display())).unwrap();
        let source = format!(". '{}';", setup.display());
        let (outer, inner) = if is_callers {
            (&*source, "")
        } else {
            ("", &*source)
        };
        let line = format!("{inner} cat {{}} | ./tool {{}}");
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            &format!("{outer} exec \"$@\""),
            "sh",
            env!("CARGO_BIN_EXE_spv-reduce"),
        ]);
        shell.args([
            INPUT,
            "--crash",
            &line,
            "--step-limit",
            "1",
            "--report",
            "run.json",
        ]);
        let output = shell.current_dir(sandbox.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let expected = "exit code 4 from command 2 (tool): error: second";
        assert_eq!(signature(&sandbox), expected);
        let logged = std::fs::read_to_string(log).unwrap();
        assert_eq!(logged.lines().find(|line| *line != "ran"), None);
        assert!(!logged.is_empty());
    }
}

#[test]
fn an_input_that_does_not_show_the_bug_is_refused_with_the_reason() {
    let sandbox = with_tool("echo error: boom >&2; exit 1");
    for (flags, phrases) in [
        (
            &["--crash", "echo fine"][..],
            &["succeeded", "must fail", "fine"][..],
        ),
        (&["--crash", "yes {} | head -n 1"], &["succeeded"]),
        (&["--crash", "./no-such-tool"], &["cannot start"]),
        (
            &["--crash", "./tool {} | no-such-tool"],
            &["cannot start", "not found"],
        ),
        (
            &["--crash", "sleep 60; : {}", "--timeout", "0.1"],
            &["timed out", "--hang"],
        ),
        (
            &["--crash", "./tool", "--expect", "bang"],
            &["matches /bang/", "boom"],
        ),
        (
            &["--hang", "./tool"],
            &["exit code 1", "still running after 10 s"],
        ),
        (
            &["--differ", "cat", "./tool"],
            &["the second command failed", "boom"],
        ),
        (&["--differ", "echo {}", "ls -d {}"], &["print the same"]),
        (&["--differ", "true", "true"], &["neither command writes"]),
        (&["--differ", "true", "no-such-tool"], &["cannot start"]),
    ] {
        reduce(&sandbox, flags).fails(1, phrases);
        assert!(!sandbox.path(OUTPUT).exists(), "{flags:?}");
    }
}

#[test]
fn a_hang_is_kept_and_a_crash_on_the_way_is_saved() {
    let sandbox = with_tool("grep -q hay \"$1\" && exec sleep 60; echo error: quick; exit 1");
    let flags = ["--hang", "./tool", "--hang-after", "0.5"];
    let run = reduce(&sandbox, &flags).succeeds();
    assert_eq!(signature(&sandbox), "still running after 0.5 s");
    assert_kept_both_names(&sandbox);
    assert_eq!(others(&sandbox, &run)[0].0, "exit code 1: error: quick");
}

#[test]
fn outputs_differ_in_any_byte() {
    // One byte that is no text, in the middle of more than is kept for people to read.
    let sandbox = Sandbox::new();
    let padded = |middle| format!("mkdir new || exit; echo \"$1\"; seq 9999; {middle}; seq 9999");
    sandbox.script("good", &padded(r"printf '\376'"));
    let bad = r#"if grep -q needle "$1"; then printf '\377'; else printf '\376'; fi"#;
    sandbox.script("bad", &padded(bad));
    reduce(&sandbox, &["--differ", "./good", "./bad {} | cat"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_command_that_fails_does_not_differ() {
    let sandbox = with_tool("echo wrong; grep -q hay \"$1\"");
    let run = reduce(&sandbox, &["--differ", "true", "./tool {} | cat"]).succeeds();
    assert_kept_both_names(&sandbox);
    let expected = "the second command: exit code 1 from command 1 (tool)";
    assert_eq!(others(&sandbox, &run)[0].0, expected);
}

#[cfg(target_os = "linux")]
mod silent {
    use std::process::Command;

    use super::*;

    /// Faults in a thread: in one place with an argument, and in another without.
    const FAULTS: &str = r#"
        #include <pthread.h>
        static int *volatile nowhere;
        static void *first(void *unused) { *nowhere = 1; return unused; }
        static void *second(void *unused) { *nowhere = 2; return unused; }
        int main(int argc, char **argv) {
            pthread_t thread;
            pthread_create(&thread, 0, argc > 1 ? first : second, argv);
            return pthread_join(thread, 0);
        }"#;

    fn compile(sandbox: &Sandbox, name: &str, source: &str) {
        sandbox.write("source.c", source);
        sandbox.cc(&["-pthread", "source.c", "-o", name]);
    }

    fn with_faults(body: &str) -> Sandbox {
        let sandbox = with_tool(body);
        compile(&sandbox, "faults", FAULTS);
        sandbox
    }

    const TWO_SITES: &str = r#""$SANDBOX/faults" $(grep -q hay "$1" && echo first); exit"#;

    #[test]
    fn a_segfault_keeps_its_site() {
        let sandbox = with_faults(TWO_SITES);
        let run = reduce(&sandbox, &["--crash", "./tool {}"]).succeeds();
        assert_kept_both_names(&sandbox);
        let (ours, other) = (signature(&sandbox), &others(&sandbox, &run)[0].0);
        for signature in [&ours, other] {
            assert!(signature.starts_with("SIGSEGV at faults+0x"), "{signature}");
        }
        assert_ne!(&ours, other);
    }

    #[test]
    fn a_failure_with_a_message_is_traced_only_to_name_a_silent_one() {
        let sandbox = with_faults(
            r#"grep -q hay "$1" || exec "$SANDBOX/faults"
grep TracerPid /proc/$$/status >>"$SANDBOX/tracers"; echo error: loud; exit 1"#,
        );
        let run = reduce(&sandbox, &["--crash", "./tool"]).succeeds();
        let mut tracers = sandbox.lines("tracers");
        tracers.dedup();
        assert_eq!(tracers, ["TracerPid:\t0"]);
        assert!(
            others(&sandbox, &run)[0]
                .0
                .starts_with("SIGSEGV at faults+0x")
        );
    }

    #[test]
    fn a_leak_checker_that_cannot_run_under_tracing_is_no_finding() {
        let sandbox = with_faults(
            r#"grep -q hay "$1" && exec "$SANDBOX/faults"
grep -q 'TracerPid:.0$' /proc/$$/status && exit
echo ==1==LeakSanitizer has encountered a fatal error. >&2; exit 1"#,
        );
        let run = reduce(&sandbox, &["--crash", "./tool"]).succeeds();
        assert_kept_both_names(&sandbox);
        assert_eq!(others(&sandbox, &run), []);
    }

    /// Runs its arguments as in a container that forbids ptrace.
    const CONTAINER: &str = r#"
        #include <errno.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            struct sock_filter steps[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
                BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
                BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
            };
            struct sock_fprog filter = {4, steps};
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(argv[1], argv + 1);
        }"#;

    #[test]
    fn without_tracing_only_the_signal_is_compared_and_we_say_so() {
        let sandbox = with_faults(TWO_SITES);
        compile(&sandbox, "container", CONTAINER);
        let mut command = Command::new(sandbox.path("container"));
        command.args([crate::sandbox::EXECUTABLE, INPUT, "--crash", "./tool"]);
        command
            .current_dir(sandbox.path(""))
            .env("SANDBOX", sandbox.path(""));
        let run = Run::from(command.output().unwrap()).succeeds();
        let warning = "tracing is not allowed here, so only the signal is compared";
        assert!(run.stderr.contains(warning), "{run:#?}");
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
}
