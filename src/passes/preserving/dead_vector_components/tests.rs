use super::find;
use crate::edit::{self, Policy, Sweep};
use crate::passes::testing::*;

/// A shader that loads the vector `%v` and stores the scalar `%result` of `body`.
fn storing(globals: &str, body: &str) -> String {
    shader(&format!(
        "{globals}; %pv = OpTypePointer Private %vec4; %in = OpVariable %pv Private
        %pf = OpTypePointer Private %float; %out = OpVariable %pf Private
        --- %v = OpLoad %vec4 %in; {body}; OpStore %out %result; OpReturn"
    ))
    .replace(
        "OpMemoryModel",
        "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel",
    )
}

fn check(globals: &str, body: &str) {
    let [before, after] = both_ways(&format!("{globals}###{body}")).map(|text| {
        let (globals, body) = text.split_once("###").unwrap();
        storing(globals, body)
    });
    assert_shrinks(find, &before, &after);
}

#[test]
fn bypasses_inserts_into_unread_and_overwritten_lanes() {
    check(
        "",
        "[%a = OpCompositeInsert %vec4 %f1 %v 0; %b = OpCompositeInsert %vec4 %f1 %a 3|]
        %c = OpCompositeInsert %vec4 %f2 [%b|%v] 0
        %x = OpCompositeExtract %float %c 0; %y = OpCompositeExtract %float %c 1
        %result = OpFAdd %float %x %y",
    );
}

#[test]
fn cuts_off_a_vector_that_is_overwritten() {
    check(
        "[|%u = OpUndef %vec2]",
        "[%half = OpVectorShuffle %vec2 %v %v 0 1|]; %x = OpDot %float %v %v
        %a = OpCompositeInsert %vec2 %x [%half|%u] 0; %b = OpCompositeInsert %vec2 %f1 %a 1
        %result = OpDot %float %b %b",
    );
}

const SHUFFLE: &str = "[%w = OpFMul %vec4 %v %v|]
    %s = OpVectorShuffle %vec4 [%w|%u] %v 0 0xFFFFFFFF 6 3
    %x = OpCompositeExtract %float %s 1; %y = OpCompositeExtract %float %s 2
    %result = OpFAdd %float %x %y";

#[test]
fn cuts_off_the_side_of_a_shuffle_that_no_live_lane_selects() {
    check("[|%u = OpUndef %vec4]", SHUFFLE);
}

#[test]
fn falls_back_on_zero_where_undef_is_forbidden() {
    let [before, after] = both_ways(SHUFFLE);
    let module = assemble(&storing("", &before));
    let policy = Policy {
        no_undef: true,
        ..Policy::default()
    };
    let shrunk = edit::apply(&module, &find(&module), &policy, Sweep::Internal);
    assert_same(&shrunk, &storing("%u = OpConstantNull %vec4", &after));
}

#[test]
fn cuts_off_an_input_that_lives_on_only_if_that_adds_nothing() {
    let body = "%w = OpFMul %vec4 %v %v; %s = OpVectorShuffle %vec2 [%v|%u] %w 4 5
        %result = OpDot %float %s %s";
    check("%u = OpUndef %vec4", body);
    assert_finds_nothing(find, &storing("", &both_ways(body)[0]));
}

#[test]
fn follows_lanes_through_a_construct_of_mixed_widths() {
    check(
        "[|%u = OpUndef %float]",
        "[%x = OpDot %float %v %v|]; %half = OpVectorShuffle %vec2 %v %v 0 1
        [%a = OpCompositeInsert %vec2 %f1 %half 0|]
        %c = OpCompositeConstruct %vec4 [%x %a %x|%u %half %u]
        %result = OpCompositeExtract %float %c 2",
    );
}

#[test]
fn follows_lanes_round_a_loop() {
    // Lane 0 is read, and takes lane 1 from the iteration before.
    check(
        "",
        "%a = OpCompositeInsert %vec4 %f1 %v 1; [%b = OpCompositeInsert %vec4 %f2 %a 2|]
        OpBranch %head; %head = OpLabel; %p = OpPhi %vec4 [%b|%a] %entry %next %head
        %next = OpVectorShuffle %vec4 %p %p 1 0 3 2; %result = OpCompositeExtract %float %p 0
        OpLoopMerge %end %head None; OpBranchConditional %true %head %end; %end = OpLabel",
    );
}

#[test]
fn follows_lanes_through_component_wise_operations() {
    for operation in [
        "OpFAdd %vec4 [%a|%v] %v",
        "OpVectorTimesScalar %vec4 [%a|%v] %f2",
        "OpCopyObject %vec4 [%a|%v]",
        "OpExtInst %vec4 %glsl FMax %v [%a|%v]",
    ] {
        check(
            "",
            &format!(
                "[%a = OpCompositeInsert %vec4 %f1 %v 0|]; %b = {operation}
                %result = OpCompositeExtract %float %b 1"
            ),
        );
    }
}

#[test]
fn operations_across_lanes_need_them_all() {
    for operation in [
        "%b = OpExtInst %vec4 %glsl Normalize %a",
        "%d = OpDot %float %a %a; %b = OpVectorTimesScalar %vec4 %v %d",
        "OpStore %in %a; %b = OpLoad %vec4 %in",
        "%i = OpBitcast %ivec4 %a; %q = OpSDiv %ivec4 %i %i; %b = OpBitcast %vec4 %q",
    ] {
        let body = format!(
            "%a = OpCompositeInsert %vec4 %f1 %v 0; {operation}
            %result = OpCompositeExtract %float %b 1"
        );
        assert_finds_nothing(find, &storing("%ivec4 = OpTypeVector %int 4", &body));
    }
}

#[test]
fn a_dynamic_index_names_one_lane_only_if_it_is_constant() {
    check(
        "",
        "[%a = OpVectorInsertDynamic %vec4 %v %f1 %i0|]
        %result = OpVectorExtractDynamic %float [%a|%v] %i1",
    );
    let body = "%a = OpCompositeInsert %vec4 %f1 %v 0; %i = OpIAdd %int %i1 %i1
        %result = OpVectorExtractDynamic %float %a %i";
    assert_finds_nothing(find, &storing("", body));
}

#[test]
fn tracks_sixteen_lanes() {
    let text = r#"OpCapability Addresses; OpCapability Kernel; OpCapability Vector16
        %cl = OpExtInstImport "OpenCL.std"; OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main "main"
        %void = OpTypeVoid; %float = OpTypeFloat 32; %V = OpTypeVector %float 16
        %p = OpTypePointer CrossWorkgroup %float; %fn = OpTypeFunction %void %V %float %p
        %main = OpFunction %void None %fn; %v = OpFunctionParameter %V
        %x = OpFunctionParameter %float; %out = OpFunctionParameter %p; %entry = OpLabel
        %a = OpCompositeInsert %V %x %v 15; [%b = OpCompositeInsert %V %x %a 14|]
        %c = OpExtInst %V %cl sin [%b|%a]; %s = OpVectorShuffle %V %c %c 31 1 2 3 4 5 6 7 8 9 10 11 12 13 15 15
        %y = OpDot %float %s %s; OpStore %out %y; OpReturn; OpFunctionEnd"#;
    let [before, after] = both_ways(&text.replace(';', "\n"));
    assert_shrinks(find, &before, &after);
}
