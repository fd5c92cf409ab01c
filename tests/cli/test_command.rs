//! How `--test` is read, and where it runs.

use std::collections::HashSet;

use crate::sandbox::{OUTPUT, Sandbox};

#[test]
fn every_form_of_command_gets_the_candidate() {
    for test in [
        "grep -q needle",
        "grep -q {} -e needle",
        "cat {} | grep -q needle",
        "grep -q needle < \"{}\"",
        "./find.sh",
        "find.sh",
        "my tests/find it.sh",
        "'my tests/find it.sh' {}",
        "./find.sh {} && true",
        "sh find.sh",
        "LC_ALL=C ./find.sh",
    ] {
        let sandbox = Sandbox::new();
        for name in ["find.sh", "my tests/find it.sh"] {
            sandbox.script(name, r#"[ $# = 1 ] && grep -q needle "$1""#);
        }
        sandbox.reduce(test, &[]).succeeds();
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
}

#[test]
fn each_test_has_a_private_folder_that_is_removed() {
    let sandbox = Sandbox::new();
    let body = r#"pwd >>"$SANDBOX/folders"; touch litter; mktemp; grep -q needle "$1""#;
    sandbox.script("test.sh", body);
    sandbox.reduce("./test.sh", &[]).succeeds();
    let folders = sandbox.lines("folders");
    assert!(folders.len() > 1);
    assert_eq!(folders.iter().collect::<HashSet<_>>().len(), folders.len());
    assert!(!sandbox.path("litter").exists());
    assert_eq!(sandbox.temporaries().read_dir().unwrap().count(), 0);
}

#[test]
fn cwd_names_the_folder_and_a_relative_program_still_works() {
    let sandbox = Sandbox::new();
    sandbox.write("data/pattern", "needle\n");
    sandbox.script("test.sh", r#"grep -q -f pattern "$1""#);
    sandbox.reduce("./test.sh", &["--cwd", "data"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
    sandbox
        .reduce("./test.sh", &["--cwd", "nowhere"])
        .fails(2, &["no such folder"]);
}

#[test]
fn a_test_may_read_its_input_and_destroy_its_candidate() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test.sh",
        r#"cat; grep -q needle "$1"; found=$?; rm "$1"; exit $found"#,
    );
    sandbox.reduce("./test.sh", &[]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn the_demo_reduces() {
    let sandbox = Sandbox::new();
    let input = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/demo.frag.spv");
    let test = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/interestingness-scripts/demo.sh"
    );
    sandbox.run(&[input, "--test", test]).succeeds();
    let result = "demo.frag.reduced.spv";
    assert!(sandbox.read(result).len() < std::fs::read(input).unwrap().len() / 4);
    let again = std::process::Command::new(test)
        .arg(sandbox.path(result))
        .output()
        .unwrap();
    assert!(again.status.success());
}
