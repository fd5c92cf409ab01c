use super::*;
use crate::passes::testing::{assert_finds_nothing, assert_offers, assert_shrinks_as_marked};

#[test]
fn a_selection_shrinks_to_its_header() {
    assert_shrinks_as_marked(
        constructs::find,
        "[OpSelectionMerge %end None; OpBranchConditional %true %then %end
         %then = OpLabel; %a = OpFNegate %float %f1; OpBranch %end; %end = OpLabel;|] OpReturn",
    );
}

#[test]
fn a_loop_shrinks_to_its_header() {
    assert_shrinks_as_marked(
        constructs::find,
        "[OpBranch %head; %head = OpLabel;|] %a = OpFNegate %float %f1
         [OpLoopMerge %end %next None; OpBranchConditional %true %next %end
         %next = OpLabel; OpBranch %head; %end = OpLabel;|] OpReturn",
    );
}

#[test]
fn an_early_return_drops_what_follows() {
    assert_shrinks_as_marked(
        early_returns::find,
        "%a = OpFNegate %float %f1; [OpBranch %rest; %rest = OpLabel; %b = OpFNegate %float %f2;|] OpReturn",
    );
}

#[test]
fn an_unreachable_block_goes() {
    assert_shrinks_as_marked(
        unreachable_blocks::find,
        "OpReturn; [%lost = OpLabel; %a = OpFNegate %float %f1; OpReturn|]",
    );
}

#[test]
fn an_unreachable_merge_block_stays() {
    assert_finds_nothing(
        unreachable_blocks::find,
        "OpSelectionMerge %end None; OpBranchConditional %true %a %b
         %a = OpLabel; OpReturn; %b = OpLabel; OpReturn; %end = OpLabel; OpUnreachable",
    );
}

#[test]
fn either_arm_can_remain() {
    assert_offers(branches::find, "[OpSelectionMerge %end None; OpBranchConditional %true %then %else; %then = OpLabel|]
         %a = OpFNegate %float %f1
         [OpBranch %end; %else = OpLabel; %b = OpFNegate %float %f2; OpBranch %end; %end = OpLabel;|] OpReturn");
    assert_offers(
        branches::find,
        "[OpSelectionMerge %end None; OpBranchConditional %true %then %else
         %then = OpLabel; %a = OpFNegate %float %f1; OpBranch %end; %else = OpLabel|]
         %b = OpFNegate %float %f2; [OpBranch %end; %end = OpLabel;|] OpReturn",
    );
}

#[test]
fn a_hoisted_body_runs_once() {
    assert_offers(
        hoist::find,
        "[OpBranch %head; %head = OpLabel; OpLoopMerge %end %next None
         OpBranchConditional %true %body %end; %body = OpLabel;|] %a = OpFNegate %float %f1
         [OpBranch %next; %next = OpLabel; OpBranch %head|OpBranch %end]; %end = OpLabel; OpReturn",
    );
}

#[test]
fn a_case_goes_with_its_block() {
    assert_offers(
        switch_cases::find,
        "OpSelectionMerge %end None; OpSwitch %i0 %end [1 %one|] 2 %two
         [%one = OpLabel; %a = OpFNegate %float %f1; OpBranch %end|]
         %two = OpLabel; OpBranch %end; %end = OpLabel; OpReturn",
    );
}

#[test]
fn flattened_arms_run_in_a_row() {
    assert_shrinks_as_marked(
        flatten::find,
        "[OpSelectionMerge %end None; OpBranchConditional %true %then %else; %then = OpLabel|]
         %a = OpFNegate %float %f1; [OpBranch %end; %else = OpLabel|]
         %b = OpFNegate %float %f2; [OpBranch %end; %end = OpLabel;|] OpReturn",
    );
}

#[test]
fn a_loop_becomes_a_selection() {
    assert_shrinks_as_marked(
        loops_to_selections::find,
        "[OpBranch %head; %head = OpLabel; OpLoopMerge %end %body|OpSelectionMerge %end] None
         OpBranchConditional %true %body %end
         %body = OpLabel; OpBranch [%head|%end]; %end = OpLabel; OpReturn",
    );
}

#[test]
fn a_chain_of_blocks_becomes_one() {
    assert_shrinks_as_marked(
        merge_blocks::find,
        "%a = OpFNegate %float %f1; [OpBranch %second; %second = OpLabel;|]
         %b = OpFNegate %float %f2; [OpBranch %third; %third = OpLabel;|] OpReturn",
    );
}

#[test]
fn a_phi_gives_way_to_a_value_that_dominates_it() {
    assert_shrinks_as_marked(
        phis::find,
        "OpSelectionMerge %end None; OpBranchConditional %true %then %end
         %then = OpLabel; [%a = OpFNegate %float %f1;|] OpBranch %end; %end = OpLabel
         [%phi = OpPhi %float %a %then %f2 %entry|]; %use = OpFNegate %float [%phi|%f2]; OpReturn",
    );
}

#[test]
fn a_bypassed_arm_leaves_its_code_in_the_header() {
    assert_offers(
        bypass::find,
        "[|%a = OpFNegate %float %f1;] OpSelectionMerge %end None
         OpBranchConditional %true %then [%else|%end]; %then = OpLabel; OpBranch %end
         [%else = OpLabel; %a = OpFNegate %float %f1; OpBranch %end|]; %end = OpLabel; OpReturn",
    );
}

#[test]
fn bypassing_a_case_names_only_its_own_operands() {
    use crate::passes::testing::{assemble, both_ways};
    let text = "[|%a = OpFNegate %float %f1;] OpSelectionMerge %end None
         OpSwitch %i0 %end 1 [%one|%end] 2 %two 3 [%one|%end]
         [%one = OpLabel; %a = OpFNegate %float %f1; OpBranch %end|]
         %two = OpLabel; OpBranch %end; %end = OpLabel; OpReturn";
    assert_offers(bypass::find, text);
    let found = bypass::find(&assemble(&both_ways(text)[0]));
    let mut changes = found.iter().flat_map(|opportunity| &opportunity.0);
    assert!(!changes.any(|change| matches!(change, crate::edit::Change::Rewrite(_))));
}

#[test]
fn a_return_gives_way_to_the_dead_code_after_it() {
    assert_shrinks_as_marked(
        reconnect::find,
        "[OpReturn; %dead = OpLabel;|] %x = OpFNegate %float %f1; OpReturn",
    );
}
