//! `--miscompile` and `run --against`, with `sed` on assembly for the faulty tool.

use std::process::Command;

use crate::sandbox::{EXECUTABLE, INPUT, OUTPUT, Run, Sandbox, binary};
use crate::wrong_result::{COMPUTE, FRAGMENT, REGROUPED};

const XOR_TO_OR: &str = "sed s/OpBitwiseXor/OpBitwiseOr/ {}";

fn with_shader(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(text));
    sandbox
}

fn reduce(sandbox: &Sandbox, tool: &str, flags: &[&str]) -> Run {
    let mut command = sandbox.command(&[INPUT, "--test-format=asm", "--miscompile", tool]);
    command.args(flags).output().unwrap().into()
}

fn against(original: &str, translation: &str) -> Run {
    let sandbox = with_shader(original);
    sandbox.write("translation.spv", binary(translation));
    sandbox.run(&["run", INPUT, "--against", "translation.spv"])
}

#[test]
fn a_wrong_translation_is_reduced_and_both_modules_are_shown() {
    let sandbox = with_shader(COMPUTE);
    let run = reduce(
        &sandbox,
        &format!("echo folding >&2; {XOR_TO_OR}"),
        &["--report=run.json", "--report=bug.md"],
    )
    .succeeds();
    assert!(
        run.stdout.contains("Inputs: shader.reduced.inputs.json"),
        "{run:#?}"
    );
    let json = sandbox.json("run.json");
    assert!(
        json["after"]["instructions"].as_u64().unwrap() <= 30,
        "{json:#}"
    );
    let page = String::from_utf8(sandbox.read("bug.md")).unwrap();
    assert!(
        page.contains("its results\n\n```text\nfolding\n```"),
        "{page}"
    );
    let (module, translation) = page.split_once("Its translation").unwrap();
    assert!(module.contains("= OpBitwiseXor") && translation.contains("= OpBitwiseOr"));
    assert!(page.contains(json["mismatches"]["first"][0]["actual"].as_str().unwrap()));
}

#[test]
fn the_reports_command_shows_the_bug() {
    let sandbox = with_shader(COMPUTE);
    sandbox.write(
        "wrong.spv",
        binary(&COMPUTE.replace("OpBitwiseXor", "OpBitwiseOr")),
    );
    sandbox.script("tool", r#"cat "$SANDBOX/wrong.spv""#);
    sandbox
        .run(&[
            INPUT,
            "--miscompile=./tool",
            "--only=compact-ids",
            "--report=bug.md",
        ])
        .succeeds();
    let page = String::from_utf8(sandbox.read("bug.md")).unwrap();
    let line = page
        .lines()
        .find(|line| line.contains("--against"))
        .unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &line.replacen("spv-reduce", "\"$0\"", 1), EXECUTABLE]);
    shell
        .current_dir(sandbox.path(""))
        .env("SANDBOX", sandbox.path(""));
    assert_eq!(Run::from(shell.output().unwrap()).code, Some(9), "{line}");
}

#[test]
fn the_kind_of_wrongness_stays() {
    let sandbox = with_shader(COMPUTE);
    // Without the exclusive or, the shift alone gives wrong values.
    let tool =
        "sed -E 's/OpBitwiseXor (%[0-9]+) .*/OpUndef \\1/; s/OpShiftRightLogical/OpIAdd/' {}";
    let run = reduce(&sandbox, tool, &["--report=run.json", "--step-limit=60"]).succeeds();
    assert!(
        run.stderr
            .contains("the translation is undefined by an OpUndef"),
        "{run:#?}"
    );
    let json = sandbox.json("run.json");
    assert!(
        json["mismatches"]["fault"]
            .as_str()
            .unwrap()
            .contains("OpUndef"),
        "{json:#}"
    );
}

#[test]
fn a_tool_that_is_right_or_gives_no_module_is_refused() {
    let sandbox = with_shader(COMPUTE);
    for (tool, why) in [
        ("cat {}", "the translation agrees"),
        ("true", "prints nothing"),
        ("echo done #{}", "not a SPIR-V module"),
        ("false", "gave no translation"),
        (
            "sed s/OpBitwiseXor/OpBitwiseOr/ {} | sed /OpLoopMerge/d",
            "not valid",
        ),
    ] {
        reduce(&sandbox, tool, &[]).fails(1, &[why]);
    }
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn what_a_tool_may_do_is_no_bug() {
    let renamed = COMPUTE.replace("\"main\"", "\"other\"");
    against(&renamed, COMPUTE).succeeds();

    let unused = COMPUTE
        .replace(
            "%void =",
            "OpDecorate %spare DescriptorSet 0\nOpDecorate %spare Binding 2\n%void =",
        )
        .replace("%zero =", "%spare = OpVariable %to_block Uniform\n%zero =")
        .replace(
            "%own =",
            "%never = OpAccessChain %to_uint %spare %zero %zero\n%own =",
        );
    against(&unused, COMPUTE).succeeds();
    against(COMPUTE, &unused).succeeds();

    let divided = REGROUPED.replace(
        "OpFAdd %float %nothing %tenth",
        "OpFDiv %float %tenth %three",
    );
    let folded = |quotient: &str| {
        (divided.replace("OpFDiv %float %tenth %three", "OpCopyObject %float %tenth"))
            .replace("%float 0.1", &format!("%float {quotient}"))
    };
    against(&divided, &folded("0.033333339")).succeeds();
    assert_eq!(against(&divided, &folded("0.0334")).code, Some(9));
}

#[test]
fn a_translation_that_loses_a_store_or_never_ends_is_wrong() {
    let lost = against(COMPUTE, &COMPUTE.replace("OpStore %word %last", ""));
    assert!(
        lost.code == Some(9) && lost.stdout.contains("4 values differ"),
        "{lost:#?}"
    );
    let stuck = against(
        COMPUTE,
        &COMPUTE.replace(
            "%round %one\nOpBranch %header",
            "%round %zero\nOpBranch %header",
        ),
    );
    assert!(
        stuck.code == Some(9) && stuck.stdout.contains("does not end"),
        "{stuck:#?}"
    );
}

#[test]
fn triage_keeps_a_miscompiled_module_with_its_inputs() {
    let sandbox = with_shader(COMPUTE);
    std::fs::create_dir(sandbox.path("in")).unwrap();
    sandbox.write("in/wrong.spv", binary(COMPUTE));
    sandbox.write(
        "in/right.spv",
        binary(&COMPUTE.replace("OpBitwiseXor", "OpIAdd")),
    );
    let flags = ["--test-format=asm", "--miscompile", XOR_TO_OR];
    Run::from(
        sandbox
            .command(&["triage", "in", "-o", "out"])
            .args(flags)
            .output()
            .unwrap(),
    )
    .succeeds();
    let bugs = Vec::from_iter(sandbox.path("out/bugs").read_dir().unwrap().flatten());
    assert_eq!(bugs.len(), 1);
    assert!(bugs[0].path().join("inputs.json").is_file());
    let script = std::fs::read_to_string(bugs[0].path().join("reproduce.sh")).unwrap();
    assert!(script.contains("--against"), "{script}");
}

const SAVED: &str = "shader.reduced.inputs.json";

#[test]
fn the_inputs_shrink_and_a_resumed_run_goes_on_from_them() {
    let sandbox = with_shader(FRAGMENT);
    let tool = "sed s/OpFDiv/OpFMul/ {}";
    reduce(&sandbox, tool, &["--step-limit=10"]).succeeds();
    // Only the right half is divided.
    assert_eq!(sandbox.json(SAVED)["size"], serde_json::json!([9, 1]));
    reduce(&sandbox, tool, &["--resume"]).succeeds();
    assert_eq!(sandbox.json(SAVED)["size"], serde_json::json!([1, 1]));
}

#[test]
fn inputs_that_are_too_much_for_the_interpreter_are_no_refusal() {
    let sandbox = with_shader(COMPUTE);
    let file = r#"{"version": 1, "groups": [65535, 65535, 1], "push_constants": [{"u32": [7]}]}"#;
    sandbox.write("large.json", file);
    reduce(
        &sandbox,
        XOR_TO_OR,
        &["--inputs=large.json", "--report=bug.amber"],
    )
    .succeeds();
    let saved = sandbox.json(SAVED);
    assert_eq!(saved["groups"], serde_json::json!([1, 1, 1]));
    assert_eq!(saved["push_constants"], serde_json::json!([]));
    assert_eq!(
        saved["buffers"][0]["data"],
        serde_json::json!([{"pattern_to": 16}])
    );

    let run = sandbox
        .run(&["run", OUTPUT, "--interpret", "--all", "--inputs", SAVED])
        .succeeds();
    let row = run
        .stdout
        .lines()
        .nth(1)
        .unwrap()
        .split_whitespace()
        .skip(1)
        .take(4);
    let words = Vec::from_iter(row.map(|word| u32::from_str_radix(word, 16).unwrap().to_string()));
    let script = String::from_utf8(sandbox.read("bug.amber")).unwrap();
    let ending = format!(
        "RUN pipeline 1 1 1\n\nEXPECT set0_binding1_0 IDX 0 EQ {}\n",
        words.join(" ")
    );
    assert!(
        script.starts_with("#!amber\n") && script.ends_with(&ending),
        "{script}"
    );
}

#[test]
fn an_amber_script_needs_a_test_that_knows_the_values() {
    let sandbox = with_shader(COMPUTE);
    let run = sandbox.run(&[INPUT, "--test=true", "--report=bug.amber"]);
    run.fails(1, &["it needs --wrong-result"]);
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn printed_inputs_have_the_shaders_names_and_change_nothing() {
    let named = COMPUTE.replacen(
        "OpDecorate",
        "OpName %data \"hashes\"\nOpMemberName %block 0 \"words\"\nOpDecorate",
        1,
    );
    let sandbox = with_shader(&named);
    sandbox.write(
        "start.json",
        sandbox
            .run(&["run", INPUT, "--print-inputs"])
            .succeeds()
            .stdout,
    );
    let buffer = &sandbox.json("start.json")["buffers"][0];
    assert_eq!(
        (&buffer["name"], &buffer["data"][0]["name"]),
        (&"hashes".into(), &"words".into())
    );
    let [plain, given] = [&[][..], &["--inputs=start.json"]].map(|flags| {
        sandbox
            .run(&[&["run", INPUT, "--interpret"], flags].concat())
            .succeeds()
            .stdout
    });
    assert_eq!(plain, given);
}

#[test]
fn a_picture_can_be_printed_exactly_and_saved_from_a_comparison() {
    let sandbox = with_shader(FRAGMENT);
    let printed = sandbox
        .run(&["run", INPUT, "--interpret", "--all"])
        .succeeds()
        .stdout;
    let first = "(0, 0): 3d000000 3d800000 3f780000 3f800000 | 0.03125 0.0625 0.96875 1.0";
    assert!(printed.contains(first), "{printed}");
    sandbox.write("wrong.spv", binary(&FRAGMENT.replace("OpFDiv", "OpFMul")));
    let run = sandbox.run(&["run", INPUT, "--against=wrong.spv", "-o", "shown.png"]);
    assert_eq!(run.code, Some(9));
    assert_eq!(
        sandbox.read("shown.expected.png"),
        sandbox.read("shader.png")
    );
    assert_ne!(sandbox.read("shown.png"), sandbox.read("shader.png"));
}
