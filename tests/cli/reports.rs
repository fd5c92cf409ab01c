//! The reports for people: `--report bug.md` and `bug.html`.

use std::process::Command;

use crate::sandbox::{INPUT, SHADER, Sandbox, binary, eventually};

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
    // The list also has the strings that only the passing module has.
    let is_added = |string: &str| {
        diff.iter()
            .any(|it| it.starts_with('+') && it.contains(string))
    };
    let mut strings = block(&page, "Strings that remain");
    strings.retain(|&string| string == "\"main\"" || !is_added(string));
    assert_eq!(strings, ["\"main\"", "\"needle\""]);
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

fn report_of(sandbox: &Sandbox, command: &str, flags: &[&str]) -> String {
    let arguments = [&[INPUT, "--crash", command, "--report=bug.md"], flags].concat();
    sandbox.run(&arguments).succeeds();
    text(sandbox, "bug.md")
}

#[test]
fn a_report_quotes_what_the_tools_did_with_the_result_and_lists_their_words() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "front",
        "echo /home/secret; grep -a -o -E 'needle|hay' \"$1\"; true",
    );
    sandbox.script(
        "back",
        "grep -q needle || exit 0\necho 'error: ouch' >&2; echo Goodbye; exit 3",
    );
    for command in ["./front {} | ./back", "./front {} >made && ./back <made"] {
        let page = report_of(&sandbox, command, &[]);
        assert!(page.lines().next().unwrap().contains("error: ouch"));
        assert_eq!(block(&page, "What it prints"), ["Goodbye", "error: ouch"]);
        assert_eq!(
            block(&page, "What the failing command was given"),
            ["/home/secret", "needle"]
        );
        let (_, strings) = page.split_once("## Strings that remain").unwrap();
        assert!(strings.contains("/home/secret") && strings.contains("Goodbye"));
        assert!(page.ends_with("</details>\n") && !page.contains("was stopped"));
    }
}

#[test]
fn the_title_names_the_failure_that_a_script_prints() {
    let sandbox = Sandbox::new();
    for (line, title) in [
        ("echo 'error: no type for %7' >&2", "error: no type for _"),
        (
            "echo 'cannot allocate registers'",
            "cannot allocate registers",
        ),
        ("sh -c 'kill -SEGV $$'", "Segmentation fault"),
        ("echo 1", "shows the bug of ./test"),
    ] {
        let body =
            format!("echo Looking for an error\ngrep -q needle \"$1\" || exit 1\n{line}\nexit 0");
        sandbox.script("test", &body);
        sandbox.reduce("./test", &["--report=bug.md"]).succeeds();
        let page = text(&sandbox, "bug.md");
        assert!(page.lines().next().unwrap().contains(title), "{page}");
    }
}

#[test]
fn a_module_that_fails_in_another_way_is_not_shown_as_passing() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "tool",
        "grep -q needle \"$1\" && echo 'error: ouch' || echo 'error: no needle'\nexit 3",
    );
    let page = report_of(&sandbox, "./tool", &[]);
    assert!(page.contains("No similar module is known to pass") && !page.contains("```diff"));
}

#[test]
fn a_report_says_that_the_run_was_stopped_and_why_its_module_is_invalid() {
    let sandbox = with_tool();
    sandbox.write(INPUT, binary(&SHADER.replace("OpFMul", "OpIMul")));
    let page = report_of(&sandbox, "./tool", &["--no-validate", "--step-limit=0"]);
    assert!(page.contains("was stopped at its limit"), "{page}");
    assert!(
        block(&page, "Before you read on")[0].contains("IMul"),
        "{page}"
    );
}

#[test]
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
fn the_frames_of_a_crash_have_their_names() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tool.c",
        "void store(int *at) __asm__(\"_ZN4pass5storeEPi\");\n\
         void store(int *at) { *at = 1; }\nint main(void) { store(0); }",
    );
    sandbox.cc(&["tool.c", "-o", "tool"]);
    let page = report_of(&sandbox, "./tool", &["--step-limit=0"]);
    let frames = block(&page, "Where it crashes");
    let names = Vec::from_iter(frames.iter().map(|it| it.split_once(" in ").unwrap().1));
    assert_eq!(names, ["pass::store(int*)", "main"]);
}
