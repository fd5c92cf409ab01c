use super::*;
use crate::passes::testing::{assert_finds_nothing, assert_offers, assert_shrinks_as_marked};

#[test]
fn a_load_becomes_the_last_stored_value() {
    assert_shrinks_as_marked(forward_stores::find, "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private --- OpStore %v %f1; OpStore %v %f2
         [%x = OpLoad %float %v;|] %use = OpFNegate %float [%x|%f2]; OpReturn");
}

#[test]
fn a_value_from_one_arm_is_not_forwarded() {
    assert_finds_nothing(
        forward_stores::find,
        "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- OpSelectionMerge %end None; OpBranchConditional %true %then %end
         %then = OpLabel; %a = OpFNegate %float %f1; OpStore %v %a; OpBranch %end
         %end = OpLabel; %x = OpLoad %float %v; OpReturn",
    );
}

#[test]
fn an_initialiser_goes() {
    assert_shrinks_as_marked(
        initialisers::find,
        "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private [%f1|] --- OpReturn",
    );
}

#[test]
fn an_output_of_one_function_becomes_its_local() {
    assert_shrinks_as_marked(
        variables::find,
        "[%v; OpDecorate %v Location 0|]
         --- %ptr = OpTypePointer [Output|Function] %float; [%v = OpVariable %ptr Output|]
         --- [|%v = OpVariable %ptr Function;] OpStore %v %f1; OpReturn",
    );
}

#[test]
fn a_variable_of_two_functions_becomes_private() {
    assert_shrinks_as_marked(variables::find, "[%v|] --- %ptr = OpTypePointer [Output|Private] %float; %v = OpVariable %ptr [Output|Private]
         --- OpStore %v %f1; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; OpStore %v %f2; OpReturn; OpFunctionEnd");
}

#[test]
fn a_buffer_without_a_size_never_becomes_a_local() {
    assert_finds_nothing(
        variables::find,
        "OpDecorate %floats ArrayStride 4; OpDecorate %Block Block; OpMemberDecorate %Block 0 Offset 0
         --- %floats = OpTypeRuntimeArray %float; %Block = OpTypeStruct %floats
         %ptr = OpTypePointer StorageBuffer %Block; %v = OpVariable %ptr StorageBuffer --- OpReturn",
    );
}

#[test]
fn a_pointer_parameter_becomes_a_local() {
    assert_shrinks_as_marked(
        variables::find,
        "%ptr = OpTypePointer Function %float; [%sig = OpTypeFunction %void %ptr|]
         --- [%v = OpVariable %ptr Function;|] %x = OpFunctionCall %void %f [%v|]; OpReturn
         === %f = OpFunction %void None [%sig; %p = OpFunctionParameter %ptr|%fn]; %l = OpLabel
         [|%p = OpVariable %ptr Function;] OpStore %p %f1; OpReturn; OpFunctionEnd",
    );
}

#[test]
fn a_used_chain_becomes_a_variable() {
    assert_shrinks_as_marked(access_chains::find, "[%whole = OpTypePointer Function %vec2;|] %part = OpTypePointer Function %float
         --- [%v = OpVariable %whole Function; %p = OpAccessChain %part %v %i1|%p = OpVariable %part Function]
         OpStore %p %f1; OpReturn");
}

#[test]
fn an_unused_chain_loses_its_indices() {
    assert_shrinks_as_marked(access_chains::find, "%whole = OpTypePointer Function %vec2; [%part = OpTypePointer Function %float|]
         --- %v = OpVariable %whole Function; %p = OpAccessChain [%part %v %i1|%whole %v]; OpReturn");
}

#[test]
fn a_buffer_gives_its_accesses_to_one_of_another_type_and_class() {
    assert_offers(
        merge_buffers::find,
        "OpDecorate %row ArrayStride 16; OpDecorate %out Block; OpMemberDecorate %out 0 Offset 0
         OpMemberDecorate %out 1 Offset 16; [OpDecorate %in Block; OpMemberDecorate %in 0 Offset 0|]
         --- %row = OpTypeArray %float %i2; [%in = OpTypeStruct %row; %pin = OpTypePointer Uniform %in
         %vin = OpVariable %pin Uniform; %uniform = OpTypePointer Uniform %float;|]
         %out = OpTypeStruct %int %row; %pout = OpTypePointer StorageBuffer %out
         %vout = OpVariable %pout StorageBuffer; %stored = OpTypePointer StorageBuffer %float
         --- %i = OpNot %int %i0; %from = OpAccessChain [%uniform %vin %i0|%stored %vout %i1] %i
         %x = OpLoad %float %from; %to = OpAccessChain %stored %vout %i1 %i0; OpStore %to %x; OpReturn",
    );
}

#[test]
fn a_struct_of_one_member_is_loaded_and_stored_whole() {
    assert_shrinks_as_marked(
        whole_structs::find,
        "%s = OpTypeStruct %float; %ptr = OpTypePointer Private %s; %v = OpVariable %ptr Private
         [%part = OpTypePointer Private %float|]
         --- [%p = OpAccessChain %part %v %i0; %x = OpLoad %float %p|%old = OpLoad %s %v; %x = OpCompositeExtract %float %old 0]
         [OpStore %p %x|%new = OpCompositeConstruct %s %x; OpStore %v %new]; OpReturn",
    );
}

#[test]
fn a_buffer_that_is_loaded_whole_gives_way_to_one_of_another_class() {
    assert_offers(
        merge_buffers::find,
        "OpDecorate %s Block; OpMemberDecorate %s 0 Offset 0; [OpDecorate %out NonReadable|]
         --- %s = OpTypeStruct %float; [%p = OpTypePointer Uniform %s; %in = OpVariable %p Uniform;|]
         %q = OpTypePointer StorageBuffer %s; %out = OpVariable %q StorageBuffer
         --- %x = OpLoad %s [%in|%out]; OpStore %out %x; OpReturn",
    );
}
