//! What a pipe and a terminal are shown.

use std::fs::File;
use std::io::Read;

use rustix::pty::{self, OpenptFlags};

use crate::sandbox::{INPUT, OUTPUT, Sandbox};

#[test]
fn a_pipe_gets_plain_lines_and_a_summary() {
    let sandbox = Sandbox::new();
    let run = sandbox.reduce("grep -q needle", &[]).succeeds();
    let (before, after) = (sandbox.read(INPUT).len(), sandbox.read(OUTPUT).len());
    assert!(!run.stderr.contains(['\r', '\x1b']));
    assert!(
        run.stderr
            .lines()
            .last()
            .unwrap()
            .contains(&format!("{after} bytes")),
        "{run:#?}"
    );
    for phrase in [&format!("{before} bytes to {after}"), "Tests: ", OUTPUT] {
        assert!(run.stdout.contains(phrase), "{run:#?}");
    }
}

#[test]
fn verbose_explains_every_step() {
    let sandbox = Sandbox::new();
    let flags = ["-j", "1", "--step-limit", "3"];
    for (more, steps) in [(&["--verbose"][..], 3), (&[], 0)] {
        let run = sandbox
            .reduce("grep -q needle", &[&flags, more].concat())
            .succeeds();
        let lines = run.stderr.lines().filter(|line| line.starts_with("step "));
        assert_eq!(
            lines.filter(|line| line.contains("interesting")).count(),
            steps,
            "{run:#?}"
        );
    }
}

#[test]
fn quiet_prints_nothing() {
    let sandbox = Sandbox::new();
    let run = sandbox
        .reduce("echo noise; grep -q needle", &["--quiet"])
        .succeeds();
    assert_eq!(run.stdout + &run.stderr, "");
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_closed_pipe_does_not_end_the_run() {
    let sandbox = Sandbox::new();
    let (_, writer) = std::io::pipe().unwrap();
    let mut command = sandbox.command(&[INPUT, "--test", "grep -q needle"]);
    assert!(
        command
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .status()
            .unwrap()
            .success()
    );
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_terminal_gets_a_line_that_is_redrawn() {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = File::from(pty::openpt(flags).unwrap());
    pty::unlockpt(&screen).unwrap();
    let terminal = pty::ioctl_tiocgptpeer(&screen, flags).unwrap();
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&[INPUT, "--test", "grep -q needle"]);
    command.env("TERM", "xterm").env_remove("NO_COLOR");
    command
        .stdout(terminal.try_clone().unwrap())
        .stderr(terminal);
    let mut child = command.spawn().unwrap();
    drop(command);

    let mut shown = Vec::new();
    // Reading ends with an error once the other side has closed.
    let _ = (&screen).read_to_end(&mut shown);
    assert!(child.wait().unwrap().success());
    let shown = String::from_utf8(shown).unwrap();
    for phrase in [
        "\x1b[2K",
        "00:00:",
        " instructions, ",
        " tests, ",
        "Reduced ",
    ] {
        assert!(shown.contains(phrase), "no {phrase:?} in {shown:?}");
    }
}
