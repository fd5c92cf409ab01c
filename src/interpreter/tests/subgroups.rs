//! Subgroup operations, in a workgroup of two subgroups of four.

use super::*;
use crate::pipeline::{Seat, Subgroups};

/// `%i` is the local index, `%odd` says whether that is odd, and `%early` holds in the first subgroup.
fn shader(parts: &str) -> String {
    let (globals, code) = parts.rsplit_once("---").unwrap_or(("", parts));
    let mut text = compute(
        8,
        &format!(
            "%uvec4 = OpTypeVector %uint 4; %u4 = OpConstant %uint 4; {globals} ---
             %i = OpLoad %uint %index; %bit = OpBitwiseAnd %uint %i %u1; %odd = OpIEqual %bool %bit %u1
             %early = OpULessThan %bool %i %u4; {code}"
        ),
    );
    for kind in [
        "Vote",
        "Ballot",
        "Shuffle",
        "ShuffleRelative",
        "Arithmetic",
        "Clustered",
        "Quad",
    ] {
        text = declaring(&text, &format!("GroupNonUniform{kind}"), "");
    }
    declaring(&text, "GroupNonUniformRotateKHR", "SPV_KHR_subgroup_rotate")
}

fn in_fours(text: &str) -> Result<Execution, Stop> {
    let subgroup_size = Some(4);
    run_on(
        text,
        &Inputs {
            subgroup_size,
            ..inputs()
        },
    )
}

fn stored(code: &str) -> Result<Execution, Stop> {
    in_fours(&shader(&format!("{code}; out[%i] = %v")))
}

const SUM: &str = "%v = OpGroupNonUniformIAdd %uint %u3 Reduce %i; out[%i] = %v";

/// `name` tells its labels from those of another.
fn only_if(name: &str, condition: &str, code: &str) -> String {
    format!(
        "OpSelectionMerge %{name}_end None; OpBranchConditional {condition} %{name} %{name}_end
         %{name} = OpLabel; {code}; OpBranch %{name}_end; %{name}_end = OpLabel;"
    )
}

#[test]
fn each_operation_takes_in_its_own_subgroup() {
    for (operation, expected) in [
        ("IAdd %uint %u3 Reduce %i", [6, 6, 6, 6, 22, 22, 22, 22]),
        (
            "IAdd %uint %u3 InclusiveScan %i",
            [0, 1, 3, 6, 4, 9, 15, 22],
        ),
        (
            "IMul %uint %u3 ExclusiveScan %i",
            [1, 0, 0, 0, 1, 4, 20, 120],
        ),
        (
            "UMax %uint %u3 ClusteredReduce %i %u2",
            [1, 1, 3, 3, 5, 5, 7, 7],
        ),
        ("BroadcastFirst %uint %u3 %i", [0, 0, 0, 0, 4, 4, 4, 4]),
        ("Broadcast %uint %u3 %i %u2", [2, 2, 2, 2, 6, 6, 6, 6]),
        ("Shuffle %uint %u3 %i %bit", [0, 1, 0, 1, 4, 5, 4, 5]),
        ("ShuffleXor %uint %u3 %i %u3", [3, 2, 1, 0, 7, 6, 5, 4]),
        ("ShuffleUp %uint %u3 %i %bit", [0, 0, 2, 2, 4, 4, 6, 6]),
        ("QuadSwap %uint %u3 %i %u1", [2, 3, 0, 1, 6, 7, 4, 5]),
        ("RotateKHR %uint %u3 %i %u1", [1, 2, 3, 0, 5, 6, 7, 4]),
    ] {
        assert_words(
            stored(&format!("%v = OpGroupNonUniform{operation}")),
            &expected,
        );
    }
    let counted = "%b = OpGroupNonUniformBallot %uvec4 %u3 %odd
        %v = OpGroupNonUniformBallotBitCount %uint %u3 ExclusiveScan %b";
    assert_words(stored(counted), &[0, 0, 1, 1, 0, 0, 1, 1]);
    let vote = "%b = OpGroupNonUniformAll %bool %u3 %early; %v = OpSelect %uint %b %u1 %u2";
    assert_words(stored(vote), &[1, 1, 1, 1, 2, 2, 2, 2]);
    let beyond = "%v = OpGroupNonUniformShuffleDown %uint %u3 %i %u1";
    assert_undefined(stored(beyond), Undefined::InactiveInvocation);
}

#[test]
fn the_seats_are_those_that_the_device_gave() {
    let seat = |index: u32| Seat {
        subgroup: index % 2,
        lane: index / 2,
    };
    let subgroups = Some(Subgroups {
        seats: (0..8).map(seat).collect(),
        ..Subgroups::in_order([8, 1, 1], 4)
    });
    assert_words(
        run_on(
            &shader(SUM),
            &Inputs {
                subgroups,
                ..inputs()
            },
        ),
        &[12, 16, 12],
    );
    assert_words(run_on(&shader(SUM), &inputs()), &[28; 8]);
}

#[test]
fn only_promised_reconvergence_counts() {
    assert_words(
        in_fours(&shader(&only_if("a", "%odd", SUM))),
        &[0, 4, 0, 4, 0, 12],
    );
    let after = only_if("a", "%odd", "") + SUM;
    assert_words(in_fours(&shader(&after)), &[6, 6, 6, 6, 22]);

    let nested = shader(&only_if("b", "%early", &after));
    assert_undefined(in_fours(&nested), Undefined::Reconvergence);
    let promising = |text: &str, mode, extension| {
        in_fours(&with_mode(&declaring(text, "Shader", extension), mode))
    };
    let by_subgroup = |text| {
        promising(
            text,
            "SubgroupUniformControlFlowKHR",
            "SPV_KHR_subgroup_uniform_control_flow",
        )
    };
    let maximal = |text| {
        promising(
            text,
            "MaximallyReconvergesKHR",
            "SPV_KHR_maximal_reconvergence",
        )
    };
    assert_words(by_subgroup(&nested), &[6, 6, 6, 6, 0]);

    let some = shader(&format!(
        "%few = OpULessThan %bool %i %u3; {}",
        only_if("b", "%few", &after)
    ));
    assert_undefined(by_subgroup(&some), Undefined::Reconvergence);
    assert_words(maximal(&some), &[3, 3, 3, 0]);

    let leaving = shader(&format!(
        "OpBranch %head; %head = OpLabel; OpLoopMerge %done %latch None; OpBranch %body
         %body = OpLabel; %first = OpGroupNonUniformElect %bool %u3; OpSelectionMerge %stay None
         OpBranchConditional %first %leave %stay; %leave = OpLabel; {SUM}; OpBranch %done
         %stay = OpLabel; OpBranch %latch; %latch = OpLabel; OpBranch %head; %done = OpLabel"
    ));
    assert_undefined(in_fours(&leaving), Undefined::Reconvergence);
    assert_words(maximal(&leaving), &[0, 1, 2, 3, 4, 5, 6, 7]);

    let falling = shader(&format!(
        "OpSelectionMerge %end None; OpSwitch %bit %end 0 %even 1 %both
         %even = OpLabel; OpBranch %both; %both = OpLabel; {SUM}; OpBranch %end; %end = OpLabel"
    ));
    assert_undefined(in_fours(&falling), Undefined::Reconvergence);
}

#[test]
fn a_subgroup_barrier_orders_only_its_subgroup() {
    let with = |distance: &str| {
        in_fours(&shader(&format!(
            "%u8 = OpConstant %uint 8; %All = OpTypeArray %uint %u8; %pAll = OpTypePointer Workgroup %All
             %s = OpVariable %pAll Workgroup --- %p = OpAccessChain %pShared %s %i; OpStore %p %i
             OpControlBarrier %u3 %u3 %u264; %j = OpBitwiseXor %uint %i {distance}
             %q = OpAccessChain %pShared %s %j; %v = OpLoad %uint %q; out[%i] = %v
             OpControlBarrier %u3 %u3 %u264; OpStore %p %v"
        )))
    };
    assert_words(with("%u1"), &[1, 0, 3, 2, 5]);
    assert_undefined(with("%u4"), Undefined::DataRace);
    let barrier = only_if("a", "%early", "OpControlBarrier %u2 %u2 %u264") + SUM;
    assert_undefined(in_fours(&shader(&barrier)), Undefined::DivergentBarrier);
}
