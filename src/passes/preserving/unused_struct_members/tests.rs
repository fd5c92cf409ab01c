use super::find;
use crate::edit::{self, Policy, Sweep};
use crate::passes::testing::*;

fn check(text: &str) {
    assert_shrinks_as_marked(find, text);
}

fn kernel(globals: &str, parameter: &str, body: &str) -> String {
    format!(
        "OpCapability Addresses; OpCapability Kernel; OpMemoryModel Physical32 OpenCL
         OpEntryPoint Kernel %main \"main\"
         %void = OpTypeVoid; %int = OpTypeInt 32 0; %float = OpTypeFloat 32; {globals}
         %fn = OpTypeFunction %void {parameter}; %main = OpFunction %void None %fn
         %argument = OpFunctionParameter {parameter}; %entry = OpLabel; {body}
         OpReturn; OpFunctionEnd"
    )
    .replace(';', "\n")
}

#[test]
fn renumbers_names_and_decorations_and_keeps_offsets() {
    check(
        r#"[OpMemberName %S 0 "a"|]; OpMemberName %S [1|0] "b"; [OpMemberName %S 2 "c"|]
        OpDecorate %S Block; [OpMemberDecorate %S 0 Offset 0|]; OpMemberDecorate %S [1|0] Offset 4
        [OpMemberDecorate %S 2 Offset 8|]; OpMemberDecorate %S [3|1] Offset 12
        OpMemberDecorate %S [3|1] NonWritable
        --- [%i3 = OpConstant %int 3|]; %S = OpTypeStruct [%int|] %float [%int|] %float
        %pS = OpTypePointer Uniform %S; %pf = OpTypePointer Uniform %float
        %v = OpVariable %pS Uniform
        --- %b = OpAccessChain %pf %v [%i1|%i0]; %d = OpInBoundsAccessChain %pf %v [%i3|%i1]
        OpReturn"#,
    );
}

#[test]
fn renumbers_group_member_decorations() {
    check(
        "[OpDecorate %a Offset 0; %a = OpDecorationGroup|]
        OpDecorate %b Offset 4; %b = OpDecorationGroup; OpDecorate %S Block
        [OpGroupMemberDecorate %a %S 0|]; OpGroupMemberDecorate %b %S [1|0]
        --- %S = OpTypeStruct [%int|] %float; %p = OpTypePointer Uniform %S
        %v = OpVariable %p Uniform
        --- %s = OpLoad %S %v; %x = OpCompositeExtract %float %s [1|0]; OpReturn",
    );
}

#[test]
fn follows_indices_through_arrays_of_structs() {
    check(
        "%In = OpTypeStruct [%int|] %float; %A = OpTypeArray %In %i2
        %Out = OpTypeStruct [%float %float|] %A; %p = OpTypePointer Private %Out
        %pf = OpTypePointer Private %float; %v = OpVariable %p Private
        --- %x = OpAccessChain %pf %v [%i2|%i0] %i1 [%i1|%i0]; OpReturn",
    );
}

#[test]
fn the_element_of_a_pointer_access_chain_is_no_member() {
    for chain in ["OpPtrAccessChain", "OpInBoundsPtrAccessChain"] {
        check(&kernel(
            "%i0 = OpConstant %int 0; [%i1 = OpConstant %int 1|]; %S = OpTypeStruct [%int|] %float
            %p = OpTypePointer Function %S; %pf = OpTypePointer Function %float",
            "%int",
            &format!("%v = OpVariable %p Function; %x = {chain} %pf %v %i0 [%i1|%i0]"),
        ));
    }
}

#[test]
fn shortens_constants_and_constructs_round_extracts_and_inserts() {
    check(
        "%S = OpTypeStruct [%int|] %float [%int|] %float
        %c = OpConstantComposite %S [%i1|] %f1 [%i2|] %f2
        %k = OpSpecConstantComposite %S [%i1|] %f2 [%i2|] %f1
        %e = OpSpecConstantOp %float CompositeExtract %k [1|0]
        --- %x = OpCompositeExtract %float %c [1|0]
        %s = OpCompositeConstruct %S [%i0|] %x [%i0|] %e
        %t = OpCompositeInsert %S %x %s [3|1]; OpReturn",
    );
}

#[test]
fn keeps_the_array_that_is_measured() {
    check(
        "OpDecorate %S Block; OpDecorate %A ArrayStride 4; [OpMemberDecorate %S 0 Offset 0|]
        OpMemberDecorate %S [1|0] Offset 4
        --- %uint = OpTypeInt 32 0; %A = OpTypeRuntimeArray %float; %S = OpTypeStruct [%int|] %A
        %p = OpTypePointer StorageBuffer %S; %v = OpVariable %p StorageBuffer
        --- %n = OpArrayLength %uint %v [1|0]; OpReturn",
    );
}

#[test]
fn an_index_reuses_a_constant_of_the_other_signedness() {
    check(
        "%uint = OpTypeInt 32 0; %u0 = OpConstant %uint 0; %S = OpTypeStruct [%int|] %float
        %p = OpTypePointer Private %S; %pf = OpTypePointer Private %float
        %v = OpVariable %p Private
        --- %x = OpAccessChain %pf %v [%i1|%u0]; %y = OpIAdd %int %i1 %u0; OpReturn",
    );
}

#[test]
fn each_member_can_go_without_the_others() {
    let [before, after] = both_ways(
        "%S = OpTypeStruct %int [%vec2|] %float; %c = OpConstantNull %S
        --- %x = OpCompositeExtract %float %c [2|1]; OpReturn",
    );
    let module = assemble(&before);
    let found = find(&module);
    assert_eq!(found.len(), 2);
    let first = edit::apply(&module, &found[..1], &Policy::default(), Sweep::Internal);
    assert_same(&first, &after);
}

fn written_whole(class: &str, write: &str) -> String {
    format!(
        "OpDecorate %S Block; OpMemberDecorate %S 0 Offset 0; OpMemberDecorate %In 0 Offset 0
        --- %In = OpTypeStruct %float; %S = OpTypeStruct %In; %p = OpTypePointer {class} %S
        %v = OpVariable %p {class}; %w = OpVariable %p {class}; %c = OpConstantNull %S
        --- {write}; OpReturn"
    )
}

#[test]
fn a_struct_written_whole_to_visible_memory_is_fully_used() {
    for write in ["OpStore %v %c", "OpCopyMemory %v %w"] {
        assert_finds_nothing(find, &written_whole("StorageBuffer", write));
        assert_eq!(find(&assemble(&written_whole("Private", write))).len(), 2);
    }
}

#[test]
fn reading_whole_and_passing_on_use_no_member() {
    check(
        "%S = OpTypeStruct [%int|] %float; %p = OpTypePointer Private %S
        %v = OpVariable %p Private; %ft = OpTypeFunction %S %S
        --- %s = OpLoad %S %v; %r = OpFunctionCall %S %f %s; OpStore %v %r
        %x = OpCompositeExtract %float %r [1|0]; OpReturn
        === %f = OpFunction %S None %ft; %a = OpFunctionParameter %S; %l = OpLabel
        %b = OpCopyObject %S %a; OpReturnValue %b; OpFunctionEnd",
    );
}

fn output(decorations: &str, members: &str, initialiser: &str, body: &str) -> String {
    shader(&format!(
        "OpDecorate %S Block; {decorations}
        --- %S = OpTypeStruct {members}; %p = OpTypePointer Output %S; %c = OpConstantNull %S
        %pf = OpTypePointer Output %float; %v = OpVariable %p Output {initialiser}
        --- {body}; OpReturn"
    ))
    .replace("\"main\"", "\"main\" %v")
}

#[test]
fn implicit_locations_pin_every_member() {
    assert_finds_nothing(
        find,
        &output("OpDecorate %v Location 0", "%vec4 %float", "", ""),
    );
}

#[test]
fn members_with_their_own_location_or_built_in_can_go() {
    for [first, second] in [
        ["Location 0", "Location 1"],
        ["BuiltIn Position", "BuiltIn PointSize"],
    ] {
        let decorations =
            format!("[OpMemberDecorate %S 0 {first}|]; OpMemberDecorate %S [1|0] {second}");
        let [decorations, fewer] = both_ways(&decorations);
        let store = |index| format!("%x = OpAccessChain %pf %v {index}; OpStore %x %f1");
        assert_shrinks(
            find,
            &output(&decorations, "%vec4 %float", "", &store("%i1")),
            &output(&fewer, "%float", "", &store("%i0")),
        );
        assert_finds_nothing(find, &output(&decorations, "%vec4 %float", "%c", ""));
        assert_eq!(
            find(&assemble(&output(&decorations, "%vec4 %float", "", ""))).len(),
            1
        );
    }
}

#[test]
fn implicit_offsets_pin_every_member() {
    let pointer = |class| format!("%S = OpTypeStruct %int %float; %p = OpTypePointer {class} %S");
    assert_finds_nothing(find, &kernel(&pointer("CrossWorkgroup"), "%int", ""));
    assert_finds_nothing(find, &kernel(&pointer("Function"), "%p", ""));
    assert_finds_nothing(find, &kernel(&pointer("Function"), "%S", ""));
    let as_bytes = "%v = OpVariable %p Function; %m = OpAccessChain %pi %v %i0
        %bytes = OpBitcast %pf %m";
    let globals = pointer("Function")
        + "; %i0 = OpConstant %int 0; %pi = OpTypePointer Function %int
        %pf = OpTypePointer Function %float";
    assert_finds_nothing(find, &kernel(&globals, "%int", as_bytes));
}

#[test]
fn a_result_that_must_be_a_pair_stays_one() {
    assert_finds_nothing(
        find,
        "%S = OpTypeStruct %int %int
        --- %s = OpSMulExtended %S %i1 %i2; %x = OpCompositeExtract %int %s 1; OpReturn",
    );
}

#[test]
fn logical_twins_change_together() {
    let text = "%In = OpTypeStruct [%int|] %float %vec2; %A = OpTypeArray %In %i2
        %In2 = OpTypeStruct [%int|] %float %vec2; %A2 = OpTypeArray %In2 %i2
        %S = OpTypeStruct [%int|] %A; %S2 = OpTypeStruct [%int|] %A2; %c = OpConstantNull %S
        --- %t = OpCopyLogical %S2 %c; %x = OpCompositeExtract %float %t [1|0] 1 [1|0]
        %y = OpCompositeExtract %vec2 %c [1|0] 1 [2|1]; OpReturn";
    let [before, after] = both_ways(text).map(|text| shader(&text).replace("1.3", "1.4"));
    assert_shrinks(find, &before, &after);
    assert_eq!(find(&assemble(&before)).len(), 2);
}
