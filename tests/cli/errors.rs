//! Every way to fail at the start names its cause, and loses nothing.

use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary};

#[test]
fn a_missing_input() {
    Sandbox::new()
        .run(&["lost.spv", "--test", "true"])
        .fails(1, &["lost.spv", "No such file"]);
}

#[test]
fn a_malformed_input() {
    let whole = binary(SHADER);
    for (bytes, cause) in [
        (&[][..], "empty"),
        (b"#version 450\nvoid main() {}\n", "GLSL"),
        (&whole[..whole.len() - 1], "whole number of words"),
        (&whole[..8], "header"),
        (&whole[..24], "cut off"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(INPUT, bytes);
        sandbox.reduce("true", &[]).fails(1, &[cause]);
    }
}

#[test]
fn an_invalid_module_gets_the_validators_message() {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(&SHADER.replace("OpFMul", "OpIMul")));
    sandbox
        .reduce("true", &[])
        .fails(1, &["not valid", "Expected int scalar", "OpIMul"]);
}

#[test]
fn a_test_that_cannot_start() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.sh", "#!/bin/sh\n");
    sandbox.executable("windows.sh", "#!/bin/sh\r\ntrue\r\n");
    for (test, cause) in [
        ("./lost.sh", "No such file"),
        ("no-such-program --flag", "No such file"),
        ("./plain.sh", "chmod +x"),
        ("./windows.sh", "line endings"),
    ] {
        sandbox
            .reduce(test, &[])
            .fails(1, &["cannot start the test", test, cause]);
    }
    sandbox
        .reduce("no-such-program {} | grep x", &[])
        .fails(1, &["no-such-program", "not found"]);
}

#[test]
fn a_boring_input_shows_the_tests_output_as_text_and_keeps_an_old_result() {
    let sandbox = Sandbox::new();
    sandbox.write(OUTPUT, "an earlier result");
    sandbox.script(
        "test.sh",
        r"printf 'all \033[2Jfine'; echo no crash >&2; exit 3",
    );
    let phrases = [
        "not interesting",
        "status 3",
        r"all \u{1b}[2Jfine",
        "no crash",
    ];
    sandbox.reduce("./test.sh", &["--quiet"]).fails(1, &phrases);
    assert_eq!(sandbox.read(OUTPUT), b"an earlier result");
}

#[test]
fn a_relative_argument_gets_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.write("pattern", "needle\n");
    sandbox
        .reduce("grep -q -f pattern", &[])
        .fails(1, &["private folder", "--cwd"]);
}

#[test]
fn a_first_run_that_times_out() {
    let run = Sandbox::new().reduce("sleep 1000; true", &["--timeout", "0.1"]);
    run.fails(1, &["not interesting", "timed out after 0.1 s"]);
}

#[test]
fn an_unwritable_file_is_found_before_any_test() {
    let sandbox = Sandbox::new();
    for flags in [
        ["-o", "lost/a.spv"],
        ["-o", "."],
        ["-o", "lost/"],
        ["--report", "lost/a.json"],
    ] {
        sandbox
            .reduce(r#"touch "$SANDBOX/ran""#, &flags)
            .fails(1, &["cannot write", flags[1]]);
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_mistake_in_the_arguments() {
    let sandbox = Sandbox::new();
    sandbox.run(&[INPUT]).fails(2, &["--test"]);
    sandbox.reduce("grep 'open", &[]).fails(2, &["not closed"]);
    for flags in [
        ["-j", "0"],
        ["--timeout", "0"],
        ["--timeout", "inf"],
        ["--target-env", "vulkan9"],
        ["--only", "no-such-pass"],
        ["--skip", "no-such-pass"],
        ["--report", "report.txt"],
    ] {
        sandbox.reduce("true", &flags).fails(2, &[flags[1]]);
    }
}
