//! `triage` and `merge`, on small modules and a tool that fails on the fruit in their names.

mod devices;
mod discovery;
mod grouping;
mod interruption;
mod limits;
mod merging;
mod rebuilt;
mod recheck;
mod reproduce;
mod rerun;
mod stored;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Run, SHADER, Sandbox, binary, contains};

/// Prints `noise` for the harmless module, and notes each other in `tests`. In `hook`, a test can add
/// to what it does.
const TOOL: &str = r#"if grep -q harmless "$1"; then cat "$SANDBOX/noise" 2>/dev/null; exit 0; fi
cksum <"$1" >>"$SANDBOX/tests"
fruit=$(grep -a -o -m 1 -E 'apple|berry|cherry' "$1")
. "$SANDBOX/hook"
case $fruit in
    apple*) echo 'error: the core is rotten' >&2; exit 1 ;;
    berry*) echo 'error: out of jam' >&2; exit 1 ;;
    cherry*) echo 'error: bit on a stone' >&2; exit 1 ;;
esac"#;

const APPLE: &str = "the core is rotten";
const BERRY: &str = "out of jam";
const CHERRY: &str = "bit on a stone";

const CRASH: [&str; 2] = ["--crash", "./tool.sh"];

/// The shader with a name, and with more instructions.
fn source(name: &str, padding: usize) -> String {
    let more = (0..padding).map(|n| format!("%pad{n} = OpFAdd %float %sum %one\n"));
    let store = more.collect::<String>() + "OpStore";
    SHADER.replace("needle", name).replace("OpStore", &store)
}

fn module(name: &str, padding: usize) -> Vec<u8> {
    binary(&source(name, padding))
}

/// Has the tool, and in `in/` a file for each path, name and padding.
fn with_files(files: &[(&str, &str, usize)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("tool.sh", TOOL);
    sandbox.write("hook", "");
    std::fs::create_dir(sandbox.path("in")).unwrap();
    for (path, name, padding) in files {
        sandbox.write(&format!("in/{path}"), module(name, *padding));
    }
    sandbox
}

/// Two bugs, and a file that does not fail.
fn orchard() -> Sandbox {
    with_files(&[
        ("a-large", "apple", 2),
        ("a-small", "apple", 0),
        ("deep/a-medium", "apple", 1),
        ("b", "berry", 0),
        ("fine", "plum", 0),
    ])
}

fn arguments<'a>(output: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["triage", "in", "-j1", "-o", output], &CRASH[..], flags].concat()
}

#[track_caller]
fn triage(sandbox: &Sandbox, output: &str, flags: &[&str]) -> Run {
    sandbox.run(&arguments(output, flags)).succeeds()
}

/// How many tests have started since the last call.
fn take_tests(sandbox: &Sandbox) -> usize {
    let count = sandbox.lines("tests").len();
    sandbox.write("tests", "");
    count
}

/// A shell for a user who has `spv-reduce` and the sandbox's `bin/` on the path.
fn shell(sandbox: &Sandbox, line: &str) -> Command {
    let ours = Path::new(crate::sandbox::EXECUTABLE).parent().unwrap();
    let (bin, others) = (sandbox.path("bin"), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell
        .args(["-ec", line])
        .current_dir(sandbox.path(""))
        .stdin(std::process::Stdio::null())
        .env("SANDBOX", sandbox.path(""))
        .env("XDG_STATE_HOME", sandbox.path("state"))
        .env("TMPDIR", sandbox.temporaries())
        .env(
            "PATH",
            format!("{}:{}:{others}", bin.display(), ours.display()),
        );
    shell
}

fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

#[track_caller]
fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
}

/// A triage folder as it was when it was read.
struct Output<'a> {
    sandbox: &'a Sandbox,
    folder: &'a str,
    json: Value,
}

impl<'a> Output<'a> {
    fn read(sandbox: &'a Sandbox, folder: &'a str) -> Self {
        let json = sandbox.json(&format!("{folder}/triage.json"));
        Self {
            sandbox,
            folder,
            json,
        }
    }

    fn bugs(&self) -> &[Value] {
        self.json["bugs"].as_array().unwrap()
    }

    /// The one bug of valid modules with these words in its signature.
    #[track_caller]
    fn bug(&self, words: &str) -> &Value {
        let is_it = |bug: &&Value| {
            let signature = bug["signature"].as_str().unwrap_or_default();
            signature.contains(words) && bug["invalid"] == false
        };
        match self.bugs().iter().filter(is_it).collect::<Vec<_>>()[..] {
            [bug] => bug,
            _ => panic!("not one bug with {words:?}: {:#}", self.json),
        }
    }

    fn file(&self, path: &str) -> &Value {
        &self.json["files"][self.sandbox.path("in").join(path).to_str().unwrap()]
    }

    /// A bug's files, by their paths below `in/`.
    fn members(&self, bug: &Value) -> Vec<String> {
        let below = |path: &Value| {
            let path = path.as_str().unwrap();
            path.split_once("/in/").unwrap().1.to_owned()
        };
        bug["files"].as_array().unwrap().iter().map(below).collect()
    }

    /// The members of each bug, by its name.
    fn groups(&self) -> BTreeMap<String, Vec<String>> {
        let group = |bug: &Value| (name(bug).to_owned(), self.members(bug));
        self.bugs().iter().map(group).collect()
    }

    /// The module of each bug, by its name.
    fn results(&self) -> BTreeMap<String, Vec<u8>> {
        let result = |bug: &Value| (name(bug).to_owned(), self.reduced(bug));
        self.bugs().iter().map(result).collect()
    }

    fn best(&self, bug: &Value) -> &Value {
        &self.json["reductions"][bug["reductions"][0].as_str().unwrap()]
    }

    fn path(&self, bug: &Value, file: &str) -> String {
        format!("{}/bugs/{}/{file}", self.folder, name(bug))
    }

    fn reduced(&self, bug: &Value) -> Vec<u8> {
        self.sandbox.read(&self.path(bug, "reduced.spv"))
    }

    #[track_caller]
    fn assert_reduced_to(&self, bug: &Value, fruit: &str) {
        let (best, module) = (self.best(bug), self.reduced(bug));
        assert_eq!(best["state"], "done", "{best:#}");
        assert_eq!(best["size"]["bytes"], module.len());
        assert!(contains(&module, fruit) && !contains(&module, "hay"));
    }

    /// Its script, as run from a folder that has nothing to do with it.
    fn reproducer(&self, bug: &Value) -> Command {
        std::fs::create_dir_all(self.sandbox.path("elsewhere")).unwrap();
        let mut command = shell(self.sandbox, r#"cd elsewhere; exec "../$0""#);
        command.arg(self.path(bug, "reproduce.sh"));
        command
    }

    /// The folders in `bugs/` are those of the record's bugs.
    #[track_caller]
    fn assert_no_stale_folders(&self) {
        let folders = std::fs::read_dir(self.sandbox.path(self.folder).join("bugs")).unwrap();
        let mut names: Vec<_> = folders
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        assert_eq!(names, Vec::from_iter(self.groups().into_keys()));
    }
}

fn name(bug: &Value) -> &str {
    bug["name"].as_str().unwrap()
}
