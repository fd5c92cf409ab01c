//! `spv-reduce run`, on a mock driver for its verdicts and on lavapipe for its results.
#![cfg(target_os = "linux")]

use crate::drivers::{EMPTY_COMPUTE, available};
use crate::sandbox::{Run, Sandbox, binary};

const MODULE: &str = "shader.spv";
const LAYER: &str = "VK_LAYER_KHRONOS_validation";

/// Each workgroup stores `uniform / pushed + constant` at its index in the second of two buffers.
const COMPUTE: &str = r#"
               OpCapability Shader
               OpExtension "SPV_KHR_storage_buffer_storage_class"
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main" %group
               OpExecutionMode %main LocalSize 1 1 1
               OpDecorate %group BuiltIn WorkgroupId
               OpDecorate %constant SpecId 3
               OpDecorate %words ArrayStride 4
               OpDecorate %list Block
               OpMemberDecorate %list 0 Offset 0
               OpDecorate %one Block
               OpMemberDecorate %one 0 Offset 4
               OpDecorate %lists DescriptorSet 2
               OpDecorate %lists Binding 5
               OpDecorate %uniform DescriptorSet 0
               OpDecorate %uniform Binding 0
       %void = OpTypeVoid
  %signature = OpTypeFunction %void
       %uint = OpTypeInt 32 0
      %uint3 = OpTypeVector %uint 3
         %c0 = OpConstant %uint 0
         %c1 = OpConstant %uint 1
         %c2 = OpConstant %uint 2
   %constant = OpSpecConstant %uint 1
      %words = OpTypeRuntimeArray %uint
       %list = OpTypeStruct %words
       %pair = OpTypeArray %list %c2
        %one = OpTypeStruct %uint
    %to_pair = OpTypePointer StorageBuffer %pair
    %to_word = OpTypePointer StorageBuffer %uint
 %to_uniform = OpTypePointer Uniform %one
    %to_push = OpTypePointer PushConstant %one
   %to_group = OpTypePointer Input %uint3
      %lists = OpVariable %to_pair StorageBuffer
    %uniform = OpVariable %to_uniform Uniform
       %push = OpVariable %to_push PushConstant
      %group = OpVariable %to_group Input
       %main = OpFunction %void None %signature
      %entry = OpLabel
          %u = OpLoad %one %uniform
          %p = OpLoad %one %push
          %g = OpLoad %uint3 %group
   %dividend = OpCompositeExtract %uint %u 0
    %divisor = OpCompositeExtract %uint %p 0
      %index = OpCompositeExtract %uint %g 0
   %quotient = OpUDiv %uint %dividend %divisor
        %sum = OpIAdd %uint %quotient %constant
      %place = OpAccessChain %to_word %lists %c1 %c0 %index
               OpStore %place %sum
               OpReturn
               OpFunctionEnd
"#;

const INPUTS: &str = r#"{
  "version": 1, "groups": [2, 1, 1], "push_constants": [{"u32": [0, 6]}],
  "buffers": [
    {"binding": 0, "data": [{"u32": [0, 42], "pad_to": 1000000}]},
    {"set": 2, "binding": 5, "element": 1, "data": [{"u32": [9], "repeat_to": 32}]}
  ]
}"#;

/// Shows its interpolated input and its depth at location 0 and its flat input in the green of
/// location 2. It discards the pixels to the left of x = 1, and all if they face the back.
const FRAGMENT: &str = r#"
               OpCapability Shader
               OpMemoryModel Logical GLSL450
               OpEntryPoint Fragment %main "main" %coord %facing %smooth %flat %colour %count
               OpExecutionMode %main OriginUpperLeft
               OpDecorate %coord BuiltIn FragCoord
               OpDecorate %facing BuiltIn FrontFacing
               OpDecorate %smooth Location 0
               OpDecorate %smooth Component 1
               OpDecorate %flat Location 3
               OpDecorate %flat Component 2
               OpDecorate %flat Flat
               OpDecorate %colour Location 0
               OpDecorate %count Location 2
               OpDecorate %count Component 1
       %void = OpTypeVoid
  %signature = OpTypeFunction %void
       %bool = OpTypeBool
       %uint = OpTypeInt 32 0
      %float = OpTypeFloat 32
     %float2 = OpTypeVector %float 2
     %float4 = OpTypeVector %float 4
         %c1 = OpConstant %float 1
    %in_bool = OpTypePointer Input %bool
    %in_uint = OpTypePointer Input %uint
  %in_float2 = OpTypePointer Input %float2
  %in_float4 = OpTypePointer Input %float4
   %out_uint = OpTypePointer Output %uint
 %out_float4 = OpTypePointer Output %float4
      %coord = OpVariable %in_float4 Input
     %facing = OpVariable %in_bool Input
     %smooth = OpVariable %in_float2 Input
       %flat = OpVariable %in_uint Input
     %colour = OpVariable %out_float4 Output
      %count = OpVariable %out_uint Output
       %main = OpFunction %void None %signature
      %entry = OpLabel
          %c = OpLoad %float4 %coord
          %s = OpLoad %float2 %smooth
          %f = OpLoad %uint %flat
      %front = OpLoad %bool %facing
          %x = OpCompositeExtract %float %c 0
      %right = OpFOrdGreaterThan %bool %x %c1
       %kept = OpLogicalAnd %bool %front %right
               OpSelectionMerge %keep None
               OpBranchConditional %kept %keep %drop
       %drop = OpLabel
               OpKill
       %keep = OpLabel
      %mixed = OpVectorShuffle %float4 %s %c 0 1 4 5
               OpStore %colour %mixed
               OpStore %count %f
               OpReturn
               OpFunctionEnd
"#;

impl Sandbox {
    fn holding(self, text: &str) -> Self {
        self.write(MODULE, binary(text));
        self.write("inputs.json", INPUTS);
        self
    }

    /// Under the validation layer, which must have no objection.
    fn run_on_lavapipe(&self, flags: &[&str]) -> Run {
        let mut command = self.command(&[&["run", MODULE, "--device", "llvmpipe"], flags].concat());
        command
            .env("VK_INSTANCE_LAYERS", LAYER)
            .env("VK_LOADER_DEBUG", "layer");
        command.env(
            "VK_LAYER_ENABLES",
            "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        );
        let run: Run = command.output().unwrap().into();
        let loads = |line: &str| line.contains("Insert instance layer") && line.contains(LAYER);
        available(run.stderr.lines().any(loads), "validation layer");
        assert!(!run.stderr.contains("validation layer: error"), "{run:#?}");
        run
    }

    fn pixels(&self, name: &str) -> Vec<[u8; 4]> {
        let mut reader = png::Decoder::new(std::io::Cursor::new(self.read(name)))
            .read_info()
            .unwrap();
        let mut pixels = vec![[0; 4]; reader.output_buffer_size().unwrap() / 4];
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        pixels
    }
}

fn squeezed(run: &Run) -> Vec<String> {
    let squeeze = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    run.stdout.lines().map(squeeze).collect()
}

#[track_caller]
fn assert_verdict(run: &Run, code: i32, start: &str) {
    assert!(
        run.code == Some(code) && run.stdout.starts_with(start),
        "{run:#?}"
    );
}

#[test]
fn a_compute_shader_gets_all_its_inputs() {
    let Some(sandbox) = Sandbox::with_lavapipe().map(|it| it.holding(COMPUTE)) else {
        return;
    };
    let flags = ["--inputs", "inputs.json", "--spec", "3=10"];
    let run = sandbox.run_on_lavapipe(&flags).succeeds();
    assert_eq!(
        squeezed(&run),
        [
            "set 2 binding 5: 65536 bytes, unchanged",
            "set 2 binding 5 element 1: 32 bytes, 1 of 2 rows changed",
            "0: 00000011 00000011 00000009 00000009 | 17 17 . .",
        ]
    );
    assert!(run.stderr.contains("--all shows the rest"));

    let all = squeezed(&sandbox.run_on_lavapipe(&[&flags[..], &["--all"]].concat()));
    assert_eq!(all.len(), 2 + 4096 + 2);
    assert!(all[1].starts_with("0: 9e3779b1 3c6ef362 "), "{}", all[1]);
}

#[test]
fn a_fragment_shader_is_drawn_with_the_documented_inputs() {
    let Some(sandbox) = Sandbox::with_lavapipe().map(|it| it.holding(FRAGMENT)) else {
        return;
    };
    sandbox.write("size.json", r#"{"version": 1, "size": [2, 4]}"#);
    sandbox
        .run_on_lavapipe(&["--inputs", "size.json"])
        .succeeds();
    let rows = |pixels: [[u8; 4]; 4], discarded| pixels.map(|kept| [discarded, kept]).concat();
    // v is 1/8, 3/8, 5/8 and 7/8, and 1 - u is 1/4.
    let colours = [32, 96, 159, 223].map(|v| [v, 64, 128, 255]);
    assert_eq!(sandbox.pixels("shader.png"), rows(colours, [0; 4]));
    assert_eq!(
        sandbox.pixels("shader.2.png"),
        rows([[0, 15, 0, 255]; 4], [0, 0, 0, 255])
    );

    sandbox.run_on_lavapipe(&["-o", "other.png"]).succeeds();
    assert_eq!(sandbox.pixels("other.2.png").len(), 16 * 16);
    (sandbox.run_on_lavapipe(&["-o", MODULE])).fails(2, &["would overwrite the input"]);
    assert_eq!(sandbox.read(MODULE), binary(FRAGMENT));
}

#[test]
fn a_driver_that_fails_gets_the_verdicts_of_the_probe() {
    let sandbox = Sandbox::new().holding(EMPTY_COMPUTE);
    for (behaviour, timeout, code, verdict) in [
        ("crash", "60", 3, "crash: "),
        ("exit", "60", 3, "crash: "),
        ("refuse", "60", 4, "driver error: "),
        ("hang", "2", 5, "hang: no result after 2s"),
    ] {
        let run = sandbox.run_on_mock(behaviour, &["run", MODULE, "--timeout", timeout]);
        assert_verdict(&run, code, verdict);
    }
    assert_eq!(sandbox.temporaries().read_dir().unwrap().count(), 0);
}

#[test]
fn what_cannot_be_run_is_named_and_never_reaches_the_driver() {
    let sandbox = Sandbox::new().holding(&EMPTY_COMPUTE.replace("OpExecutionMode", ";"));
    let run = |arguments: &[&str]| sandbox.run_on_mock("crash", &[&["run"], arguments].concat());
    assert_verdict(&run(&[MODULE]), 7, "invalid: ");
    for (name, thing) in [
        ("skinning.vert", "a Vertex stage"),
        ("paths.rgen", "a RayGenerationKHR stage"),
    ] {
        let module = format!("{}/corpus/{name}.spv", env!("CARGO_MANIFEST_DIR"));
        assert_verdict(
            &run(&[&module]),
            8,
            &format!("unhandled: a run does not support {thing}"),
        );
    }
    sandbox.write(MODULE, binary(COMPUTE));
    sandbox.write(
        "wide.json",
        r#"{"version": 1, "specialisation": [{"id": 3, "data": [{"u64": [1]}]}]}"#,
    );
    run(&[MODULE, "--inputs", "wide.json"]).fails(2, &["constant 3 takes 4 bytes, not 8"]);
    run(&[MODULE, "--entry", "other"]).fails(2, &["no entry point called"]);

    sandbox.write(
        MODULE,
        binary(&COMPUTE.replace("0 Offset 4", "0 Offset 64")),
    );
    assert_verdict(
        &run(&[MODULE]),
        6,
        "unsupported: the device lacks room for 68 bytes",
    );
}

#[test]
fn the_interpreter_needs_no_driver_and_each_of_its_endings_has_a_code() {
    let sandbox = Sandbox::new().holding(COMPUTE);
    let vertex = format!("{}/corpus/skinning.vert.spv", env!("CARGO_MANIFEST_DIR"));
    let run = |arguments: &[&str]| sandbox.run_on_mock("broken", &[&["run"], arguments].concat());
    let defined = run(&[MODULE, "--interpret", "--inputs", "inputs.json"]).succeeds();
    assert_eq!(
        squeezed(&defined)[2],
        "0: 00000008 00000008 00000009 00000009 | 8 8 . ."
    );
    for mode in ["--interpret", "--compare"] {
        let divides_by_zero = run(&[MODULE, mode]);
        assert_verdict(&divides_by_zero, 10, "undefined: ");
        assert!(divides_by_zero.stdout.contains("a division by zero"));
        let short = run(&[MODULE, mode, "--inputs", "inputs.json", "--max-steps", "3"]);
        assert_verdict(&short, 11, "endless: ");
        assert_verdict(&run(&[&vertex, mode]), 12, "not interpreted: ");
    }
}

#[test]
fn a_comparison_finds_lavapipe_right() {
    let Some(sandbox) = Sandbox::with_lavapipe().map(|it| it.holding(COMPUTE)) else {
        return;
    };
    let run = sandbox.run_on_lavapipe(&["--compare", "--inputs", "inputs.json"]);
    assert_verdict(&run, 0, "agree: bit for bit\n");
    sandbox.write(MODULE, binary(FRAGMENT));
    assert_verdict(
        &sandbox.run_on_lavapipe(&["--compare"]),
        0,
        "agree: within the rounding",
    );
}
