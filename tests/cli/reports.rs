//! The reports for people: `--report bug.md` and `bug.html`.

use std::process::Command;

use crate::sandbox::{INPUT, Sandbox, eventually};

const HOSTILE: &str = "``` </pre><script>alert(one)</script>";

/// A tool that fails on the needle, with a message that would break out of a careless page.
fn with_tool() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(
        "tool",
        &format!("grep -q needle \"$1\" || exit 0\necho 'error: {HOSTILE}' >&2\nexit 3"),
    );
    sandbox
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

/// The first code block after a heading, by Markdown's rule for closing fences.
fn block<'a>(page: &'a str, heading: &str) -> Vec<&'a str> {
    let section = page
        .split_once(&format!("\n## {heading}\n"))
        .unwrap_or_else(|| panic!("{heading}: {page}"))
        .1;
    let mut lines = section.lines().skip_while(|line| !line.starts_with("```"));
    let fence = lines.next().unwrap().trim_end_matches(char::is_alphabetic);
    lines.take_while(|line| !line.starts_with(fence)).collect()
}

#[test]
fn markdown_tells_the_whole_story() {
    let sandbox = with_tool();
    let flags = ["--report", "bug.md", "--report", "run.json"];
    sandbox
        .run(&[&[INPUT, "--crash", "./tool {}"], &flags[..]].concat())
        .succeeds();
    let (page, json) = (text(&sandbox, "bug.md"), sandbox.json("run.json"));

    assert_eq!(
        block(&page, "Failure"),
        [json["signature"].as_str().unwrap()]
    );
    assert!(
        page.contains("````text\n") && block(&page, "Failure")[0].contains("<script>"),
        "{page}"
    );
    assert_eq!(
        block(&page, "To reproduce"),
        ["./tool ./shader.reduced.spv"]
    );
    assert!(block(&page, "Versions").contains(&concat!("spv-reduce ", env!("CARGO_PKG_VERSION"))));
    assert!(page.contains(&format!(
        "| Result | {} | {} |",
        json["after"]["instructions"], json["after"]["bytes"]
    )));
    assert!(
        block(&page, "Module")
            .iter()
            .any(|line| line.contains("OpEntryPoint"))
    );
    let diff = block(&page, "What makes the difference");
    assert!(
        diff.iter()
            .any(|line| line.starts_with('-') && line.contains("needle")),
        "{diff:?}"
    );
    assert_eq!(
        block(&page, "Strings that remain"),
        ["\"main\"", "\"needle\""]
    );
    assert!(page.contains("| Pass | Tests | Instructions removed | Bytes removed |\n|---|"));
}

#[test]
fn html_is_one_file_in_which_tool_output_stays_text() {
    let sandbox = with_tool();
    sandbox
        .run(&[INPUT, "--crash", "./tool", "--report", "bug.html"])
        .succeeds();
    let page = text(&sandbox, "bug.html");
    assert!(
        page.contains("&lt;script&gt;") && page.contains("<svg") && page.contains("<del>"),
        "{page}"
    );
    assert!(
        ["<script", "http:", "https:", "src="]
            .iter()
            .all(|foreign| !page.contains(foreign)),
        "{page}"
    );
}

#[test]
fn the_command_in_a_report_reproduces_the_bug_whatever_the_output_is_called() {
    let sandbox = with_tool();
    sandbox
        .run(&[
            INPUT,
            "--crash",
            "./tool \"{}\"",
            "-o",
            "it's $(false) \"odd\".spv",
            "--report",
            "bug.md",
        ])
        .succeeds();
    let lines = block(&text(&sandbox, "bug.md"), "To reproduce").join("\n");
    let run = Command::new("sh")
        .args(["-c", &lines])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(run.status.code(), Some(3), "{lines}");
}

#[test]
fn the_command_in_a_report_keeps_the_folder_and_the_status_of_a_pipeline() {
    let sandbox = with_tool();
    sandbox.write("it's there/marker", "");
    sandbox.script("needs marker", "test -e marker && grep -q needle \"$1\"");
    sandbox.script("plain", "test -e marker && grep -q needle \"$1\"");
    let there = "--cwd=it's there";
    for (flags, code) in [
        (&["--crash", "./tool '{}' | cat"][..], 3),
        (
            &[
                there,
                "--crash",
                "test -e marker && ./tool \"{}\" | cat # why",
            ],
            3,
        ),
        (&[there, "--test", "needs marker"], 0),
        (&[there, "--", "plain"], 0),
        (
            &[
                there,
                "--",
                "sh",
                "-c",
                "test -e marker && grep -q needle \"$0\"",
            ],
            0,
        ),
        (&["--", "grep -q needle"], 0),
    ] {
        sandbox
            .run(&[&[INPUT, "--report=bug.md", "--step-limit=1"], flags].concat())
            .succeeds();
        let lines = block(&text(&sandbox, "bug.md"), "To reproduce").join("\n");
        let run = Command::new("sh")
            .args(["-c", &lines])
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert_eq!(run.status.code(), Some(code), "{lines}");
    }
}

/// The programs that `bug.md` gives a version for.
fn asked(sandbox: &Sandbox) -> Vec<String> {
    let page = text(sandbox, "bug.md");
    (block(&page, "Versions").iter())
        .take_while(|line| !line.starts_with("spv-reduce "))
        .map(|line| line.split_once(": ").unwrap().0.to_owned())
        .collect()
}

#[test]
fn each_tool_is_asked_for_its_version_once_and_no_wrapper_is() {
    let sandbox = Sandbox::new();
    let command = "A=1 env B=2 ls no-such-file {}|cat && ls";
    let run = sandbox
        .run(&[INPUT, "--crash", command, "--report", "bug.md"])
        .succeeds();
    assert_eq!(asked(&sandbox), ["ls", "cat"]);
    // The command fails on anything, and --check would refuse to look at it.
    assert!(
        run.stderr.contains("trivial module") && !run.stderr.contains("--check"),
        "{run:#?}"
    );
}

#[test]
fn an_interrupted_run_still_reports_versions() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "tool",
        "cmp -s \"$1\" \"$SANDBOX/shader.spv\" && exit 3\ntouch \"$SANDBOX/waiting\"\nsleep 60",
    );
    let mut reducer = sandbox
        .command(&[
            INPUT,
            "-q",
            "--crash",
            "./tool {} | cat",
            "--report",
            "bug.md",
        ])
        .spawn()
        .unwrap();
    eventually(|| sandbox.path("waiting").exists());
    let signal = Command::new("sh")
        .args(["-c", &format!("kill {}", reducer.id())])
        .status();
    assert!(signal.unwrap().success());
    assert_eq!(reducer.wait().unwrap().code(), Some(143));
    assert_eq!(asked(&sandbox), ["cat"]);
}
