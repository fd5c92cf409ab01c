use super::*;
use crate::passes::testing::{assert_finds_nothing, assert_offers, assert_shrinks_as_marked};

#[test]
fn a_removed_value_leaves_a_stand_in() {
    assert_offers(
        instructions::find,
        "[|%u = OpUndef %float] --- [%a = OpConvertSToF %float %i1|]
         %use = OpFNegate %float [%a|%u]; OpReturn",
    );
}

#[test]
fn a_removed_pointer_takes_its_users_along() {
    assert_offers(
        instructions::find,
        "[%ptr = OpTypePointer Function %float|]
         --- [%v = OpVariable %ptr Function; OpStore %v %f1;|] OpReturn",
    );
}

#[test]
fn an_instruction_gives_way_to_an_operand() {
    assert_offers(
        by_operand::find,
        "[%sum = OpFAdd %float %f1 %f2;|] %use = OpFNegate %float [%sum|%f2]; OpReturn",
    );
}

#[test]
fn an_operand_of_another_type_is_no_replacement() {
    assert_finds_nothing(
        by_operand::find,
        "%a = OpConvertSToF %float %i1; %use = OpFNegate %float %a; OpReturn",
    );
}

#[test]
fn uses_move_to_a_dominating_value() {
    assert_offers(
        to_existing::find,
        "%a = OpConvertSToF %float %i1; [%b = OpConvertSToF %float %i2|]
         %use = OpFAdd %float [%b %b|%a %a]; OpReturn",
    );
}

#[test]
fn an_operand_becomes_undef() {
    assert_shrinks_as_marked(
        to_undef::find,
        "[|%u = OpUndef %float] --- %use = OpFAdd %float [%f1 %f2|%u %u]; OpReturn",
    );
}

#[test]
fn a_computed_operand_becomes_zero_or_one() {
    assert_offers(
        to_constants::find,
        "[|%zero = OpConstantNull %float] --- [%a = OpConvertSToF %float %i2|]
         %use = OpFNegate %float [%a|%zero]; OpReturn",
    );
    assert_offers(
        to_constants::find,
        "[%a = OpConvertSToF %float %i2;|] %use = OpFNegate %float [%a|%f1]; OpReturn",
    );
}

#[test]
fn memory_operands_go_together_or_bit_by_bit() {
    assert_offers(
        optional_operands::find,
        "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- OpStore %v %f1 [Aligned 4|]; OpReturn",
    );
    assert_offers(
        optional_operands::find,
        "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- OpStore %v %f1 [Aligned 4|None]; OpReturn",
    );
}

#[test]
fn controls_and_branch_weights_go() {
    assert_shrinks_as_marked(
        optional_operands::find,
        "OpSelectionMerge %end [Flatten|None]; OpBranchConditional %true %then %end [1 2|]
         %then = OpLabel; OpBranch %end; %end = OpLabel; OpReturn",
    );
}

#[test]
fn a_specialisation_constant_keeps_its_default() {
    assert_shrinks_as_marked(
        spec_constants::find,
        "[OpDecorate %c SpecId 1|] --- %c = [OpSpecConstant|OpConstant] %int 7
         --- %use = OpSNegate %int %c; OpReturn",
    );
}

#[test]
fn a_constant_operation_gives_way_to_an_operand() {
    assert_offers(
        spec_constants::find,
        "[%c = OpSpecConstantOp %int IAdd %i1 %i2|] --- %use = OpSNegate %int [%c|%i2]; OpReturn",
    );
}

#[test]
fn a_constant_becomes_another_or_null_or_one() {
    assert_offers(
        constants::find,
        "[%c = OpConstant %int 7|] --- %use = OpIAdd %int [%c|%i2] %i2; OpReturn",
    );
    assert_offers(
        constants::find,
        "%c = [OpConstant %int 7|OpConstantNull %int] --- %use = OpSNegate %int %c; OpReturn",
    );
    assert_offers(
        constants::find,
        "%c = OpConstant %int [7|1] --- %use = OpSNegate %int %c; OpReturn",
    );
}

#[test]
fn an_array_length_is_left_alone() {
    assert_finds_nothing(
        constants::find,
        "%array = OpTypeArray %float %i2 --- OpReturn",
    );
}

#[test]
fn an_unused_instruction_copies_another_of_its_kind() {
    assert_shrinks_as_marked(
        alike::find,
        "%a = OpFNegate %float %f1; %b = OpFNegate %float [%f2|%f1]; OpReturn",
    );
}

#[test]
fn an_undefined_handle_needs_no_variable() {
    assert_shrinks_as_marked(
        handles::find,
        "%image = OpTypeImage %float 2D 0 0 0 1 Unknown; %sampled = OpTypeSampledImage %image
         [%ptr = OpTypePointer UniformConstant %sampled; %v = OpVariable %ptr UniformConstant|]
         --- %handle = [OpLoad %sampled %v|OpUndef %sampled]; %use = OpImage %image %handle; OpReturn",
    );
}

#[test]
fn equal_instructions_merge_with_their_equal_users() {
    assert_shrinks_as_marked(
        equal::find,
        "%a = OpFNegate %float %f1; %b = OpFMul %float %a %f2
         [%c = OpFNegate %float %f1; %d = OpFMul %float %c %f2;|] %use = OpFAdd %float %b [%d|%b]; OpReturn",
    );
}

#[test]
fn loads_of_an_input_merge_across_a_store() {
    assert_shrinks_as_marked(
        equal::find,
        "%in --- %pIn = OpTypePointer Input %float; %in = OpVariable %pIn Input
         %ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- %a = OpLoad %float %in; OpStore %v %a; [%b = OpLoad %float %in;|] OpStore %v [%b|%a]; OpReturn",
    );
}

#[test]
fn a_store_a_decoration_or_a_branch_keeps_instructions_apart() {
    assert_finds_nothing(
        equal::find,
        "OpDecorate %c NoContraction --- %ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- %a = OpLoad %float %v; OpStore %v %f1; %b = OpLoad %float %v
         %c = OpFMul %float %a %a; %d = OpFMul %float %a %a
         OpSelectionMerge %end None; OpBranchConditional %true %then %end
         %then = OpLabel; %e = OpFNegate %float %a; OpBranch %end
         %end = OpLabel; %f = OpFNegate %float %a; OpReturn",
    );
}

#[test]
fn a_constant_gives_way_to_the_other_operand() {
    assert_offers(
        to_existing::find,
        "%a = OpConvertSToF %float %i1; %use = OpFAdd %float %a [%f1|%a]; OpReturn",
    );
}

#[test]
fn a_workgroup_size_never_becomes_zero() {
    assert_finds_nothing(
        to_existing::find,
        "OpDecorate %size BuiltIn WorkgroupSize --- %uint = OpTypeInt 32 0; %zero = OpConstant %uint 0
         %one = OpConstant %uint 1; %three = OpTypeVector %uint 3
         %size = OpConstantComposite %three %one %one %one --- OpReturn",
    );
}
