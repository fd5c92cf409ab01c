//! With no flags, a result shows the bug that went in, and not one that looks like it.

use crate::sandbox::{INPUT, OUTPUT, Run, Sandbox, binary, contains};

/// Has one bug on a module with a needle and hay, and another on one with only the needle. Its first
/// argument says what makes them look alike.
const TWO_BUGS: &str = include_str!("two_bugs.c");

fn with_two_bugs(sandbox: Sandbox) -> Sandbox {
    sandbox.write("two_bugs.c", TWO_BUGS);
    let mut compiler = std::process::Command::new("cc");
    compiler.args(["-O0", "-w", "two_bugs.c", "-o", "two_bugs"]);
    let status = compiler.current_dir(sandbox.path("")).status();
    assert!(status.unwrap().success());
    sandbox
}

/// Only the names matter to these tools.
fn reduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    let fixed = [
        INPUT,
        "-j1",
        "--only=debug-info,dead-code",
        "--report=run.json",
    ];
    sandbox.run(&[&fixed, flags].concat())
}

#[track_caller]
fn assert_has_hay(sandbox: &Sandbox) {
    let result = sandbox.read(OUTPUT);
    assert!(contains(&result, "needle") && contains(&result, "hay"));
    assert!(result.len() < sandbox.read(INPUT).len());
}

#[test]
fn bugs_that_look_alike_are_told_apart() {
    let sandbox = with_two_bugs(Sandbox::new());
    for (mode, expected) in [
        ("noise", "exit code 1: error: too much hay"),
        ("closing", "exit code 1: too much hay"),
        ("dumps", "exit code 1: error: too much hay"),
        ("invented", "exit code 1: error: too much hay in _ and _"),
        ("assert", ": Error: assert(too much hay)"),
        ("noise-abort", "SIGABRT at two_bugs+0x"),
        ("die", " from two_bugs+0x"),
        ("handler", " after SIGSEGV at two_bugs+0x"),
        ("overflow", "SIGSEGV at stack overflow in two_bugs+0x"),
    ] {
        let run = reduce(&sandbox, &["--crash", &format!("./two_bugs {mode} {{}}")]).succeeds();
        if !crate::drivers::available(!run.stderr.contains("tracing is not allowed"), "tracing") {
            return;
        }
        let json = sandbox.json("run.json");
        assert!(
            json["signature"].as_str().unwrap().contains(expected),
            "{json}"
        );
        assert_eq!(
            json["other_failures"].as_array().unwrap().len(),
            1,
            "{json}"
        );
        assert_has_hay(&sandbox);
    }
}

#[test]
fn a_difference_is_the_inputs_and_not_a_banner_or_a_new_one() {
    let sandbox = Sandbox::new();
    sandbox.script("old", "echo version 1; echo divide");
    let new = r#"echo version 2 at $$
if ! grep -q needle "$1"; then echo divide; elif grep -q hay "$1"; then echo multiply; else echo add; fi"#;
    sandbox.script("new", new);
    let run = reduce(&sandbox, &["--differ", "./old", "./new"]).succeeds();
    assert_has_hay(&sandbox);
    let warning = "the second command prints something else on each run";
    assert!(run.stderr.contains(warning), "{run:#?}");

    reduce(&sandbox, &["--differ", "./old", "./old {} | tr 1 2"]).fails(1, &["an empty module"]);
}

#[test]
fn a_hang_does_not_become_a_run_that_is_a_little_slow() {
    let sandbox = Sandbox::new();
    let tool =
        r#"grep -q needle "$1" || exit 0; grep -q hay "$1" && exec sleep 100; exec sleep 1.05"#;
    sandbox.script("tool", tool);
    reduce(&sandbox, &["--hang", "./tool", "--hang-after=1"]).succeeds();
    assert_has_hay(&sandbox);
}

const LOOP: &str = r#"
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
%function = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
     %one = OpConstant %uint 1
   %eight = OpConstant %uint 8
    %main = OpFunction %void None %function
   %entry = OpLabel
            OpBranch %loop
    %loop = OpLabel
   %count = OpPhi %uint %zero %entry %next %loop
    %next = OpIAdd %uint %count %one
    %more = OpULessThan %bool %next %eight
            OpLoopMerge %end %loop None
            OpBranchConditional %more %loop %end
     %end = OpLabel
            OpReturn
            OpFunctionEnd
"#;

#[test]
fn a_hang_does_not_become_an_endless_loop() {
    // It hangs on the input, and would on any endless module.
    let device = format!(
        r#"cmp -s "$1" "$SANDBOX/{INPUT}" && exec sleep 100
"{}" run --interpret --max-steps 100000 "$1"; [ $? = 11 ] && exec sleep 100; exit 0"#,
        crate::sandbox::EXECUTABLE
    );
    let sandbox = Sandbox::new();
    sandbox.script("device", &device);
    sandbox.write(INPUT, binary(LOOP));
    let flags = [
        INPUT,
        "-j1",
        "--hang=./device",
        "--hang-after=1",
        "--only=operands-to-constants",
    ];
    sandbox.run(&flags).succeeds();
    sandbox
        .run(&["run", "--interpret", "--max-steps=100000", OUTPUT])
        .succeeds();
}
