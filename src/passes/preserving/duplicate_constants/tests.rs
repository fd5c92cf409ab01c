use super::find;
use crate::passes::testing::*;

fn check(text: &str) {
    assert_shrinks_as_marked(find, text);
}

#[test]
fn merges_scalars_and_drops_the_name_of_the_duplicate() {
    check(
        r#"[OpName %again "again"|]
        --- [%again = OpConstant %float 1; %yes = OpConstantTrue %bool|]
        --- %x = OpFAdd %float %f1 [%again|%f1]; %y = OpLogicalOr %bool %true [%yes|%true]
        OpReturn"#,
    );
}

#[test]
fn cascades_through_composites() {
    check(
        "[%again = OpConstant %float 1|]; %M = OpTypeMatrix %vec2 2
        %a = OpConstantComposite %vec2 %f1 %f2; [%b = OpConstantComposite %vec2 %again %f2|]
        %m = OpConstantComposite %M %a %a; [%n = OpConstantComposite %M %b %a|]
        --- %x = OpMatrixTimesMatrix %M %m [%n|%m]; OpReturn",
    );
}

#[test]
fn merges_nulls_and_array_lengths() {
    check(
        "[%two = OpConstant %int 2|]; %A = OpTypeArray %float [%two|%i2]
        %a = OpConstantNull %A; [%b = OpConstantNull %A|]
        --- %x = OpCopyObject %A [%b|%a]; %y = OpCopyObject %A %a; %z = OpSNegate %int %i2
        OpReturn",
    );
}

#[test]
fn merges_samplers() {
    check(
        &r#"OpCapability Addresses; OpCapability Kernel; OpCapability LiteralSampler
        OpMemoryModel Physical32 OpenCL; OpEntryPoint Kernel %main "main"
        %void = OpTypeVoid; %fn = OpTypeFunction %void; %T = OpTypeSampler
        %a = OpConstantSampler %T Clamp 0 Linear; [%b = OpConstantSampler %T Clamp 0 Linear|]
        %c = OpConstantSampler %T Clamp 0 Nearest
        %main = OpFunction %void None %fn; %entry = OpLabel
        %x = OpCopyObject %T [%b|%a]; OpReturn; OpFunctionEnd"#
            .replace(';', "\n"),
    );
}

#[test]
fn merges_what_is_derived_from_one_specialisation_constant() {
    check(
        "OpDecorate %s SpecId 0
        --- %ivec2 = OpTypeVector %int 2; %s = OpSpecConstant %int 1
        %a = OpSpecConstantOp %int IAdd %s %i1; [%b = OpSpecConstantOp %int IAdd %s %i1|]
        %c = OpSpecConstantOp %int ISub %s %i1
        %v = OpSpecConstantComposite %ivec2 %a %c; [%w = OpSpecConstantComposite %ivec2 %b %c|]
        --- %x = OpIAdd %ivec2 %v [%w|%v]; OpReturn",
    );
}

#[test]
fn keeps_scalar_specialisation_constants_and_what_is_built_from_them() {
    assert_finds_nothing(
        find,
        "%a = OpSpecConstant %float 1; %b = OpSpecConstant %float 1
        %t = OpSpecConstantTrue %bool; %u = OpSpecConstantTrue %bool
        %f = OpSpecConstantFalse %bool; %g = OpSpecConstantFalse %bool
        %v = OpSpecConstantComposite %vec2 %a %f1; %w = OpSpecConstantComposite %vec2 %b %f1
        --- OpReturn",
    );
}

#[test]
fn a_decorated_constant_neither_goes_nor_stands_for_another() {
    assert_finds_nothing(
        find,
        "OpDecorate %a RelaxedPrecision; OpDecorate %group RelaxedPrecision
        %group = OpDecorationGroup; OpGroupDecorate %group %c
        --- %a = OpConstant %float 3; %b = OpConstant %float 3; %c = OpConstant %float 3
        --- OpReturn",
    );
}

#[test]
fn opcode_type_and_bits_must_all_match() {
    assert_finds_nothing(
        find,
        "%uint = OpTypeInt 32 0; %u = OpConstant %uint 5; %i = OpConstant %int 5
        %plus = OpConstant %float 0; %minus = OpConstant %float -0.0; %null = OpConstantNull %float
        --- OpReturn",
    );
}
