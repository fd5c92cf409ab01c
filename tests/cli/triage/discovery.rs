//! Modules are found by their content, and no odd file stops a run.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn odd_files_are_listed_with_their_reasons() {
    let sandbox = with_files(&[
        ("crashes/id:000000,sig:06", "apple", 0),
        (".hidden", "apple", 1),
        ("fine.spv", "plum", 0),
    ]);
    sandbox.write("in/text", source("apple", 2));
    sandbox.write("in/empty.spv", "");
    sandbox.write("in/README.spv", "An apple a day.\n");
    sandbox.write("outside/module", module("apple", 3));
    for (target, link) in [
        ("nowhere", "dangling"),
        ("itself", "itself"),
        ("..", "crashes/up"),
        ("../outside", "linked"),
    ] {
        symlink(target, sandbox.path("in").join(link)).unwrap();
    }
    run(&mut shell(&sandbox, "mkfifo in/pipe")).succeeds();

    let counts = "Files: 11 (4 failing, 1 not failing, 2 no module, 4 unreadable)";
    assert_says(&triage(&sandbox, "out", &[]).stdout, counts);
    let out = Output::read(&sandbox, "out");
    let members = [
        "crashes/id:000000,sig:06",
        ".hidden",
        "text",
        "linked/module",
    ];
    assert_eq!(out.members(out.bug(APPLE)), members);
    for (path, verdict, reason) in [
        ("fine.spv", "not-failing", "succeeds"),
        ("empty.spv", "not-a-module", "empty"),
        ("README.spv", "not-a-module", ""),
        ("dangling", "unreadable", "No such file"),
        ("itself", "unreadable", "symbolic links"),
        ("crashes/up", "unreadable", "above it"),
        ("pipe", "unreadable", "not a regular file"),
    ] {
        assert_eq!(out.file(path)["verdict"], verdict, "{path}");
        assert_says(out.file(path)["reason"].as_str().unwrap(), reason);
    }
}

#[test]
fn a_large_file_is_read_only_if_it_starts_as_a_module() {
    let sandbox = with_files(&[]);
    let comments = "; and so on\n".repeat(100_000);
    sandbox.write(
        "in/text",
        source("plum", 0).replace("OpStore", &format!("{comments}OpStore")),
    );
    // Read in full, it would be refused for its size.
    let core = fs::File::create(sandbox.path("in/core")).unwrap();
    (&core).write_all(b"\x7fELF").unwrap();
    core.set_len(1 << 30).unwrap();
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.file("text")["verdict"], "not-failing");
    assert_says(out.file("core")["reason"].as_str().unwrap(), "ELF");
}

#[test]
fn a_truncated_module_is_tested_and_kept_as_it_is() {
    let sandbox = with_files(&[("whole", "apple", 0)]);
    let whole = module("apple", 0);
    // This ends inside the store.
    let cut = &whole[..whole.len() - 12];
    sandbox.write("in/cut", cut);
    sandbox.write("in/ragged", &whole[..whole.len() - 9]);
    sandbox.write("in/magic", &whole[..4]);
    triage(&sandbox, "out", &[]);

    let out = Output::read(&sandbox, "out");
    out.assert_reduced_to(out.bug(APPLE), "apple");
    let broken = &out.bugs()[1];
    assert_eq!(broken["invalid"], true);
    assert_eq!(out.members(broken), ["cut", "ragged"]);
    assert_eq!(out.reduced(broken), cut);
    run(&mut out.reproducer(broken)).fails(1, &[APPLE]);
    assert_eq!(out.file("magic")["verdict"], "not-failing");

    take_tests(&sandbox);
    triage(&sandbox, "out", &[]);
    assert_eq!(take_tests(&sandbox), 0);
}

#[test]
fn any_name_stays_text_and_apart_from_the_others() {
    let sandbox = with_files(&[]);
    let names: [&[u8]; 7] = [
        b"\x1b]0;title\x07\xe2\x80\xae\n$(touch \"$SANDBOX\"pwned) `touch pwned` '<img src=x>",
        b"\xff",
        b"\xfe",
        br"\xff",
        b"-o",
        b"{}",
        "süß".as_bytes(),
    ];
    for (index, name) in names.iter().enumerate() {
        let path = sandbox.path("in").join(OsStr::from_bytes(name));
        let fruit = if index == 1 { "berry" } else { "apple" };
        fs::write(path, module(fruit, index)).unwrap();
    }
    // Without a signature, the log names each file.
    let test = r#"! "$SANDBOX/tool.sh" {}"#;
    let ran = sandbox.run(&["triage", "in", "-o", "out", "--test", test]);
    let ran = ran.succeeds();
    assert_says(&ran.stderr, "title");
    assert!(!(ran.stderr + &ran.stdout).contains(['\x1b', '\x07', '\u{202e}']));

    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(&out.bugs()[0]).len(), 6);
    assert_eq!(out.members(&out.bugs()[1]), [r"\xff"]);
    out.assert_reduced_to(&out.bugs()[1], "berry");
    assert!(!contains(&sandbox.read("out/index.html"), "<img src=x"));
    run(&mut out.reproducer(&out.bugs()[0])).succeeds();
    assert_eq!(run(&mut shell(&sandbox, "find -name pwned")).stdout, "");
}

#[test]
fn results_inside_the_searched_folder_are_no_inputs() {
    let sandbox = orchard();
    triage(&sandbox, "in/out", &[]);
    let files = Output::read(&sandbox, "in/out").json["files"].clone();
    assert_eq!(files.as_object().unwrap().len(), 5);
    // Some ways to copy a folder leave out empty files.
    fs::remove_file(sandbox.path("in/out/journal.jsonl")).unwrap();
    for output in ["in/out", "in/other"] {
        triage(&sandbox, output, &[]);
        assert_eq!(Output::read(&sandbox, output).json["files"], files);
    }
}

#[test]
fn a_file_counts_once_however_it_is_named_and_a_copy_costs_no_test() {
    let sandbox = with_files(&[("one", "plum", 0), ("copy", "plum", 0)]);
    let ran = triage(&sandbox, "out", &["./in/", "in/../in/one"]);
    assert_says(&ran.stdout, "Files: 2 (0 failing, 2 not failing)\nBugs: 0");
    assert_eq!(take_tests(&sandbox), 1);
}

#[test]
fn mistakes_are_named_before_anything_is_written() {
    let sandbox = orchard();
    for (flags, code, phrase) in [
        (&["typo"][..], 1, "\"typo\""),
        (&["--shard", "0/4"], 2, "K from 1 to N"),
        (&["--shard", "5/4"], 2, "K from 1 to N"),
        (&["--per-bug", "0"], 2, "--per-bug"),
        (&["--only", "nothing"], 2, "nothing"),
        (&["--crash", "tool 'open"], 2, "quotation"),
    ] {
        sandbox.run(&arguments("out", flags)).fails(code, &[phrase]);
        assert!(!sandbox.path("out").exists(), "{flags:?}");
    }
    let without_test = ["triage", "in", "-o", "out"];
    sandbox.run(&without_test).fails(2, &["--crash"]);
}

#[test]
fn a_misspelt_tool_is_no_bug_and_does_not_spoil_the_output() {
    let sandbox = orchard();
    // Only a built-in test sees the status of a command that feeds a pipe.
    let piped = arguments("out", &["--crash", "no-such-tool {} | cat"]);
    sandbox.run(&piped).fails(1, &["cannot start"]);
    for kind in ["--crash", "--hang", "--test"] {
        for typo in ["./tol.sh", "cat {} | no-such-tool"] {
            let ran = sandbox.run(&["triage", "in", "-o", "out", kind, typo]);
            ran.fails(1, &["cannot start"]);
        }
    }
    triage(&sandbox, "out", &[]);
    assert_eq!(Output::read(&sandbox, "out").bugs().len(), 2);
}

#[test]
fn a_command_that_fails_on_anything_gets_a_warning() {
    let sandbox = orchard();
    assert!(!triage(&sandbox, "sound", &[]).stderr.contains("warning"));
    sandbox.write("hook", "echo 'error: no such flag' >&2; exit 2");
    assert_says(
        &triage(&sandbox, "out", &["-q"]).stderr,
        "check the command",
    );
}

#[test]
fn a_file_for_which_the_tool_does_not_start_stops_nothing_and_is_tried_again() {
    let sandbox = with_files(&[("a", "apple", 0), ("b", "berry", 0)]);
    // Candidates that have lost their name do the same, and are no bug either.
    sandbox.write("hook", r#"[ "$fruit" = berry ] || exit 127"#);
    let ran = triage(&sandbox, "out", &[]);
    assert_says(&ran.stderr, "files left untested: 1");
    assert_says(&ran.stdout, "(1 failing, 1 not tested)\nBugs: 1 ");
    sandbox.write("hook", "");
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 2 (1 new");
}

#[test]
fn an_empty_folder_gets_a_warning() {
    let ran = triage(&with_files(&[]), "out", &["-q"]);
    assert_says(&ran.stderr, "found no files");
}
