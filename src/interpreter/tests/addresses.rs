//! Buffer addresses, and the hints at what to set.

use super::*;
use crate::pipeline::Resource;

/// `%first` is the address in the push constants, as a `%T`. It leads to a `%Node`: the next, and a word.
fn with(ty: &str, code: &str) -> String {
    let parts = format!(
        "OpDecorate %P Block; OpMemberDecorate %P 0 Offset 0; OpDecorate %Node Block
         OpMemberDecorate %Node 0 Offset 0; OpMemberDecorate %Node 1 Offset 8 ---
         OpTypeForwardPointer %link PhysicalStorageBuffer; %Node = OpTypeStruct %link %uint
         %link = OpTypePointer PhysicalStorageBuffer %Node; %far = OpTypePointer PhysicalStorageBuffer %uint
         %farLink = OpTypePointer PhysicalStorageBuffer %link; %long = OpTypeInt 64 0; %uvec2 = OpTypeVector %uint 2
         %eight = OpConstant %long 8; %P = OpTypeStruct {ty}; %pP = OpTypePointer PushConstant %P
         %push = OpVariable %pP PushConstant; %pT = OpTypePointer PushConstant {ty} ---
         %at = OpAccessChain %pT %push %u0; %first = OpLoad {ty} %at; {code}"
    );
    let text = declaring(
        &compute(1, &parts),
        "PhysicalStorageBufferAddresses",
        "SPV_KHR_physical_storage_buffer",
    );
    text.replace("Logical GLSL450", "PhysicalStorageBuffer64 GLSL450")
}

const READ: &str = "%v = OpLoad %uint %p Aligned 4; out[%u0] = %v";
const THIRD_WORD: u32 = 3u32.wrapping_mul(2_654_435_761);

#[test]
fn a_buffer_is_behind_each_address_by_default() {
    for (ty, code) in [
        ("%link", "%p = OpAccessChain %far %first %u1"),
        (
            "%long",
            "%sum = OpIAdd %long %first %eight; %p = OpConvertUToPtr %far %sum",
        ),
        (
            "%uvec2",
            "%node = OpBitcast %link %first; %p = OpAccessChain %far %node %u1",
        ),
    ] {
        assert_words(
            run_on(&with(ty, &format!("{code}; {READ}")), &inputs()),
            &[THIRD_WORD],
        );
    }
}

#[test]
fn the_inputs_can_link_buffers_and_end_the_list() {
    let code = "%q = OpAccessChain %farLink %first %u0; %next = OpLoad %link %q Aligned 8
        %p = OpAccessChain %far %next %u1; OpStore %p %u3 Aligned 4";
    let mut inputs = inputs();
    inputs
        .buffers
        .extend([4, 7].map(|id| (Resource::Addressed(id), vec![0; 12])));
    inputs.addresses.insert((Resource::PushConstants, 0), 7);
    assert_undefined(run_on(&with("%link", code), &inputs), Undefined::NoBuffer);
    inputs.addresses.insert((Resource::Addressed(7), 0), 4);
    let results = run_on(&with("%link", code), &inputs).unwrap().results;
    assert_eq!(
        [4, 7].map(|id| results.buffers[&Resource::Addressed(id)][8]),
        [3, 0]
    );
    inputs.buffers.insert(Resource::Addressed(4), vec![0; 8]);
    assert_undefined(
        run_on(&with("%link", code), &inputs),
        Undefined::OutOfBounds,
    );
}

#[test]
fn the_bits_and_the_alignment_of_an_address_are_not_the_shaders_to_choose() {
    let bits = "%n = OpConvertPtrToU %long %first; %v = OpUConvert %uint %n; out[%u0] = %v";
    assert_undefined(
        run_on(&with("%link", bits), &inputs()),
        Undefined::AddressBits,
    );
    let overstated = format!(
        "%p = OpAccessChain %far %first %u1; {}",
        READ.replace("Aligned 4", "Aligned 16")
    );
    assert_undefined(
        run_on(&with("%link", &overstated), &inputs()),
        Undefined::Misaligned,
    );
}

#[test]
fn a_zero_that_the_inputs_could_change_is_named() {
    let divides = "OpMemberName %P 1 \"rows\"; OpDecorate %P Block; OpMemberDecorate %P 0 Offset 0
        OpMemberDecorate %P 1 Offset 4 --- %P = OpTypeStruct %uint %uint; %pP = OpTypePointer PushConstant %P
        %push = OpVariable %pP PushConstant; %pT = OpTypePointer PushConstant %uint ---
        %x = OpVariable %pLocal Function; %p = OpAccessChain %pT %push %u1; %n = OpLoad %uint %p
        OpStore %x %n; %m = OpLoad %uint %x; %v = OpUDiv %uint %u1 %m";
    let named = |parts: &str| {
        let (name, rest) = parts.split_once(';').unwrap();
        run_on(
            &compute(1, rest).replacen("OpName", &format!("{name}\nOpName"), 1),
            &inputs(),
        )
    };
    let message = assert_undefined(named(divides), Undefined::DivisionByZero);
    assert!(
        message.contains("set the push constant \"rows\" at byte 4 with"),
        "{message}"
    );

    let empty = "OpName %n \"TILE\"; OpDecorate %n SpecId 7 --- %n = OpSpecConstant %uint 1
        %m = OpSpecConstantOp %uint UDiv %n %u2; %A = OpTypeArray %uint %m; %pA = OpTypePointer Function %A
        --- %array = OpVariable %pA Function";
    let message = named(empty).err().unwrap().to_string();
    assert!(
        message.contains("length of 0; set the specialisation constant 7 (\"TILE\")"),
        "{message}"
    );
}
