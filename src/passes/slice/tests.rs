use spirv::Op;

use super::{Closure, Slicer};
use crate::edit::{self, Policy, Sweep};
use crate::passes::testing::{assemble, assert_same, both_ways};

/// Checks that keeping the instructions with opcode `op` turns one side of the marks into the other.
fn assert_slice(op: Op, closure: Closure, text: &str) {
    let [before, after] = both_ways(text);
    let (module, policy) = (assemble(&before), Policy::default());
    let kept = module.with_op(op).map(|(at, _)| at);
    let cut = Slicer::new(&module, &policy).cut(kept, closure);
    assert_same(&edit::apply(&module, [&cut], &policy, Sweep::No), &after);
}

#[test]
fn a_computed_operand_gets_a_stand_in() {
    assert_slice(
        Op::FNegate,
        Closure::Hard,
        "[OpName %a \"a\"|] --- [|%u = OpUndef %float]
         --- [%a = OpConvertSToF %float %i1;|] %b = OpFNegate %float [%a|%u]; OpReturn",
    );
}

#[test]
fn the_soft_closure_keeps_operands() {
    assert_slice(
        Op::FNegate,
        Closure::Soft,
        "%a = OpConvertSToF %float %i1; %b = OpFNegate %float %a
         [%c = OpFAdd %float %b %f2;|] OpReturn",
    );
}

#[test]
fn a_pointer_stays_with_its_decorations() {
    assert_slice(Op::Load, Closure::Hard,
        "%v [%w|]; OpDecorate %v Location 0; [OpDecorate %w Location 1|]
         --- %ptr = OpTypePointer Input %float; %v = OpVariable %ptr Input; [%w = OpVariable %ptr Input|]
         --- %x = OpLoad %float %v; OpReturn");
}

#[test]
fn the_construct_round_a_plain_instruction_is_flattened() {
    assert_slice(
        Op::Load,
        Closure::Hard,
        "%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private
         --- [OpSelectionMerge %end None; OpBranchConditional %true %then %end; %then = OpLabel|]
         %x = OpLoad %float %v; [OpBranch %end; %end = OpLabel;|] OpReturn",
    );
}

#[test]
fn the_call_chain_stays_and_other_functions_go() {
    assert_slice(Op::Undef, Closure::Hard,
        "[%x = OpFunctionCall %void %g;|] %y = OpFunctionCall %void %f; OpReturn
         === %f = OpFunction %void None %fn; %l = OpLabel; %u = OpUndef %int; OpReturn; OpFunctionEnd
         [%g = OpFunction %void None %fn; %m = OpLabel; OpReturn; OpFunctionEnd|]");
}
