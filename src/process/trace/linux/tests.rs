use std::path::Path;
use std::process::Command;
use std::time::Duration;

use libc::{SIGABRT, SIGILL, SIGSEGV};
use tempfile::TempDir;

use crate::process::{Cancel, Ending, Fault, Finished, Limits, run};

fn traced(folder: &Path, line: &str, time: Option<Duration>, cancel: &Cancel) -> Finished {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("ulimit -c 0; ulimit -s 1024; {line}")])
        .current_dir(folder);
    let limits = Limits {
        time,
        trace: true,
        ..Limits::default()
    };
    run(command, limits, cancel).unwrap()
}

/// A folder with `crash.c` built in it, as distributions build: optimised, with no frame pointers.
struct Program(TempDir);

impl Program {
    fn build(flags: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("crash.c"), include_str!("crash.c")).unwrap();
        let status = Command::new("cc")
            .args([
                "-O1",
                "-fomit-frame-pointer",
                "-pthread",
                "crash.c",
                "-o",
                "crash",
            ])
            .args(flags)
            .current_dir(&folder)
            .status();
        assert!(status.unwrap().success());
        Program(folder)
    }

    fn run(&self, line: &str) -> Finished {
        traced(self.0.path(), line, None, &Cancel::default())
    }

    /// What tells crashes apart. The frames are only shown.
    fn site(&self, line: &str) -> (i32, String) {
        match self.run(line).fault {
            Fault::Site { signal, site, .. } => (signal, site.to_string()),
            fault => panic!("{line}: {fault:?}"),
        }
    }

    /// The signal, and the site with the functions that `addr2line` finds at its addresses.
    fn blame(&self, line: &str) -> (i32, String) {
        let (signal, site) = self.site(line);
        assert_eq!((signal, site.clone()), self.site(line), "{line}");
        let named = site.split(' ').map(|word| {
            let Some(address) = word.strip_prefix("crash+0x") else {
                return word.to_owned();
            };
            let address = u64::from_str_radix(address, 16).unwrap();
            // The return address of a call that never returns lies just past its function.
            let gives_up = site.split("after").next().unwrap().contains(word) && signal != SIGSEGV;
            let is_trap = line.ends_with("check") && site.starts_with(word);
            let is_passed_on = line.contains("abort");
            let address = address - u64::from(gives_up && !is_trap && !is_passed_on);
            let found = self.run(&format!("addr2line -fe crash {address:x} | head -n 1"));
            found.stdout.to_string().trim().to_owned()
        });
        (signal, named.collect::<Vec<_>>().join(" "))
    }

    fn assert_blames(&self, cases: &[(&str, i32, &str)]) {
        for &(line, signal, site) in cases {
            assert_eq!(self.blame(line), (signal, site.into()), "{line}");
        }
    }
}

#[test]
fn the_site_is_the_innermost_frames_outside_libc() {
    for flags in [&["-fPIE", "-pie"], &["-fno-PIE", "-no-pie"]] {
        Program::build(flags).assert_blames(&[
            ("exec ./crash store", SIGSEGV, "store from main"),
            ("./crash copy", SIGSEGV, "copy from main"),
            ("./crash give_up", SIGABRT, "give_up from main"),
            ("./crash call_null", SIGSEGV, "call_null from main"),
            (
                "./crash one_reason",
                SIGABRT,
                "give_up from one_reason from main",
            ),
            (
                "./crash check",
                if cfg!(target_arch = "x86_64") {
                    SIGILL
                } else {
                    libc::SIGTRAP
                },
                "trap from check from main",
            ),
        ]);
    }
}

#[test]
fn copies_of_a_call_that_faults_are_one_site() {
    let program = Program::build(&["-O0"]);
    let first = program.site("./crash either_store");
    assert_eq!(first, program.site("./crash count either_store"));
    assert_ne!(first, program.site("./crash store"));
}

#[test]
fn threads_and_children_are_followed() {
    Program::build(&[]).assert_blames(&[
        ("./crash thread-store", SIGSEGV, "store from call"),
        ("echo | ./crash copy | cat", SIGSEGV, "copy from main"),
        ("timeout 100 ./crash store", SIGSEGV, "store from main"),
        (
            "./crash copy; ./crash store; true",
            SIGSEGV,
            "copy from main",
        ),
    ]);
}

#[test]
fn a_handler_neither_hides_a_crash_nor_makes_one() {
    let program = Program::build(&[]);
    program.assert_blames(&[
        ("./crash raise-later store", SIGSEGV, "store from main"),
        ("./crash raise-now copy", SIGSEGV, "copy from main"),
        ("./crash kill thread-store", SIGSEGV, "store from call"),
        ("./crash abort store", SIGABRT, "store from main"),
        (
            "./crash survive copy",
            SIGSEGV,
            "copy from main after SIGSEGV at store from main",
        ),
        (
            "./crash survive give_up",
            SIGABRT,
            "give_up from main after SIGSEGV at store from main",
        ),
    ]);
    let survived = program.run("./crash survive");
    assert_eq!(survived.ending.to_string(), "exited with status 0");
    assert_eq!(survived.fault, Fault::None);
}

#[test]
fn sites_with_no_lasting_address_get_labels() {
    Program::build(&[]).assert_blames(&[
        ("./crash overflow", SIGSEGV, "stack overflow in recurse"),
        (
            "./crash thread-overflow",
            SIGSEGV,
            "stack overflow in recurse",
        ),
        (
            "./crash raise-later overflow",
            SIGSEGV,
            "stack overflow in recurse",
        ),
        (
            "./crash raise-on-spare-stack overflow",
            SIGSEGV,
            "stack overflow in recurse",
        ),
        ("./crash ping", SIGSEGV, "stack overflow in pong and ping"),
        ("./crash generate", SIGILL, "generated code"),
        (
            "sleep 100 & kill -ABRT $!; wait",
            SIGABRT,
            "another process",
        ),
    ]);
}

#[test]
fn other_signals_work_as_ever() {
    let line = "trap 'echo caught' USR1; kill -USR1 $$; yes | head -n 1; kill -TERM $$";
    let finished = traced(Path::new("/"), line, None, &Cancel::default());
    assert_eq!(finished.stdout.to_string(), "caught\ny\n");
    assert!(finished.ending.to_string().contains("SIGTERM"));
    assert_eq!(finished.fault, Fault::None);

    let limit = Some(Duration::from_millis(200));
    let stopped = traced(Path::new("/"), "kill -STOP $$", limit, &Cancel::default());
    assert_eq!(stopped.ending, Ending::TimedOut);
}

#[test]
fn a_cancelled_command_takes_its_daemon_with_it() {
    let folder = TempDir::new().unwrap();
    let cancel = Cancel::default();
    let fifo = folder.path().join("fifo");
    assert!(
        Command::new("mkfifo")
            .arg(&fifo)
            .status()
            .unwrap()
            .success()
    );
    std::thread::scope(|scope| {
        let line = "(setsid sh -c 'exec sleep 1000 >fifo' &); sleep 1000";
        let running = scope.spawn(|| traced(folder.path(), line, None, &cancel));
        // Opening waits for the daemon to start, and reading for it to die.
        let daemon = std::fs::File::open(&fifo).unwrap();
        cancel.cancel();
        assert_eq!(running.join().unwrap().ending, Ending::Cancelled);
        assert_eq!(std::io::read_to_string(daemon).unwrap(), "");
    });
}

#[test]
fn a_missing_program_is_an_error() {
    let limits = Limits {
        trace: true,
        ..Limits::default()
    };
    let result = run(Command::new("/no/such/program"), limits, &Cancel::default());
    assert_eq!(result.unwrap_err().kind(), std::io::ErrorKind::NotFound);
}

/// As a container's seccomp profile may, but for this thread and its offspring alone.
fn forbid_ptrace() {
    let step = |code: u32, jf, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_ptrace as u32),
        step(
            libc::BPF_RET,
            0,
            libc::SECCOMP_RET_ERRNO | libc::EPERM as u32,
        ),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    rustix::thread::set_no_new_privs(true).unwrap();
    // SAFETY: the filter outlives the call, which copies it.
    unsafe {
        let mode = libc::SECCOMP_MODE_FILTER as usize;
        assert_eq!(
            libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter),
            0
        );
    }
}

#[test]
fn the_command_runs_where_tracing_is_denied() {
    let denied = std::thread::spawn(|| {
        forbid_ptrace();
        traced(
            Path::new("/"),
            "echo ran; kill -SEGV $$",
            None,
            &Cancel::default(),
        )
    });
    let finished = denied.join().unwrap();
    assert_eq!(finished.fault, Fault::TracingDenied);
    assert_eq!(finished.stdout.to_string(), "ran\n");
    assert!(finished.ending.to_string().contains("SIGSEGV"));
}
