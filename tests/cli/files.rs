//! Which files a run writes, and when.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary};

const TEST: &str = "grep -q needle";

#[test]
fn the_default_output_is_in_the_current_folder_and_the_input_is_unchanged() {
    for (input, output) in [
        ("in/a.frag.spv", "a.frag.reduced.spv"),
        ("in/b.vert", "b.vert.reduced.spv"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(input, binary(SHADER));
        sandbox.run(&[input, "--test", TEST]).succeeds();
        sandbox.assert_reduced_to_needle(output);
        assert_eq!(sandbox.read(input), binary(SHADER));
        let mode = |name| {
            fs::metadata(sandbox.path(name))
                .unwrap()
                .permissions()
                .mode()
        };
        assert_eq!(mode(output), mode(input));
    }
}

#[test]
fn the_output_may_be_the_input() {
    let sandbox = Sandbox::new();
    sandbox.reduce(TEST, &["-o", INPUT]).succeeds();
    sandbox.assert_reduced_to_needle(INPUT);
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn nothing_else_may_overwrite_the_input_or_the_output() {
    let sandbox = Sandbox::new();
    symlink(INPUT, sandbox.path("link.json")).unwrap();
    sandbox
        .reduce(TEST, &["--report", "link.json"])
        .fails(2, &["overwrite the input"]);
    sandbox
        .reduce(TEST, &["-o", "a.json", "--report", "./a.json"])
        .fails(2, &["overwrite the output"]);
    symlink(INPUT, sandbox.path(OUTPUT)).unwrap();
    sandbox.reduce(TEST, &[]).fails(2, &["overwrite the input"]);
    assert_eq!(sandbox.read(INPUT), binary(SHADER));
}

#[test]
fn the_output_exists_even_without_a_gain() {
    let sandbox = Sandbox::new();
    sandbox
        .reduce(r#"cmp "$SANDBOX/shader.spv""#, &[])
        .succeeds();
    assert_eq!(sandbox.read(OUTPUT), binary(SHADER));
}

#[test]
fn each_gain_replaces_the_output_with_a_new_file() {
    let sandbox = Sandbox::new();
    // A hard link keeps its contents only if the output is never rewritten in place.
    let body = r#"cd "$SANDBOX"; ln shader.reduced.spv seen/$$; grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    fs::create_dir(sandbox.path("seen")).unwrap();
    sandbox
        .reduce("./test.sh", &["-j", "1", "--report", "r.json"])
        .succeeds();

    let seen = sandbox.path("seen").read_dir().unwrap();
    let sizes: Vec<u64> = seen
        .map(|file| file.unwrap().metadata().unwrap().len())
        .collect();
    let report = sandbox.json("r.json");
    let (_last, earlier) = report["history"].as_array().unwrap().split_last().unwrap();
    assert!(!earlier.is_empty());
    for size in earlier
        .iter()
        .map(|step| &step["size"])
        .chain([&report["before"]])
    {
        assert!(
            sizes.contains(&size["bytes"].as_u64().unwrap()),
            "{size} in {sizes:?}"
        );
    }
}

#[test]
fn a_link_or_a_pipe_is_written_through() {
    let sandbox = Sandbox::new();
    sandbox.write("target.spv", "");
    symlink("target.spv", sandbox.path("link.spv")).unwrap();
    sandbox.reduce(TEST, &["-o", "link.spv"]).succeeds();
    sandbox.assert_reduced_to_needle("target.spv");

    symlink("future.spv", sandbox.path("dangling.spv")).unwrap();
    sandbox.reduce(TEST, &["-o", "dangling.spv"]).succeeds();
    sandbox.assert_reduced_to_needle("future.spv");

    let printed = sandbox
        .command(&[INPUT, "--test", TEST, "-o", "-"])
        .output();
    assert_eq!(printed.unwrap().stdout, sandbox.read("target.spv"));

    let pipe = sandbox.path("pipe");
    assert!(
        std::process::Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    sandbox.reduce(TEST, &["-o", "pipe"]).succeeds();
    assert!(
        fs::metadata(sandbox.path("pipe"))
            .unwrap()
            .file_type()
            .is_fifo()
    );
    assert_eq!(reader.join().unwrap(), sandbox.read("target.spv"));
}

#[test]
fn the_report_agrees_with_the_files_and_the_tests() {
    let sandbox = Sandbox::new();
    sandbox.script("test.sh", r#"echo >>"$SANDBOX/tally"; grep -q needle "$1""#);
    sandbox
        .reduce("./test.sh", &["-j", "1", "--report", "r.json"])
        .succeeds();
    let report = sandbox.json("r.json");
    assert_eq!(report["version"], 1);
    assert_eq!(
        report["before"]["instructions"],
        SHADER.trim().lines().count()
    );
    assert_eq!(report["before"]["bytes"], sandbox.read(INPUT).len());
    assert_eq!(report["after"]["bytes"], sandbox.read(OUTPUT).len());
    assert_eq!(report["tests"], sandbox.lines("tally").len());
    assert_eq!(report["interrupted"], false);
    assert!(report["seconds"].as_f64().unwrap() > 0.0);
    assert!(report["timeout_seconds"].as_f64().unwrap() >= 5.0);

    let passes = report["passes"].as_array().unwrap();
    let gain: i64 = passes
        .iter()
        .map(|pass| pass["gain"]["bytes"].as_i64().unwrap())
        .sum();
    assert_eq!(
        gain as usize,
        sandbox.read(INPUT).len() - sandbox.read(OUTPUT).len()
    );
}
