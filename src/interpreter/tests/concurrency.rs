//! Races, barriers and atomics.

use super::*;

const BARRIER: &str = "OpControlBarrier %u2 %u2 %u264";

/// Each of two invocations writes its own element, and after `BETWEEN` reads the other's.
pub const EXCHANGE: &str =
    "%pPair = OpTypePointer Workgroup %pair; %s = OpVariable %pPair Workgroup
    --- %i = OpLoad %uint %index; %j = OpISub %uint %u1 %i; %p = OpAccessChain %pShared %s %i
    OpStore %p %i; BETWEEN; %q = OpAccessChain %pShared %s %j; %v = OpLoad %uint %q; out[%i] = %v";

/// `%p` is the fourth word of the output, and `%i` the local index.
fn on_counter(code: &str) -> String {
    format!("%i = OpLoad %uint %index; %p = OpAccessChain %pWord %out %u0 %u3; {code}")
}

fn run_groups(groups: u32, invocations: u32, parts: &str) -> Result<Execution, Stop> {
    let groups = [groups, 1, 1];
    run_on(&compute(invocations, parts), &Inputs { groups, ..inputs() })
}

#[test]
fn invocations_know_their_place() {
    let code = "%id = OpLoad %uvec3 %global; %x = OpCompositeExtract %uint %id 0
        %i = OpLoad %uint %index; out[%x] = %i";
    assert_words(run_groups(2, 3, code), &[0, 1, 2, 0, 1, 2, 0]);
}

#[test]
fn even_equal_writes_race() {
    let message = assert_undefined(run_group(2, "out[%u0] = %u1"), Undefined::DataRace);
    assert!(message.contains("invocation 0 of") && message.contains("invocation 1 of"));
    assert_undefined(run_groups(2, 1, "out[%u0] = %u1"), Undefined::DataRace);
}

#[test]
fn a_barrier_orders_the_memory_that_it_names() {
    let exchange = |between| run_group(2, &EXCHANGE.replace("BETWEEN", between));
    assert_words(exchange(BARRIER), &[1, 0]);
    let fenced = "OpMemoryBarrier %u2 %u264; OpControlBarrier %u2 %u2 %u0";
    assert_words(exchange(fenced), &[1, 0]);
    assert_undefined(exchange(""), Undefined::DataRace);
    assert_undefined(
        exchange("OpControlBarrier %u2 %u2 %u72"),
        Undefined::DataRace,
    );
}

#[test]
fn a_write_races_with_any_read_of_its_epoch() {
    let parts = format!("{}; OpStore %p %v", EXCHANGE.replace("BETWEEN", BARRIER));
    assert_undefined(run_group(2, &parts), Undefined::DataRace);
}

#[test]
fn a_barrier_orders_only_coherent_buffers_within_a_workgroup() {
    let code = "%i = OpLoad %uint %index; %j = OpISub %uint %u1 %i; out[%i] = %i
        OpControlBarrier %u2 %u2 %u72; %p = OpAccessChain %pWord %out %u0 %j
        %v = OpLoad %uint %p; %k = OpIAdd %uint %i %u2; out[%k] = %v";
    let coherent = format!("OpDecorate %out Coherent --- --- {code}");
    assert_words(run_group(2, &coherent), &[0, 1, 1, 0]);
    assert_undefined(run_group(2, code), Undefined::DataRace);
    assert_undefined(run_groups(2, 2, &coherent), Undefined::DataRace);
}

#[test]
fn all_must_reach_a_barrier_in_the_same_iteration() {
    let in_loop = |when: &str| {
        format!(
            "%i = OpLoad %uint %index; OpBranch %head
             %head = OpLabel; %n = OpPhi %uint %u0 %entry %next %latch
             OpLoopMerge %done %latch None; OpBranch %body
             %body = OpLabel; %now = {when}; OpSelectionMerge %join None
             OpBranchConditional %now %wait %join; %wait = OpLabel; {BARRIER}; OpBranch %join
             %join = OpLabel; OpBranch %latch; %latch = OpLabel; %next = OpIAdd %uint %n %u1
             %more = OpULessThan %bool %next %u2; OpBranchConditional %more %head %done
             %done = OpLabel"
        )
    };
    run_group(2, &in_loop("OpIEqual %bool %n %u1")).unwrap();
    for when in ["OpIEqual %bool %n %i", "OpIEqual %bool %i %u1"] {
        assert_undefined(run_group(2, &in_loop(when)), Undefined::DivergentBarrier);
    }
}

#[test]
fn atomics_that_commute_leave_defined_memory() {
    let sum =
        on_counter("%a = OpAtomicIAdd %uint %p %u1 %u0 %u3; %b = OpAtomicISub %uint %p %u1 %u0 %i");
    assert_words(run_groups(2, 2, &sum), &[0, 0, 0, 10]);
    let flag = on_counter("OpAtomicStore %p %u1 %u0 %u2");
    assert_words(run_group(2, &flag), &[0, 0, 0, 2]);
    let claim = on_counter("%a = OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %i %u0");
    for code in [
        sum.replace("ISub", "UMax"),
        flag.replace("%u2", "%i"),
        claim,
    ] {
        assert_undefined(run_group(2, &code), Undefined::Order);
    }
}

#[test]
fn what_an_atomic_returns_depends_on_later_invocations_too() {
    let first_keeps_it = on_counter(
        "%old = OpAtomicIAdd %uint %p %u1 %u0 %u1; %first = OpIEqual %bool %i %u0
         %v = OpSelect %uint %first %old %u1; out[%i] = %v",
    );
    assert_words(run_group(1, &first_keeps_it), &[0, 0, 0, 1]);
    assert_undefined(run_group(2, &first_keeps_it), Undefined::Order);
}

#[test]
fn a_barrier_settles_atomics() {
    let code = "%a = OpAtomicIIncrement %uint %p %u1 %u0; BETWEEN
        %v = OpAtomicLoad %uint %p %u1 %u0; out[%i] = %v";
    let with = |between| run_group(2, &on_counter(&code.replace("BETWEEN", between)));
    assert_words(with("OpControlBarrier %u2 %u2 %u72"), &[2, 2, 0, 2]);
    assert_undefined(with(""), Undefined::Order);
}

#[test]
fn atomics_race_with_plain_accesses_and_beyond_their_scope() {
    let plain = on_counter("%a = OpAtomicIIncrement %uint %p %u1 %u0; %v = OpLoad %uint %p");
    assert_undefined(run_group(2, &plain), Undefined::DataRace);
    let local = on_counter("%a = OpAtomicIIncrement %uint %p %u2 %u0");
    assert_words(run_group(2, &local), &[0, 0, 0, 2]);
    assert_undefined(run_groups(2, 1, &local), Undefined::DataRace);
}
