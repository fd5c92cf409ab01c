//! No run destroys or exposes what another has left.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary, contains, eventually};

const TEST: &str = "grep -q needle";

fn earlier_files(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox.path("").read_dir().unwrap();
    let names = names.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name.contains(".earlier-")).collect();
    names.sort();
    names
}

#[test]
fn a_rerun_keeps_the_earlier_result_and_report_once_and_says_where() {
    let sandbox = Sandbox::new();
    sandbox.reduce(TEST, &["--report=bug.md"]).succeeds();
    let earlier = [sandbox.read("bug.md"), sandbox.read(OUTPUT)];
    let flags = ["--step-limit=0", "--report=bug.md"];
    let run = sandbox.reduce(TEST, &flags).succeeds();
    let kept = earlier_files(&sandbox);
    assert_eq!(
        Vec::from_iter(kept.iter().map(|name| sandbox.read(name))),
        earlier
    );
    assert!(
        kept.iter().all(|name| run.stderr.contains(name)),
        "{run:#?}"
    );

    for _ in 0..2 {
        sandbox.reduce(TEST, &[]).succeeds();
    }
    assert_eq!(earlier_files(&sandbox), kept);
}

#[test]
fn an_input_that_is_its_own_output_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.reduce(TEST, &["-o", INPUT]).succeeds();
    assert_eq!(sandbox.read(&earlier_files(&sandbox)[0]), binary(SHADER));
}

#[test]
fn a_second_run_on_an_output_in_use_is_refused() {
    let sandbox = Sandbox::new();
    let body = r#"cd "$SANDBOX"; touch waiting; until [ -e go ]; do sleep 0.01; done; grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    let mut first = sandbox.command(&[INPUT, "--test", "./test.sh", "-q"]);
    let mut first = first.stdout(Stdio::null()).spawn().unwrap();
    eventually(|| sandbox.path("waiting").exists());
    sandbox
        .reduce("true", &[])
        .fails(1, &["another run", OUTPUT]);
    sandbox.write("go", "");
    assert!(first.wait().unwrap().success());
    sandbox.assert_reduced_to_needle(OUTPUT);
    sandbox.reduce(TEST, &[]).succeeds();
}

#[test]
fn resuming_takes_only_a_result_that_shows_this_inputs_failure() {
    let sandbox = Sandbox::new();
    let body = r#"word=$(grep -aoE 'needle|thread' "$1") || exit 0; echo "error: no $word!" | tr a-z A-Z >&2; exit 1"#;
    sandbox.script("tool", body);
    // As an editor or an earlier release leaves it, with no word of its input.
    for (held, resumes) in [
        (SHADER.replace("needle", "thread"), false),
        (SHADER.replace("hay", "ha"), true),
    ] {
        let _ = fs::remove_file(sandbox.path(OUTPUT));
        sandbox.write(OUTPUT, binary(&held));
        let run = sandbox
            .run(&[INPUT, "--crash", "./tool", "--resume"])
            .succeeds();
        assert_eq!(run.stderr.contains("Resuming"), resumes, "{run:#?}");
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
    assert!(contains(
        &sandbox.read(&earlier_files(&sandbox)[0]),
        "thread"
    ));
}

#[test]
fn resuming_takes_no_result_of_another_input() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "other/shader.spv",
        binary(&SHADER.replace("needle", "needles")),
    );
    sandbox
        .run(&["other/shader.spv", "--test", TEST, "--step-limit=1"])
        .succeeds();
    if rustix::fs::listxattr(sandbox.path(OUTPUT), &mut [0; 256][..]).unwrap_or(0) == 0 {
        return println!("skipped: the file system has no extended attributes");
    }
    let run = sandbox.reduce(TEST, &["--resume"]).succeeds();
    assert!(run.stderr.contains("another input"), "{run:#?}");
    assert!(!contains(&sandbox.read(OUTPUT), "needles"));
}

#[test]
fn nothing_is_more_readable_than_the_input() {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path(INPUT), fs::Permissions::from_mode(0o600)).unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox.write("out/r.spv", "");
    let flags = [
        "-o=out/r.spv",
        "--report=out/r.md",
        "--keep-temps=out",
        "--temp-file-prefix=out/t",
    ];
    sandbox.reduce(TEST, &flags).succeeds();
    sandbox
        .run(&["triage", INPUT, "--test", TEST, "-o", "out/bugs"])
        .succeeds();
    let files = Vec::from_iter(walkdir::WalkDir::new(sandbox.path("out")).min_depth(1));
    assert!(files.len() > 12);
    for file in files.into_iter().map(Result::unwrap) {
        assert_eq!(
            fs::metadata(file.path()).unwrap().permissions().mode() & 0o077,
            0,
            "{file:?}"
        );
    }
}

#[test]
fn a_kept_file_that_the_user_has_changed_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let replace = || {
        sandbox.write(OUTPUT, "precious");
        sandbox.reduce(TEST, &["--step-limit=0"]).succeeds();
    };
    replace();
    sandbox.write(&earlier_files(&sandbox)[0], "changed");
    replace();
    let mut kept = Vec::from_iter(earlier_files(&sandbox).iter().map(|it| sandbox.read(it)));
    kept.sort();
    assert_eq!(kept, [&b"changed"[..], b"precious"]);
}
