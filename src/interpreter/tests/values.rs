//! Composites, constants and control flow.

use super::*;

const MAYBE: &str = "%maybe = OpUndef %bool ---";

pub const SWAPPING_LOOP: &str = "%fnAdd = OpTypeFunction %uint %uint %pLocal ---
    %sum = OpVariable %pLocal Function %u0; OpBranch %head
    %head = OpLabel; %a = OpPhi %uint %u1 %entry %b %body; %b = OpPhi %uint %u2 %entry %a %body
    %i = OpPhi %uint %u0 %entry %next %body; %more = OpULessThan %bool %i %u3
    OpLoopMerge %done %body None; OpBranchConditional %more %body %done
    %body = OpLabel; %old = OpFunctionCall %uint %add %a %sum; %next = OpIAdd %uint %i %u1
    out[%u3] = %old; OpBranch %head
    %done = OpLabel; %total = OpLoad %uint %sum; out[%u0] = %a; out[%u1] = %b
    OpSelectionMerge %end None; OpSwitch %total %end 9 %end 4 %four 1 %end
    %four = OpLabel; out[%u2] = %total; OpBranch %end; %end = OpLabel
    === %add = OpFunction %uint None %fnAdd; %x = OpFunctionParameter %uint
    %p = OpFunctionParameter %pLocal; %start = OpLabel; %before = OpLoad %uint %p
    %after = OpIAdd %uint %before %x; OpStore %p %after; OpReturnValue %before; OpFunctionEnd";

pub const COMPOSITES: &str = "%S = OpTypeStruct %uint %uvec3 %pair; %null = OpConstantNull %S ---
    %v = OpCompositeConstruct %uvec3 %u1 %u2 %u3; %w = OpVectorInsertDynamic %uvec3 %v %u72 %u1
    %mixed = OpVectorShuffle %uvec3 %v %w 4 0xFFFFFFFF 2; %s = OpCompositeInsert %S %mixed %null 1
    %a = OpCompositeExtract %uint %s 1 0; %b = OpVectorExtractDynamic %uint %mixed %u2
    %c = OpCompositeExtract %uint %s 2 1; %d = OpSelect %uint %true %u1 %undef
    out[%u0] = %a; out[%u1] = %b; out[%u2] = %c; out[%u3] = %d";

#[test]
fn phis_swap_and_calls_return() {
    assert_words(run_one(SWAPPING_LOOP), &[2, 1, 4, 3]);
}

#[test]
fn composites_keep_undefined_parts_apart() {
    assert_words(run_one(COMPOSITES), &[72, 3, 0, 1]);
}

#[test]
fn specialisation_reaches_operations_lengths_and_the_workgroup_size() {
    let text = compute(
        1,
        "OpDecorate %n SpecId 5; OpDecorate %size BuiltIn WorkgroupSize ---
         %n = OpSpecConstant %uint 1; %m = OpSpecConstantOp %uint IAdd %n %u1
         %size = OpSpecConstantComposite %uvec3 %n %u1 %u1; %A = OpTypeArray %uint %m
         %pA = OpTypePointer Function %A --- %array = OpVariable %pA Function
         %last = OpAccessChain %pLocal %array %n; OpStore %last %m; %v = OpLoad %uint %last
         %i = OpLoad %uint %index; out[%i] = %v",
    );
    let mut inputs = inputs();
    assert_words(run_on(&text, &inputs), &[2, 0]);
    inputs.specialisation.insert(5, vec![3, 0, 0, 0]);
    assert_words(run_on(&text, &inputs), &[4, 4, 4, 0]);
    inputs.specialisation.insert(5, vec![3]);
    assert!(matches!(run_on(&text, &inputs), Err(Stop::Unfit(_))));
}

#[test]
fn modf_stores_the_whole_part() {
    let parts = "%x = OpConstant %float 2.5; %pFloat = OpTypePointer Function %float ---
        %p = OpVariable %pFloat Function; %f = OpExtInst %float %glsl Modf %x %p
        %w = OpLoad %float %p; %a = OpBitcast %uint %f; %b = OpBitcast %uint %w
        out[%u0] = %a; out[%u1] = %b";
    assert_words(run_one(parts), &[0.5f32.to_bits(), 2f32.to_bits()]);
}

#[test]
fn an_undefined_value_matters_only_if_it_stays_in_an_output() {
    assert_words(run_one("out[%u1] = %undef; out[%u1] = %u2"), &[0, 2]);
    let message = assert_undefined(
        run_one("%sum = OpIAdd %uint %undef %u1; out[%u1] = %sum"),
        Undefined::Undef,
    );
    for part in [
        "OpStore %",
        "byte 4 of set 0",
        "\"nothing\" = OpUndef (instruction ",
    ] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn an_undefined_value_spoils_a_branch_an_address_and_a_select() {
    let branch = "OpSelectionMerge %end None; OpBranchConditional %maybe %then %end
        %then = OpLabel; OpBranch %end; %end = OpLabel";
    let select = "%v = OpSelect %uint %maybe %u1 %u1; out[%u0] = %v";
    for (code, harm) in [
        (branch, "branches"),
        ("out[%undef] = %u1", "address"),
        (select, "leaves"),
    ] {
        let message = assert_undefined(run_one(&format!("{MAYBE} {code}")), Undefined::Undef);
        assert!(message.contains(harm), "{message}");
    }
}

#[test]
fn unreachable_is_undefined_only_when_reached() {
    let code = "OpSelectionMerge %end None; OpBranchConditional %true %end %dead
        %dead = OpLabel; OpUnreachable; %end = OpLabel";
    run_one(code).unwrap();
    assert_undefined(
        run_one(&code.replace("%true", "%false")),
        Undefined::Unreachable,
    );
}

#[test]
fn a_division_can_be_undefined_though_nothing_uses_it() {
    assert_undefined(
        run_one("%v = OpUDiv %uint %u1 %u0"),
        Undefined::DivisionByZero,
    );
    assert_undefined(run_one("%v = OpUDiv %uint %u1 %undef"), Undefined::Undef);
}

#[test]
fn a_relaxed_move_keeps_only_sixteen_bits() {
    let parts = "OpDecorate %copy RelaxedPrecision --- %big = OpConstant %uint 65536 ---
        %copy = OpCopyObject %uint %u72; out[%u0] = %copy";
    assert_words(run_one(parts), &[72]);
    assert_undefined(
        run_one(&parts.replace("%u72", "%big")),
        Undefined::RelaxedRange,
    );
}

#[test]
fn a_relaxed_unsigned_result_may_not_wrap_below_zero() {
    let parts = "OpDecorate %less RelaxedPrecision --- ---
        %less = OpISub %uint %u1 %u0; out[%u0] = %less";
    assert_words(run_one(parts), &[1]);
    assert_undefined(
        run_one(&parts.replace("%u1 %u0", "%u0 %u1")),
        Undefined::RelaxedRange,
    );
}

#[test]
fn a_watcher_hears_of_a_call_once_it_has_returned() {
    struct Log(Vec<(usize, Vec<Scalar>)>);
    impl Watcher for Log {
        fn executed(&mut self, _: u32, at: usize, value: &[Scalar]) {
            self.0.push((at, value.to_vec()));
        }
    }
    let parts = "%fnGet = OpTypeFunction %uint --- %v = OpFunctionCall %uint %get; out[%u0] = %v
        === %get = OpFunction %uint None %fnGet; %start = OpLabel; OpReturnValue %u3; OpFunctionEnd";
    let (module, mut log) = (analyse(&assemble(&compute(1, parts))), Log(Vec::new()));
    run(&module, &inputs(), 100, &mut log).unwrap();
    let heard = log
        .0
        .iter()
        .map(|(at, value)| format!("{:?}{value:?}", module[*at].op()));
    assert_eq!(
        heard.collect::<Vec<_>>().join(" "),
        "Label[] Label[] ReturnValue[] FunctionCall[Exact(3)] AccessChain[] Store[] Return[]"
    );
}

#[test]
fn the_length_of_an_array_can_be_undefined() {
    let length = "%n = OpSpecConstant %uint 0; %m = OpSpecConstantOp %uint UDiv %u2 %n
        %A = OpTypeArray %uint %m; %pA = OpTypePointer Function %A
        --- %array = OpVariable %pA Function";
    assert_undefined(run_one(length), Undefined::DivisionByZero);
}
