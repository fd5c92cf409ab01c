//! Invalid modules keep their fault, and gain no other.

use crate::listing::Listing;
use crate::sandbox::{INPUT, OUTPUT, SHADER, Sandbox, binary, contains};

fn sandbox_with(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(&SHADER.replace(old, new)));
    sandbox
}

/// The result is valid Vulkan once its only `op` is taken out.
#[track_caller]
fn assert_only_fault(sandbox: &Sandbox, name: &str, op: &str) {
    let text = sandbox.lines(name);
    let (faulty, rest): (Vec<_>, Vec<_>) = text.into_iter().partition(|line| line.contains(op));
    assert_eq!(faulty.len(), 1);
    sandbox.write("mended", rest.join("\n"));
    let flags = [
        "--target-env",
        "vulkan1.3",
        "--step-limit",
        "0",
        "-o",
        "-",
        "-q",
    ];
    let mut command = sandbox.command(&[&["mended", "--test", "true"], &flags[..]].concat());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn invalid_needs_no_command() {
    let sandbox = sandbox_with("OpFMul", "OpIMul");
    sandbox.reduce("true", &[]).fails(1, &["--invalid"]);
    let run = sandbox.run(&[INPUT, "--invalid", "-o", "a.spvasm", "--report", "a.md"]);
    assert!(run.succeeds().stderr.contains("IMul"));
    assert_only_fault(&sandbox, "a.spvasm", "OpIMul");
    assert!(!contains(&sandbox.read("a.spvasm"), "OpFAdd"));
    let report = sandbox.read("a.md");
    assert!(contains(&report, "spirv-val --target-env vulkan1.0"));
}

#[test]
fn invalid_keeps_a_fault_that_only_vulkan_sees() {
    let sandbox = sandbox_with("OriginUpperLeft", "OriginLowerLeft");
    let run = sandbox.run(&[INPUT, "--invalid"]).succeeds();
    assert!(run.stderr.contains("VUID"), "{run:?}");
    let result = Listing::of(&bytemuck::pod_collect_to_vec(&sandbox.read(OUTPUT)));
    assert!(
        result
            .all("OpExecutionMode")
            .any(|it| it.has("OriginLowerLeft"))
    );
    sandbox
        .run(&[INPUT, "--invalid", "--target-env", "spv1.6"])
        .fails(1, &["it is valid as universal"]);
}

#[test]
fn a_loose_test_does_not_drift_to_other_faults() {
    let sandbox = sandbox_with("OpFMul", "OpIMul");
    let flags = ["--no-validate", "--test-format", "asm", "-o", "a.spvasm"];
    sandbox.reduce("grep -q OpIMul", &flags).succeeds();
    assert_only_fault(&sandbox, "a.spvasm", "OpIMul");
}

#[test]
fn without_headway_the_test_alone_judges() {
    let sandbox = Sandbox::new();
    let input = "OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        %1 = OpTypeInt 7 0";
    sandbox.write(INPUT, binary(input));
    let flags = ["--no-validate", "--test-format", "asm", "-o", "a.spvasm"];
    let run = sandbox.reduce("grep -q 'Int 7'", &flags).succeeds();
    assert!(run.stderr.contains("the test alone"), "{run:?}");
    assert!(!contains(&sandbox.read("a.spvasm"), "Shader"));
}

#[test]
fn a_triage_keeps_an_invalid_files_fault() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", binary(&SHADER.replace("OpFMul", "OpIMul")));
    sandbox.script(
        "tool",
        "! grep -q OpIMul \"$1\" || { echo 'error: integers' >&2; exit 1; }",
    );
    let crash = ["--crash", "./tool", "--test-format", "asm"];
    for (folder, test) in [("one", &crash[..]), ("two", &["--invalid"])] {
        sandbox
            .run(&[&["triage", "in", "-o", folder], test].concat())
            .succeeds();
        let mut bugs = sandbox.path(folder).join("bugs").read_dir().unwrap();
        let result = bugs.next().unwrap().unwrap().path().join("reduced.spvasm");
        assert_only_fault(&sandbox, result.to_str().unwrap(), "OpIMul");
    }
}

#[test]
fn a_run_says_what_it_made_of_pasted_assembly() {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, format!("Try this:\n```{SHADER}```\n"));
    let flags = ["--target-env", "vulkan1.1", "--step-limit", "0"];
    let run = sandbox.reduce("true", &flags).succeeds();
    for phrase in ["lines 3 to 23", "as SPIR-V 1.3"] {
        assert!(run.stderr.contains(phrase), "{run:?}");
    }
}
