use std::sync::Arc;

use spirv::Op;

use super::replay::Replayer;
use super::*;
use crate::analysis::Analysis;
use crate::edit::{self, Policy, Sweep};
use crate::interpreter::{self, Trace};

use crate::passes::testing::{
    assemble, assert_same, assert_valid, both_ways, defined_shader, shader,
};
use crate::passes::{GuidedFinder, Step, all, apply_and_prune};
use crate::pipeline::{Binding, Inputs};

use crate::process::Cancel;

const BINDING: Binding = Binding {
    set: 0,
    binding: 0,
    element: 0,
};
const STEPS: u64 = 1_000_000;

/// A compute shader whose body can store an int to `%out`, and read `%index`.
fn compute(invocations: u32, globals: &str, body: &str) -> String {
    let parts = format!(
        "OpExecutionMode %main LocalSize {invocations} 1 1; OpDecorate %index BuiltIn LocalInvocationIndex
         OpDecorate %Block Block; OpMemberDecorate %Block 0 Offset 0; OpDecorate %ints ArrayStride 4
         OpDecorate %buffer DescriptorSet 0; OpDecorate %buffer Binding 0 ---
         %ints = OpTypeRuntimeArray %int; %Block = OpTypeStruct %ints; %pBlock = OpTypePointer StorageBuffer %Block
         %buffer = OpVariable %pBlock StorageBuffer; %pInt = OpTypePointer StorageBuffer %int
         %pInput = OpTypePointer Input %int; %index = OpVariable %pInput Input; {globals} ---
         %me = OpLoad %int %index; %out = OpAccessChain %pInt %buffer %i0 %me; {body}"
    );
    shader(&parts).replace("Vertex %main \"main\"", "GLCompute %main \"main\" %index")
}

/// Adds up the squares of 0 to 3, and stores the negated sum.
const SQUARES: &str = "OpBranch %head; %head = OpLabel
    %i = OpPhi %int %i0 %entry %next %body; %sum = OpPhi %int %i0 %entry %more %body
    %go = OpSLessThan %bool %i %i4; OpLoopMerge %end %body None; OpBranchConditional %go %body %end
    %body = OpLabel; %square = OpIMul %int %i %i; %more = OpIAdd %int %sum %square; OpStore %out %more
    %next = OpIAdd %int %i %i1; OpBranch %head
    %end = OpLabel; OpReturn";

fn squares() -> Arc<Analysis> {
    assemble(&compute(1, "%i4 = OpConstant %int 4", SQUARES))
}

fn trace(module: &Analysis) -> Trace {
    Trace::of(module, &Inputs::default(), STEPS, &Cancel::default()).unwrap()
}

fn policy() -> Policy {
    Policy {
        no_undef: true,
        ..Policy::default()
    }
}

/// The first ints of the buffer after a run.
fn stored(module: &Analysis, count: usize) -> Vec<i32> {
    assert_valid(module);
    let run = interpreter::run(module, &Inputs::default(), STEPS, &mut ()).unwrap();
    let buffer = run.results.buffers.into_values().next().unwrap();
    bytemuck::pod_collect_to_vec(&buffer[..count * 4])
}

fn choices(find: GuidedFinder, module: &Arc<Analysis>) -> Vec<Arc<Analysis>> {
    let found = find(module, &trace(module));
    found
        .iter()
        .map(|found| apply_and_prune(module, found, &policy()))
        .collect()
}

fn assert_shrinks_as_marked(find: GuidedFinder, text: &str) {
    let [before, after] = both_ways(text);
    let before = assemble(&before);
    assert_same(
        &edit::apply(
            &before,
            &find(&before, &trace(&before)),
            &policy(),
            Sweep::No,
        ),
        &after,
    );
}

#[test]
fn a_value_becomes_the_constant_that_it_held() {
    let module = assemble(&compute(1, "%short = OpTypeInt 16 1; %pair = OpTypeVector %short 2",
        "%minus = OpSNegate %int %i2; %both = OpBitcast %pair %minus; %back = OpBitcast %int %both; OpStore %out %back; OpReturn")
        .replace("OpCapability Shader", "OpCapability Shader\nOpCapability Int16"));
    let results = choices(held_values::find, &module);
    assert!(results.iter().all(|result| stored(result, 1) == [-2]));
    let casts = results
        .iter()
        .map(|result| result.with_op(Op::Bitcast).count());
    assert_eq!(casts.collect::<Vec<_>>(), [2, 2, 1, 0]);
}

#[test]
fn a_branch_goes_the_one_way_that_it_went() {
    let body = "%low = OpSLessThan %bool %me %i2
        [OpSelectionMerge %end None; OpBranchConditional %low %yes %no|OpBranch %yes]
        %yes = OpLabel; OpStore %out %i1; OpBranch %end
        [%no = OpLabel; OpStore %out %i2; OpBranch %end|]; %end = OpLabel; OpReturn";

    let [before, after] = both_ways(&compute(2, "", body)).map(|side| assemble(&side));
    let [taken] = &taken_branches::find(&before, &trace(&before))[..] else {
        panic!("one branch")
    };
    let result = edit::apply(&before, [taken], &policy(), Sweep::Yes);
    assert_eq!(result.with_op(Op::Store).count(), 1);
    assert_eq!(stored(&result, 2), stored(&after, 2));

    let both = assemble(&both_ways(&compute(3, "", body))[0]);
    assert!(taken_branches::find(&both, &trace(&both)).is_empty());
}

#[test]
fn an_arm_that_never_ran_is_emptied() {
    let body = "%low = OpSLessThan %bool %me %i2; OpSelectionMerge %end None; OpBranchConditional %low %yes %no
        %yes = OpLabel; OpStore %out %i1; OpBranch %end
        %no = OpLabel; [OpStore %out %i2; OpReturn|OpBranch %end]; %end = OpLabel; OpReturn";
    assert_shrinks_as_marked(never_ran::find, &compute(2, "", body));
}

#[test]
fn a_loop_is_cut_to_each_of_its_iterations() {
    let results = choices(iterations::find, &squares());
    assert!(
        results
            .iter()
            .all(|result| result.with_op(Op::LoopMerge).count() == 0)
    );
    let mut sums: Vec<_> = results.iter().map(|result| stored(result, 1)[0]).collect();
    sums.dedup();
    assert_eq!(sums[..4], [0, 1, 5, 14]);
}

#[test]
fn a_workgroup_is_cut_to_each_of_its_invocations() {
    let module = assemble(&compute(
        3,
        "",
        "%first = OpAccessChain %pInt %buffer %i0 %me; OpStore %first %me; OpReturn",
    ));
    for (invocation, result) in choices(one_invocation::find, &module).iter().enumerate() {
        assert_eq!(trace(result).invocations, 1);
        let own = stored(result, 3)
            .into_iter()
            .enumerate()
            .filter(|&(at, value)| value == at as i32);
        assert_eq!(own.collect::<Vec<_>>(), [(invocation, invocation as i32)]);
    }
    assert_eq!(choices(one_invocation::find, &module).len(), 3);
}

#[test]
fn a_tap_stores_the_last_value_or_a_mix_of_all_and_drops_what_follows() {
    let results = choices(taps::find, &squares());
    let has_no_sum = |result: &&Arc<Analysis>| result.with_op(Op::Phi).count() == 1;
    let mut values: Vec<_> = results
        .iter()
        .filter(has_no_sum)
        .map(|result| stored(result, 1)[0])
        .collect();
    let first = i32::from_le_bytes(
        *Inputs::default()
            .contents(BINDING.into())
            .first_chunk()
            .unwrap(),
    );
    let mix = |held: i32, square| held.reverse_bits().wrapping_mul(3).wrapping_add(square);
    values.retain(|&value| value == 9 || value == [0, 1, 4, 9].into_iter().fold(first, mix));
    assert_eq!(values.len(), 2);
}

#[test]
fn a_tap_gives_each_invocation_its_own_place() {
    let body = "%double = OpIAdd %int %me %me; %minus = OpSNegate %int %double; OpStore %out %minus; OpReturn";
    let results = choices(taps::find, &assemble(&compute(3, "", body)));
    let values: Vec<_> = results.iter().map(|result| stored(result, 3)).collect();
    assert_eq!(values, [[0, 1, 2], [0, 2, 4], [0, -2, -4]]);
}

#[test]
fn a_replay_stores_what_each_operation_gave() {
    let module = squares();
    let replayer = Replayer::new(&module, &trace(&module)).unwrap();
    let all: Vec<_> = replayer.samples.iter().collect();
    assert!(replayer.has_room(&all));
    let result = apply_and_prune(&module, &replayer.edit(&all).unwrap(), &policy());
    assert_eq!(result.with_op(Op::Label).count(), 1);
    // 0 < 4, 0 * 0 and 0 + 0, and then their first unlike repeats: 1 * 1, 0 + 1 and 1 < 4.
    assert_eq!(stored(&result, 6), [1, 0, 0, 1, 1, 1]);
}

#[test]
fn every_opportunity_leaves_a_valid_module() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut checked = 0;
    for name in ["bounce", "machine", "scan", "table"] {
        let module = defined_shader(name);
        let trace = trace(&module);
        for pass in all() {
            let (Step::Guided(find) | Step::Choice(find)) = pass.step else {
                continue;
            };
            for found in random.choose_multiple(find(&module, &trace), 12) {
                assert_valid(&apply_and_prune(&module, &found, &policy()));
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn a_replay_knows_the_values_of_parameters() {
    let body = "%got = OpFunctionCall %int %negate %i2; OpStore %out %got; OpReturn ===
        %negate = OpFunction %int None %unary; %x = OpFunctionParameter %int; %start = OpLabel
        %minus = OpSNegate %int %x; OpReturnValue %minus; OpFunctionEnd";
    let module = assemble(&compute(1, "%unary = OpTypeFunction %int %int", body));
    let replayer = Replayer::new(&module, &trace(&module)).unwrap();
    let result = apply_and_prune(
        &module,
        &replayer.edit(&[&replayer.samples[0]]).unwrap(),
        &policy(),
    );
    assert_eq!(
        (result.functions().len(), stored(&result, 1)),
        (1, vec![-2])
    );
}

#[test]
fn an_array_starts_with_what_its_first_stores_gave_it() {
    let globals = "%i4 = OpConstant %int 4; %four = OpTypeArray %int %i4
        %pFour = OpTypePointer Function %four; %pOwn = OpTypePointer Function %int";
    // Fills the array with squares, and then changes one between two loads.
    let body = SQUARES
        .replace("OpStore %out %more", "%at = OpAccessChain %pOwn %table %i; OpStore %at %square")
        .replace(
            "OpReturn",
            "%index3 = OpISub %int %i4 %i1; %last = OpAccessChain %pOwn %table %index3; %nine = OpLoad %int %last
             %third = OpAccessChain %pOwn %table %i2; %was = OpLoad %int %third; OpStore %third %nine
             %is = OpLoad %int %third; %part = OpIMul %int %was %is; OpStore %out %part; OpReturn",
        );
    let text = compute(2, globals, &body).replace(
        "%me = OpLoad",
        "%table = OpVariable %pFour Function\n%me = OpLoad",
    );
    let [result] = &choices(held_contents::find, &assemble(&text))[..] else {
        panic!("one array")
    };
    assert_eq!(stored(result, 2), [36, 36]);
    let counts = [Op::LoopMerge, Op::Store].map(|op| result.with_op(op).count());
    assert_eq!(counts, [0, 2]);
}
