//! `--reduce-command`.

use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary, contains};

/// Its pass `cook` turns a needle into a noodle and spoils one that was there. `choke` fails on a noodle,
/// and `prick` in the same way on a thorn.
const OPTIMISER: &str = r#"
passes= output=
while [ $# -gt 0 ]; do
    case $1 in
        --help) printf '  -O\n    All of:\n\t\tidle\n\t\tcook\n\t\tidle\n\t\tchoke\n\t\tprick\n  -Os\n\t\tidle\n'; exit ;;
        -O) passes="$passes idle cook idle choke prick" ;;
        -o) shift; output=$1 ;;
        --*) passes="$passes ${1#--}" ;;
        *) cp "$1" module ;;
    esac
    shift
done
for pass in $passes; do
    case $pass in
        cook) LC_ALL=C sed 's/noodle/spoilt/; s/needle/noodle/' module >next; mv next module ;;
        choke) grep -q noodle module && echo 'error: ouch' >&2 && exit 3 ;;
        prick) grep -q thorn module && echo 'error: ouch' >&2 && exit 3 ;;
    esac
done
[ "$output" != - ] || cat module"#;

const OPTIMISE: [&str; 2] = ["--crash", "./spirv-opt -O {} -o /dev/null"];
const FLAGS: [&str; 3] = ["--reduce-command", "--report=run.json", "--report=bug.md"];

fn with_tool(name: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(name, body);
    sandbox
}

#[test]
fn options_go_only_when_asked_and_only_while_the_failure_is_the_same() {
    let sandbox = with_tool(
        "tool",
        r#"echo "$*" >>"$SANDBOX/calls"
case "$*" in *--strict*) ;; *) echo 'error: usage' >&2; exit 3 ;; esac
case "$*" in *'--level 2'*) grep -q needle "$1" && echo 'error: ouch' >&2 && exit 3 ;; esac
exit 0"#,
    );
    let test = [
        INPUT,
        "--crash",
        "./tool {} -a --level 2 --b=1 --strict -o out 2>&1",
    ];
    let run = sandbox.run(&test).succeeds();
    assert!(run.stdout.contains("--reduce-command"), "{run:#?}");
    assert!(
        sandbox
            .lines("calls")
            .iter()
            .all(|it| it.contains("-a --level 2 --b=1"))
    );

    let run = sandbox.run(&[&test[..], &FLAGS].concat()).succeeds();
    let (short, json) = (
        "./tool {} --level 2 --strict -o out 2>&1",
        sandbox.json("run.json"),
    );
    assert_eq!([&json["reduced_command"], &json["test"]], [short, test[2]]);
    assert_eq!(json["other_failures"], serde_json::json!([]));
    assert!(run.stdout.contains(short) && !run.stdout.contains("--reduce-command"));
    assert!(contains(
        &sandbox.read("bug.md"),
        &short.replace("{}", "./shader.reduced.spv")
    ));
    assert!(
        sandbox
            .lines("calls")
            .iter()
            .all(|it| it.ends_with("-o out"))
    );

    let stray = sandbox.reduce("true", &["--reduce-command"]);
    assert!(stray.code != Some(0) && stray.stderr.contains("--crash, --hang or --miscompile"));
}

#[test]
fn a_preset_is_opened_and_its_innocent_passes_are_applied_to_the_module() {
    let sandbox = with_tool("spirv-opt", OPTIMISER);
    let run = sandbox
        .run(&[&[INPUT], &OPTIMISE[..], &FLAGS].concat())
        .succeeds();
    let json = sandbox.json("run.json");
    assert_eq!(
        json["reduced_command"],
        "./spirv-opt --choke {} -o /dev/null"
    );
    assert_eq!(json["before"]["bytes"], sandbox.read(INPUT).len());
    assert!(contains(&sandbox.read(OUTPUT), "noodle"));
    // The whole command spoils that result, so its own must not be lost.
    let whole = "shader.reduced.whole-command.spv";
    assert!(run.stderr.contains(whole), "{run:#?}");
    sandbox.assert_reduced_to_needle(whole);
    assert!(contains(&sandbox.read("bug.md"), whole));
}

#[test]
fn a_run_that_stops_first_says_that_its_command_is_whole() {
    let sandbox = with_tool("spirv-opt", OPTIMISER);
    let flags = ["--reduce-command", "--step-limit=1"];
    let run = (sandbox.run(&[&[INPUT], &OPTIMISE[..], &flags].concat())).succeeds();
    assert!(run.stderr.contains("was not shortened"), "{run:#?}");
}

#[test]
fn triage_reduces_the_module_again_for_the_short_command() {
    let sandbox = with_tool(
        "tool",
        r#"[ "$2" != --picky ] || grep -q hay "$1" || exit 0
grep -q needle "$1" && echo 'error: ouch' >&2 && exit 3
exit 0"#,
    );
    sandbox.write("in/a", binary(SHADER));
    let test = ["--crash", "./tool {} --picky", "--reduce-command"];
    (sandbox.run(&[&["triage", "in", "-o", "out"], &test[..]].concat())).succeeds();
    let json = sandbox.json("out/triage.json");
    let folder = format!("out/bugs/{}", json["bugs"][0]["name"].as_str().unwrap());
    assert!(contains(
        &sandbox.read(&format!("{folder}/reduced.spv")),
        "hay"
    ));
    sandbox.assert_reduced_to_needle(&format!("{folder}/short-command.spv"));
}

#[test]
fn a_command_that_shows_the_bug_once_by_accident_is_not_kept() {
    let sandbox = with_tool(
        "tool",
        r#"grep -q needle "$1" || exit 0
[ "$2" = --guilty ] || mkdir "$SANDBOX/once" 2>/dev/null || exit 0
echo 'error: ouch' >&2; exit 3"#,
    );
    let test = [INPUT, "--crash", "./tool {} --guilty"];
    sandbox.run(&[&test[..], &FLAGS].concat()).succeeds();
    assert!(sandbox.path("once").exists());
    assert_eq!(sandbox.json("run.json")["reduced_command"], test[2]);
}

#[test]
fn triage_marks_one_signature_with_different_guilty_passes() {
    let sandbox = with_tool("spirv-opt", OPTIMISER);
    sandbox.write("in/a", binary(SHADER));
    sandbox.write("in/b", binary(&SHADER.replace("needle", "thorn")));
    let triage = [&["triage", "in", "-o", "out"], &OPTIMISE[..]].concat();
    let run = sandbox.run(&triage).succeeds();
    assert!(run.stdout.contains("--reduce-command") && !run.stdout.contains("maybe"));

    let run = sandbox.run(&[&triage[..], &FLAGS[..1]].concat()).succeeds();
    for phrase in ["needs --choke", "needs --prick", "maybe two bugs"] {
        assert!(run.stdout.contains(phrase), "{run:#?}");
        assert!(contains(&sandbox.read("out/index.html"), phrase));
    }
    let run = sandbox
        .run(&["triage", "--recheck", "-o", "out"])
        .succeeds();
    assert!(run.stdout.contains("still fails"), "{run:#?}");
}
