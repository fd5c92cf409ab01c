//! `--defined` with a script, and the flags that give a run its inputs.

use crate::sandbox::{INPUT, OUTPUT, Sandbox, binary};

/// `data[0] = 100 / (data[1] | 1)`, and `data[2] = data[3] % (push + spec)`.
const DIVIDING: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %array ArrayStride 4
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
OpDecorate %pushed Block
OpMemberDecorate %pushed 0 Offset 0
OpDecorate %spec SpecId 7
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%array = OpTypeRuntimeArray %uint
%block = OpTypeStruct %array
%pushed = OpTypeStruct %uint
%to_block = OpTypePointer Uniform %block
%to_uint = OpTypePointer Uniform %uint
%to_pushed = OpTypePointer PushConstant %pushed
%data = OpVariable %to_block Uniform
%push = OpVariable %to_pushed PushConstant
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%two = OpConstant %uint 2
%three = OpConstant %uint 3
%hundred = OpConstant %uint 100
%spec = OpSpecConstant %uint 0
%main = OpFunction %void None %signature
%entry = OpLabel
%at_0 = OpAccessChain %to_uint %data %zero %zero
%at_1 = OpAccessChain %to_uint %data %zero %one
%at_2 = OpAccessChain %to_uint %data %zero %two
%at_3 = OpAccessChain %to_uint %data %zero %three
%a = OpLoad %uint %at_1
%odd = OpBitwiseOr %uint %a %one
%quotient = OpUDiv %uint %hundred %odd
OpStore %at_0 %quotient
%b = OpLoad %uint %at_3
%all = OpLoad %pushed %push
%first = OpCompositeExtract %uint %all 0
%modulus = OpIAdd %uint %first %spec
%rest = OpUMod %uint %b %modulus
OpStore %at_2 %rest
OpReturn
OpFunctionEnd
"#;

const PUSH_FIVE: &str = r#"{"version": 1, "push_constants": [{"u32": [5]}]}"#;

/// The test passes modules with `OpUDiv` and `OpStore`, and keeps all that it is given in `seen/`.
fn with_shader(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(text));
    sandbox.write("in.json", PUSH_FIVE);
    std::fs::create_dir(sandbox.path("seen")).unwrap();
    sandbox.script(
        "test",
        r#"# A cancelled test is killed, and must leave no half of a copy there.
copy=$(mktemp "$SANDBOX/copy.XXXXXX") && cp "$1" "$copy" && mv "$copy" "$SANDBOX/seen/"
words=$(od -An -v -tx4 "$1")
echo "$words" | grep -q 00050086 && echo "$words" | grep -q 0003003e"#,
    );
    sandbox
}

fn seen(sandbox: &Sandbox) -> Vec<String> {
    let files = sandbox.path("seen").read_dir().unwrap();
    files
        .map(|file| file.unwrap().path().to_str().unwrap().to_owned())
        .collect()
}

fn is_defined(sandbox: &Sandbox, module: &str) -> bool {
    sandbox
        .run(&["run", "--interpret", "--inputs", "in.json", module])
        .code
        == Some(0)
}

#[test]
fn the_test_sees_only_defined_candidates() {
    let free = with_shader(DIVIDING);
    free.reduce("./test", &[]).succeeds();
    assert!(seen(&free).iter().any(|module| !is_defined(&free, module)));

    let sandbox = with_shader(DIVIDING);
    sandbox
        .reduce("./test", &["--defined", "--inputs", "in.json"])
        .succeeds();
    assert!(
        seen(&sandbox)
            .iter()
            .all(|module| is_defined(&sandbox, module))
    );
    assert!(sandbox.read(OUTPUT).len() * 3 < sandbox.read(INPUT).len() * 2);
}

#[test]
fn an_input_that_is_not_known_to_be_defined_costs_no_test() {
    let vertex = DIVIDING
        .replace("GLCompute", "Vertex")
        .replace("OpExecutionMode %main LocalSize 1 1 1", "");
    for (text, flags, phrases) in [
        (
            DIVIDING,
            &[][..],
            ["the input has undefined behaviour", "OpUMod"],
        ),
        (
            DIVIDING,
            &["--check"],
            ["the input has undefined behaviour", "OpUMod"],
        ),
        (
            DIVIDING,
            &["--entry", "absent"],
            ["cannot tell whether", "absent"],
        ),
        (&vertex, &[], ["cannot tell whether", "does not support"]),
    ] {
        let sandbox = with_shader(text);
        sandbox
            .reduce("./test", &[&["--defined"], flags].concat())
            .fails(1, &phrases);
        assert!(seen(&sandbox).is_empty() && !sandbox.path(OUTPUT).exists());
    }
}

#[test]
fn a_flag_counts_for_more_than_the_file() {
    let sandbox = with_shader(DIVIDING);
    let file = r#"{"version": 1, "entry": "absent", "specialisation": [{"id": 7, "data": [{"u32": [3]}]}]}"#;
    sandbox.write("in.json", file);
    let flags = [
        "--defined",
        "--inputs=in.json",
        "--entry=main",
        "--step-limit=1",
    ];
    sandbox.reduce("./test", &flags).succeeds();
    sandbox
        .reduce("./test", &[&flags[..], &["--spec=7=0"]].concat())
        .fails(1, &["undefined behaviour"]);
    sandbox
        .reduce("./test", &[&flags[..], &["--spec=7=x"]].concat())
        .fails(2, &["an unsigned integer"]);
}

#[test]
fn data_that_the_module_cannot_use_gets_a_warning() {
    let sandbox = with_shader(DIVIDING);
    let buffer = |binding| format!(r#"{{"binding": {binding}, "data": [{{"pad_to": 16}}]}}"#);
    sandbox.write(
        "in.json",
        format!(
            r#"{{"version": 1, "buffers": [{}, {}]}}"#,
            buffer(0),
            buffer(4)
        ),
    );
    let flags = [
        "--defined",
        "--inputs=in.json",
        "--spec=7=1",
        "--spec=8=1",
        "--step-limit=1",
        "-q",
    ];
    let run = sandbox.reduce("./test", &flags).succeeds();
    assert_eq!(
        run.stderr,
        "warning: the module has no buffer at set 0 binding 4\n\
         warning: the module has no specialisation constant 8\n"
    );
}

#[test]
fn mistaken_flags_are_refused_and_the_inputs_file_survives() {
    let sandbox = with_shader(DIVIDING);
    sandbox.write("new.json", r#"{"version": 2}"#);
    for (flags, code, phrase) in [
        (&["--inputs=in.json"][..], 2, "--inputs can only go with"),
        (&["--spec=7=1"], 2, "--spec can only go with"),
        (&["--defined", "--device=0"], 2, "--device can only go with"),
        (&["--wrong-result"], 2, "cannot be used with"),
        (
            &["--defined", "--inputs=absent.json"],
            1,
            "cannot read \"absent.json\"",
        ),
        (
            &["--defined", "--inputs=new.json"],
            1,
            "\"new.json\": it has version 2",
        ),
        (
            &["--defined", "--inputs=in.json", "--report=in.json"],
            2,
            "overwrite the inputs file",
        ),
        (
            &["--defined", "--inputs=in.json", "--output=in.json"],
            2,
            "overwrite the inputs file",
        ),
    ] {
        sandbox.reduce("./test", flags).fails(code, &[phrase]);
    }
    assert_eq!(sandbox.read("in.json"), PUSH_FIVE.as_bytes());
}

#[test]
fn results_that_drivers_may_round_differently_get_a_warning() {
    let rounding = DIVIDING
        .replace(
            "%array = OpType",
            "%float = OpTypeFloat 32\n%array = OpType",
        )
        .replace("OpTypeRuntimeArray %uint", "OpTypeRuntimeArray %float")
        .replace(
            "OpTypePointer Uniform %uint",
            "OpTypePointer Uniform %float",
        );
    let rounding = rounding.split("%a = OpLoad").next().unwrap().to_owned()
        + "%x = OpConvertUToF %float %three
           %y = OpConvertUToF %float %hundred
           %z = OpFDiv %float %y %x
           OpStore %at_0 %z
           OpReturn
           OpFunctionEnd";
    for (text, test, warns) in [
        (&rounding[..], "--test=true", true),
        (&rounding, "--crash=false", false),
        (DIVIDING, "--test=true", false),
    ] {
        let flags = [
            INPUT,
            test,
            "--defined",
            "--inputs=in.json",
            "--step-limit=1",
        ];
        let run = with_shader(text).run(&flags).succeeds();
        assert_eq!(
            run.stderr.contains("must allow for rounding"),
            warns,
            "{test}"
        );
    }
}
