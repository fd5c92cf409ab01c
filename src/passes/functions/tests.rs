use super::*;
use crate::passes::testing::{assert_finds_nothing, assert_offers, assert_shrinks_as_marked};

#[test]
fn a_function_goes_with_its_calls() {
    assert_shrinks_as_marked(
        unneeded::find,
        "[%x = OpFunctionCall %void %f; %y = OpFunctionCall %void %f;|] OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd|]",
    );
}

#[test]
fn a_body_is_emptied() {
    assert_shrinks_as_marked(
        bodies::find,
        "[%a = OpFNegate %float %f1; OpBranch %rest; %rest = OpLabel; %b = OpFNegate %float %f2;|] OpReturn",
    );
}

#[test]
fn a_callee_goes_with_its_last_call_only() {
    assert_shrinks_as_marked(
        calls::find,
        "[%x = OpFunctionCall %void %f;|] OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd|]",
    );
    assert_offers(
        calls::find,
        "[%x = OpFunctionCall %void %f;|] %y = OpFunctionCall %void %f; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd",
    );
}

#[test]
fn inlining_passes_arguments_and_the_result() {
    assert_shrinks_as_marked(inline::find, "[%sig = OpTypeFunction %float %float|]
         --- %x = [OpFunctionCall %float %f|OpFNegate %float] %f1; %use = OpFAdd %float %x %x; OpReturn
         === [%f = OpFunction %float None %sig; %p = OpFunctionParameter %float; %l = OpLabel
         %r = OpFNegate %float %p; OpReturnValue %r; OpFunctionEnd|]");
}

#[test]
fn inlining_moves_variables_to_the_first_block() {
    assert_shrinks_as_marked(inline::find, "%ptr = OpTypePointer Function %float --- [|%v = OpVariable %ptr Function;] %a = OpFNegate %float %f1
         [%x = OpFunctionCall %void %f|OpBranch %m; %m = OpLabel; OpStore %v %f1]; OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel; %v = OpVariable %ptr Function
         OpBranch %m; %m = OpLabel; OpStore %v %f1; OpReturn; OpFunctionEnd|]");
}

#[test]
fn a_function_called_twice_is_not_inlined() {
    assert_finds_nothing(
        inline::find,
        "%x = OpFunctionCall %void %f; %y = OpFunctionCall %void %f; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd",
    );
}

#[test]
fn a_callee_becomes_the_entry_point() {
    assert_shrinks_as_marked(entry_body::find, "[%a = OpFNegate %float %f1; %x = OpFunctionCall %void %f|%b = OpFNegate %float %f2]; OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel; %b = OpFNegate %float %f2; OpReturn; OpFunctionEnd|]");
}

#[test]
fn a_parameter_goes_with_its_argument() {
    assert_offers(parameters::find, "%sig = OpTypeFunction %void [%int|] %float --- %x = OpFunctionCall %void %f [%i1|] %f1; OpReturn
         === %f = OpFunction %void None %sig; [%p = OpFunctionParameter %int|]
         %q = OpFunctionParameter %float; %l = OpLabel; OpReturn; OpFunctionEnd");
}

#[test]
fn a_function_comes_to_return_nothing() {
    assert_shrinks_as_marked(
        return_values::find,
        "[%sig = OpTypeFunction %float|] --- %x = OpFunctionCall [%float|%void] %f; OpReturn
         === %f = OpFunction [%float None %sig|%void None %fn]; %l = OpLabel
         [OpReturnValue %f1|OpReturn]; OpFunctionEnd",
    );
}

#[test]
fn uncalled_code_moves_into_the_entry_point() {
    assert_shrinks_as_marked(
        splice::find,
        "[|%a = OpFNegate %float %f1;] OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel
         %a = OpFNegate %float %f1; OpReturn; OpFunctionEnd|]",
    );
}
