//! Reductions with `--wrong-result`, on lavapipe behind a loader that miscompiles.
#![cfg(target_os = "linux")]

use std::process::Command;

use spirv::Op;

use crate::sandbox::{EXECUTABLE, INPUT, OUTPUT, Run, Sandbox, binary};

/// Gives the real driver each module with the opcode $FROM turned into $TO. With $BRITTLE, it
/// crashes on a module that lacks that opcode.
pub const MISCOMPILER: &str = r#"
#include <stdio.h>

typedef int (*Create)(void *, const struct ModuleInfo *, const void *, void *);

static int create_module(void *device, const struct ModuleInfo *info, const void *allocator, void *module) {
    unsigned from = atoi(getenv("FROM")), to = atoi(getenv("TO")), swaps = 0;
    unsigned *words = memcpy(malloc(info->size), info->code, info->size);
    for (size_t at = 5; at < info->size / 4; at += words[at] >> 16)
        if ((words[at] & 0xffff) == from) words[at] += to - from, swaps++;
    if (!swaps && getenv("BRITTLE")) abort();
    if (swaps) fputs("patching the shader\n", stderr);
    struct ModuleInfo changed = *info;
    changed.code = words;
    return ((Create)real_device_lookup(device, "vkCreateShaderModule"))(device, &changed, allocator, module);
}
"#;

/// Each invocation hashes its word in a loop. Only from the third round on is there an exclusive or.
pub const COMPUTE: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize 4 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %array ArrayStride 4
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%array = OpTypeRuntimeArray %uint
%block = OpTypeStruct %array
%to_block = OpTypePointer Uniform %block
%to_uint = OpTypePointer Uniform %uint
%to_input = OpTypePointer Input %uint
%to_local = OpTypePointer Function %uint
%data = OpVariable %to_block Uniform
%index = OpVariable %to_input Input
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%five = OpConstant %uint 5
%prime = OpConstant %uint 31
%main = OpFunction %void None %signature
%entry = OpLabel
%hash = OpVariable %to_local Function
%own = OpLoad %uint %index
%word = OpAccessChain %to_uint %data %zero %own
%seed = OpLoad %uint %word
OpStore %hash %seed
OpBranch %header
%header = OpLabel
%round = OpPhi %uint %zero %entry %next %latch
%goes_on = OpULessThan %bool %round %five
OpLoopMerge %exit %latch None
OpBranchConditional %goes_on %body %exit
%body = OpLabel
%old = OpLoad %uint %hash
%spread = OpIMul %uint %old %prime
%is_late = OpUGreaterThan %bool %round %one
OpSelectionMerge %joined None
OpBranchConditional %is_late %late %early
%late = OpLabel
%shifted = OpShiftRightLogical %uint %spread %round
%mixed = OpBitwiseXor %uint %spread %shifted
OpStore %hash %mixed
OpBranch %joined
%early = OpLabel
%sum = OpIAdd %uint %spread %own
OpStore %hash %sum
OpBranch %joined
%joined = OpLabel
OpBranch %latch
%latch = OpLabel
%next = OpIAdd %uint %round %one
OpBranch %header
%exit = OpLabel
%last = OpLoad %uint %hash
OpStore %word %last
OpReturn
OpFunctionEnd
"#;

/// Only the right half of the picture is divided.
pub const FRAGMENT: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %place %colour
OpExecutionMode %main OriginUpperLeft
OpDecorate %place BuiltIn FragCoord
OpDecorate %colour Location 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%to_input = OpTypePointer Input %vec4
%to_output = OpTypePointer Output %vec4
%place = OpVariable %to_input Input
%colour = OpVariable %to_output Output
%one = OpConstant %float 1
%eight = OpConstant %float 8
%sixteen = OpConstant %float 16
%step = OpConstant %float 0.0625
%main = OpFunction %void None %signature
%entry = OpLabel
%at = OpLoad %vec4 %place
%x = OpCompositeExtract %float %at 0
%y = OpCompositeExtract %float %at 1
%red = OpFMul %float %x %step
%is_right = OpFOrdGreaterThan %bool %x %eight
OpSelectionMerge %joined None
OpBranchConditional %is_right %right %joined
%right = OpLabel
%part = OpFDiv %float %y %sixteen
OpBranch %joined
%joined = OpLabel
%green = OpPhi %float %step %entry %part %right
%blue = OpFSub %float %one %red
%all = OpCompositeConstruct %vec4 %red %green %blue %one
OpStore %colour %all
OpReturn
OpFunctionEnd
"#;

const XOR_TO_OR: [Op; 2] = [Op::BitwiseXor, Op::BitwiseOr];
const DIVIDE_TO_MULTIPLY: [Op; 2] = [Op::FDiv, Op::FMul];
const FLAGS: [&str; 3] = [INPUT, "--wrong-result", "--device=llvmpipe"];
const REPORTS: [&str; 3] = [
    "--report=run.json",
    "--report=the bug.md",
    "--report=bug.html",
];
const SAVED: &str = "shader.reduced.inputs.json";

fn with_shader(text: &str) -> Option<Sandbox> {
    let sandbox = Sandbox::with_lavapipe()?;
    sandbox.write(INPUT, binary(text));
    sandbox.build_faulty_loader(MISCOMPILER);
    Some(sandbox)
}

fn with_fault(sandbox: &Sandbox, [from, to]: [Op; 2], command: &mut Command) -> Run {
    let command = command
        .env("LD_LIBRARY_PATH", sandbox.path("faulty"))
        .env("FROM", (from as u32).to_string())
        .env("TO", (to as u32).to_string());
    command.output().unwrap().into()
}

fn reduce(sandbox: &Sandbox, fault: [Op; 2], flags: &[&str]) -> Run {
    with_fault(sandbox, fault, sandbox.command(&FLAGS).args(flags)).succeeds()
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

/// The result is small and keeps the fault, and the report's command fails just if the fault is there.
fn assert_shows_the_fault(sandbox: &Sandbox, fault: [Op; 2], most_instructions: u64) {
    let json = sandbox.json("run.json");
    assert!(
        json["after"]["instructions"].as_u64().unwrap() <= most_instructions,
        "{json:#}"
    );
    let page = text(sandbox, "the bug.md");
    assert!(page.contains(&format!(" = Op{:?} ", fault[0])), "{page}");
    sandbox
        .run(&["run", "--interpret", "--inputs", SAVED, OUTPUT])
        .succeeds();

    let line = page
        .lines()
        .find(|line| line.starts_with("spv-reduce run --compare"))
        .unwrap();
    assert!(line.contains(SAVED), "{line}");
    let mut shell = Command::new("sh");
    let line = line.replacen("spv-reduce", "\"$0\"", 1);
    shell
        .args(["-c", &line, EXECUTABLE])
        .current_dir(sandbox.path(""));
    Run::from(shell.output().unwrap()).succeeds();
    let wrong = with_fault(sandbox, fault, &mut shell);
    assert_eq!(wrong.code, Some(9));
    let actual = json["mismatches"]["first"][0]["actual"].as_str().unwrap();
    assert!(wrong.stdout.contains(actual), "{actual}: {wrong:#?}");
}

#[test]
fn a_miscompiled_compute_shader_is_reduced_and_its_values_are_shown() {
    let Some(sandbox) = with_shader(COMPUTE) else {
        return;
    };
    let run = reduce(&sandbox, XOR_TO_OR, &REPORTS);
    assert_shows_the_fault(&sandbox, XOR_TO_OR, 30);

    let json = sandbox.json("run.json");
    let first = &json["mismatches"]["first"][0];
    assert_eq!(
        (&json["inputs"], &first["place"]["binding"]),
        (&SAVED.into(), &1.into())
    );
    let [expected, actual] = ["expected", "actual"].map(|it| first[it].as_str().unwrap());
    assert_ne!(expected, actual);
    assert!(
        run.stdout
            .contains(&format!("expected {expected}, got {actual}")),
        "{run:#?}"
    );
    assert!(text(&sandbox, "the bug.md").contains(&format!(" | {expected} | {actual} |")));
    assert!(text(&sandbox, "the bug.md").contains("```text\npatching the shader\n```"));
    assert!(text(&sandbox, "bug.html").contains(&format!("<td>{expected}</td><td>{actual}</td>")));
}

#[test]
fn a_miscompiled_fragment_shader_is_reduced_and_its_pictures_are_shown() {
    let Some(sandbox) = with_shader(FRAGMENT) else {
        return;
    };
    reduce(&sandbox, DIVIDE_TO_MULTIPLY, &REPORTS);
    assert_shows_the_fault(&sandbox, DIVIDE_TO_MULTIPLY, 24);
    assert_eq!(
        sandbox.json("run.json")["mismatches"]["first"][0]["place"]["location"],
        0
    );
    assert_eq!(
        text(&sandbox, "bug.html")
            .matches("src=\"data:image/png;base64,iVBOR")
            .count(),
        3
    );
    for kind in ["expected", "actual", "difference"] {
        assert!(text(&sandbox, "the bug.md").contains(&format!("(the%20bug.{kind}-0.png)")));
        assert!(
            sandbox
                .read(&format!("the bug.{kind}-0.png"))
                .starts_with(b"\x89PNG")
        );
    }
}

#[test]
fn the_pictures_show_which_pixels_are_wrong() {
    let Some(sandbox) = with_shader(FRAGMENT) else {
        return;
    };
    reduce(
        &sandbox,
        DIVIDE_TO_MULTIPLY,
        &["--only=dead-code", "--report=bug.md"],
    );
    let corners = |kind: &str| {
        let file = std::io::Cursor::new(sandbox.read(&format!("bug.{kind}-0.png")));
        let mut pixels = vec![[0; 4]; 256 * 256];
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        [0, 255, 256 * 255].map(|at| pixels[at][1])
    };
    // The green of the top left, top right and bottom left. The wrong values go up to 248.
    assert_eq!(corners("expected"), [11, 5, 11]);
    assert_eq!(corners("actual"), [11, 202, 11]);
    assert_eq!(corners("difference"), [210, 40, 210]);
}

#[test]
fn a_driver_that_is_right_or_gives_nothing_is_refused() {
    let Some(sandbox) = with_shader(COMPUTE) else {
        return;
    };
    sandbox
        .run(&FLAGS)
        .fails(1, &["the driver agrees with the interpreter"]);
    with_fault(
        &sandbox,
        DIVIDE_TO_MULTIPLY,
        sandbox.command(&FLAGS).env("BRITTLE", "1"),
    )
    .fails(1, &["SIGABRT", "no results to compare"]);
    assert!(!sandbox.path(OUTPUT).exists() && !sandbox.path(SAVED).exists());
}

#[test]
fn a_crash_on_a_candidate_is_saved_and_not_followed() {
    let Some(sandbox) = with_shader(COMPUTE) else {
        return;
    };
    let mut command = sandbox.command(&FLAGS);
    with_fault(
        &sandbox,
        XOR_TO_OR,
        command.args(REPORTS).env("BRITTLE", "1"),
    )
    .succeeds();
    assert_shows_the_fault(&sandbox, XOR_TO_OR, 30);
    let other = &sandbox.json("run.json")["other_failures"][0];
    assert!(
        other["signature"].as_str().unwrap().contains("SIGABRT"),
        "{other}"
    );
    assert!(sandbox.path(other["module"].as_str().unwrap()).is_file());
}

#[test]
fn the_inputs_reach_both_sides_and_the_users_file_stays() {
    let Some(sandbox) = with_shader(COMPUTE) else {
        return;
    };
    let file = |word| {
        format!(
            r#"{{"version": 1, "buffers": [{{"binding": 1, "data": [{{"u32": [{word}], "repeat_to": 16}}]}}]}}"#
        )
    };
    // With no bit set, both kinds of "or" give the same.
    sandbox.write(
        INPUT,
        binary(&COMPUTE.replace("%spread %own", "%spread %zero")),
    );
    sandbox.write(SAVED, file(0));
    with_fault(
        &sandbox,
        XOR_TO_OR,
        sandbox.command(&FLAGS).args(["--inputs", SAVED]),
    )
    .fails(1, &["agrees"]);

    sandbox.write(SAVED, file(12345));
    let run = reduce(
        &sandbox,
        XOR_TO_OR,
        &["--inputs", SAVED, "--entry=main", "--step-limit=1"],
    );
    assert_eq!(text(&sandbox, SAVED), file(12345));
    assert!(
        run.stdout.contains("Inputs: shader.reduced.inputs-2.json"),
        "{run:#?}"
    );
    let saved = sandbox.json("shader.reduced.inputs-2.json");
    assert_eq!(saved["entry"], "main");
    assert_eq!(saved["buffers"][0]["data"][0]["u32"][3], 12345);
}

/// `data[0] = (data[0] - 3) + 0.1`, which lavapipe computes as `data[0] - 2.9`.
pub const REGROUPED: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%block = OpTypeStruct %float
%to_block = OpTypePointer Uniform %block
%to_float = OpTypePointer Uniform %float
%data = OpVariable %to_block Uniform
%zero = OpConstant %uint 0
%three = OpConstant %float 3
%tenth = OpConstant %float 0.1
%main = OpFunction %void None %signature
%entry = OpLabel
%word = OpAccessChain %to_float %data %zero
%x = OpLoad %float %word
%nothing = OpFSub %float %x %three
%sum = OpFAdd %float %nothing %tenth
OpStore %word %sum
OpReturn
OpFunctionEnd
"#;

#[test]
fn regrouped_floats_are_not_wrong_and_no_reduction_slides_to_them() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    const DOUBT: &str = "only of regrouped floats";
    sandbox.build_faulty_loader(MISCOMPILER);
    sandbox.write(
        "in.json",
        r#"{"version": 1, "buffers": [{"binding": 0, "data": [{"f32": [3]}]}]}"#,
    );
    let run = |arguments: &[&str]| {
        let output = (sandbox.command(arguments))
            .args(["--device=llvmpipe", "--inputs=in.json"])
            .env("LD_LIBRARY_PATH", sandbox.path("faulty"))
            .env("FROM", (Op::FMul as u32).to_string())
            .env("TO", (Op::FSub as u32).to_string())
            .output();
        Run::from(output.unwrap())
    };
    sandbox.write(INPUT, binary(REGROUPED));
    let compared = run(&["run", "--compare", INPUT]);
    let differs = compared.succeeds().stdout.starts_with("not wrong");
    let reduced = run(&[INPUT, "--wrong-result", "--step-limit=1"]);
    reduced.fails(1, &[if differs { DOUBT } else { "agrees" }]);

    let faulty = "%next = OpFAdd %float %sum %three
        %product = OpFMul %float %next %tenth
        OpStore %word %product";
    sandbox.write(
        INPUT,
        binary(&REGROUPED.replace("OpStore %word %sum", faulty)),
    );
    assert!(
        !run(&[INPUT, "--wrong-result"])
            .succeeds()
            .stderr
            .contains(DOUBT)
    );
    let compared = run(&["run", "--compare", OUTPUT]);
    assert_eq!(
        (compared.code, compared.stderr.contains(DOUBT)),
        (Some(9), false)
    );
}

#[test]
fn a_subgroup_size_that_the_device_lacks_stops_only_a_shader_that_could_tell() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    sandbox.write("in.json", r#"{"version": 1, "subgroup_size": 128}"#);
    let run = |text: &str| {
        sandbox.write(INPUT, binary(text));
        sandbox.run(&["run", INPUT, "--device=llvmpipe", "--inputs=in.json"])
    };
    let asking = "; Version: 1.3
        OpCapability Shader
        OpCapability GroupNonUniform
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %size
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %size BuiltIn SubgroupSize
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Input %uint
        %size = OpVariable %pointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd";
    run(COMPUTE).succeeds();
    let lacking = run(asking);
    assert!(
        lacking.stdout.contains("lacks subgroups of 128"),
        "{lacking:#?}"
    );
}
