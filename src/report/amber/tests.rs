use super::*;
use crate::interpreter::Place;

/// `%out` holds a float and a double, and `%image` is a storage image.
fn script_of(body: &str, wrong: &[Mismatch]) -> (String, Option<&'static str>) {
    let text = format!(
        "OpCapability Shader; OpCapability Float64; OpCapability Int64; OpCapability Int64Atomics
        OpCapability GroupNonUniformArithmetic; OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"; OpExecutionMode %main LocalSize 32 1 1
        OpDecorate %Out Block; OpMemberDecorate %Out 0 Offset 0; OpMemberDecorate %Out 1 Offset 8
        OpDecorate %out DescriptorSet 0; OpDecorate %out Binding 0
        OpDecorate %image DescriptorSet 0; OpDecorate %image Binding 1
        %void = OpTypeVoid; %fn = OpTypeFunction %void; %uint = OpTypeInt 32 0; %long = OpTypeInt 64 0
        %float = OpTypeFloat 32; %double = OpTypeFloat 64; %Out = OpTypeStruct %float %double
        %pOut = OpTypePointer StorageBuffer %Out; %out = OpVariable %pOut StorageBuffer
        %Image = OpTypeImage %uint 2D 0 0 0 2 R32ui; %pImage = OpTypePointer UniformConstant %Image
        %image = OpVariable %pImage UniformConstant; %zeros = OpConstantNull %Out
        %u3 = OpConstant %uint 3; %l1 = OpConstant %long 1
        %main = OpFunction %void None %fn; %entry = OpLabel; {body}; OpReturn; OpFunctionEnd"
    );
    let text = text.replace(';', "\n").replace(
        "32 1 1",
        if body.contains("Group") {
            "32 1 1"
        } else {
            "1 1 1"
        },
    );
    let tools = Tools::in_process();
    let words = tools.assemble(&format!("; Version: 1.3\n{text}")).unwrap();
    script(&words, &Inputs::default(), wrong, &tools).unwrap()
}

#[test]
fn zeros_of_two_widths_are_bounded_on_both_sides() {
    let (text, _) = script_of("OpStore %out %zeros", &[]);
    for line in [
        "COPY set0_binding0_0 TO set0_binding0_0_int32\n",
        "_0 IDX 0 LE 2147483648\n",
        "_int32 IDX 0 LE 0\n",
        "_uint64 IDX 8 LE 9223372036854775808\n",
        "_int64 IDX 8 LE 0\n",
    ] {
        assert!(text.contains(line), "{line}");
    }
}

#[test]
fn unwritten_texels_are_expected_and_an_unchecked_wrong_value_is_told() {
    let at = |binding| {
        let binding = Binding {
            set: 0,
            binding,
            element: 0,
        };
        let place = Place::Texel {
            binding,
            z: 0,
            y: 31,
            x: 31,
            component: 0,
        };
        let wrong = Mismatch {
            place,
            expected: String::new(),
            actual: String::new(),
            actual_bits: Some(1000),
        };
        script_of("%loaded = OpLoad %Image %image", &[wrong])
    };
    let (text, warning) = at(1);
    assert!(text.contains("EXPECT set0_binding1_0 IDX 4064 EQ") && warning.is_none());
    let (text, warning) = at(2);
    assert!(text.contains(BLIND) && warning.is_some());
}

#[test]
fn what_the_device_needs_is_requested_or_named() {
    let sum = |operands| script_of(&format!("%sum = OpGroupNonUniformIAdd {operands}"), &[]).0;
    let text = sum("%long %u3 Reduce %l1");
    assert!(text.contains("DEVICE_EXTENSION VK_KHR_shader_subgroup_extended_types"));
    assert!(text.contains("the capability Int64Atomics,"));
    assert!(!sum("%uint %u3 Reduce %u3").contains("shaderSubgroupExtendedTypes"));
}
