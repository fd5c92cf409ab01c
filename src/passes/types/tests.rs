use super::*;
use crate::passes::testing::{assert_offers, assert_shrinks_as_marked};

#[test]
fn a_used_member_goes_and_later_ones_move_up() {
    assert_offers(
        members::find,
        "%s = OpTypeStruct [%int|] %float --- %x = OpCompositeConstruct %s [%i1|] %f1
         [%a = OpCompositeExtract %int %x 0;|] %b = OpCompositeExtract %float %x [1|0]; OpReturn",
    );
}

#[test]
fn a_wrapper_gives_way_to_its_part() {
    assert_shrinks_as_marked(
        unwrap::find,
        "[%s = OpTypeStruct %float|] --- %x = OpUndef [%s|%float]; OpReturn",
    );
    assert_shrinks_as_marked(
        unwrap::find,
        "[%array = OpTypeArray %float %i2|] --- %x = OpUndef [%array|%float]; OpReturn",
    );
    assert_shrinks_as_marked(unwrap::find, "%x = OpUndef [%vec4|%float]; OpReturn");
}

#[test]
fn unwrapping_drops_the_index_into_the_wrapper() {
    assert_offers(
        unwrap::find,
        "[%s = OpTypeStruct %vec2|] --- %x = OpUndef [%s|%vec2]
         %y = OpCompositeExtract %float %x [0|] 1; OpReturn",
    );
}

#[test]
fn equal_structs_merge() {
    assert_shrinks_as_marked(
        merge::find,
        "%s = OpTypeStruct %float; [%t = OpTypeStruct %float|]
         --- %x = OpUndef %s; %y = OpUndef [%t|%s]; OpReturn",
    );
}

#[test]
fn a_type_gives_way_to_a_simpler_one() {
    assert_offers(
        simpler::find,
        "%x = OpUndef %int; %y = OpUndef [%vec4|%int]; OpReturn",
    );
}

#[test]
fn an_array_becomes_a_struct() {
    assert_shrinks_as_marked(
        arrays_to_structs::find,
        "%t = [OpTypeArray %float %i2|OpTypeStruct %float]
         --- %x = OpCompositeConstruct %t %f1 [%f2|]; OpReturn",
    );
}

#[test]
fn an_array_is_cut_to_one_or_along_a_binary_grid() {
    assert_offers(
        shorten::find,
        "%n = OpConstant %int [9|1]; %t = OpTypeArray %float %n --- %x = OpUndef %t; OpReturn",
    );
    assert_offers(
        shorten::find,
        "%n = OpConstant %int [200|192]; %t = OpTypeArray %float %n --- %x = OpUndef %t; OpReturn",
    );
}

#[test]
fn vectors_and_matrices_shorten_with_their_values() {
    assert_offers(
        shorten::find,
        "%x = OpCompositeConstruct [%vec4|%vec2] %f1 %f1 [%f2 %f2|]; OpReturn",
    );
    assert_offers(
        shorten::find,
        "%m = OpTypeMatrix %vec2 [4|2] --- %x = OpUndef %m; OpReturn",
    );
}

#[test]
fn a_wide_scalar_narrows_with_its_constants_and_loses_its_capability() {
    let text = crate::passes::testing::shader(
        "%long = OpTypeInt [64|32] 0; %seven = OpConstant %long 7 --- %x = OpNot %long %seven; OpReturn",
    );
    let text = text.replace("OpMemoryModel", "[OpCapability Int64|]\nOpMemoryModel");
    assert_shrinks_as_marked(widths::find, &text);
}

#[test]
fn a_table_shortens_together_with_other_uses_of_its_length() {
    assert_offers(
        shorten::find,
        "%n = OpConstant %int [5|4]; %t = OpTypeArray %int %n
         %table = OpConstantComposite %t %n %i1 %n %i1 [%n|] --- %x = OpCopyObject %t %table; OpReturn",
    );
}

#[test]
fn an_array_keeps_its_size_as_its_element_is_unwrapped() {
    assert_offers(
        unwrap::find,
        "%n = OpConstant %int [5|20]; %t = OpTypeArray [%vec4|%float] %n --- %x = OpUndef %t; OpReturn",
    );
}
