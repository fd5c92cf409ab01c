//! Zeros, infinities, padding and relaxed values: what a driver is not held to.

use super::*;

/// `%o` points to a float in the first word of a second buffer.
const FLOATS: &str = "OpDecorate %F Block; OpMemberDecorate %F 0 Offset 0
    OpDecorate %floats DescriptorSet 0; OpDecorate %floats Binding 1 --- %F = OpTypeStruct %float
    %pF = OpTypePointer StorageBuffer %F; %floats = OpVariable %pF StorageBuffer
    %pFloat = OpTypePointer StorageBuffer %float; %f0 = OpConstant %float 0
    %lowest = OpConstant %float -0x1p+128 --- VARIABLES; %o = OpAccessChain %pFloat %floats %u0;";
const OTHER: Binding = Binding { binding: 1, ..OUT };

fn with_floats(code: &str) -> String {
    let parts = FLOATS.replace("VARIABLES", "%x = OpVariable %pLocal Function %u0");
    compute(1, &format!("{parts} {code}"))
}

/// How many values are wrong, and how many only surprising, if a driver leaves `word` at a place.
fn judge(execution: &Execution, binding: Binding, index: usize, word: u32) -> [usize; 2] {
    let mut actual = execution.results.clone();
    bytes_mut(&mut actual, binding)[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
    [
        execution.mismatches(&actual).len(),
        execution.surprises(&actual).len(),
    ]
}

#[test]
fn a_zero_has_either_sign_unless_the_mode_preserves_it() {
    let text = with_floats("%v = OpSelect %float %true %f0 %f1; OpStore %o %v");
    let plain = run_on(&text, &inputs()).unwrap();
    assert_eq!(judge(&plain, OTHER, 0, 1 << 31), [0, 0]);
    assert_eq!(judge(&plain, OTHER, 0, 1), [1, 0]);
    assert!(!plain.is_exact());
    for (mode, wrong) in [
        ("SignedZeroInfNanPreserve", 1),
        ("DenormFlushToZero", 0),
        ("RoundingModeRTZ", 0),
    ] {
        let text = declaring(&text, mode, "SPV_KHR_float_controls");
        let text = with_mode(&text, &format!("{mode} 32"));
        assert_eq!(
            judge(&run_on(&text, &inputs()).unwrap(), OTHER, 0, 1 << 31),
            [wrong, 0]
        );
    }
}

#[test]
fn a_maximum_from_minus_infinity_blocks_nothing_and_binds_no_driver() {
    let code = "%m = OpExtInst %float %glsl FMax %lowest %f3; %v = OpFAdd %float %m %f1
        OpStore %o %v; out[%u0] = %u72";
    let execution = run_on(&with_floats(code), &inputs()).unwrap();
    assert_eq!(judge(&execution, OTHER, 0, 4f32.to_bits()), [0, 0]);
    assert_eq!(judge(&execution, OTHER, 0, 0), [0, 1]);
    assert_eq!(judge(&execution, OUT, 0, 0), [1, 0]);
}

#[test]
fn a_branch_on_a_presumed_value_puts_in_doubt_what_it_could_change() {
    let with = |untaken: &str| {
        let code = format!(
            "%less = OpFOrdLessThan %bool %f1 %lowest; OpSelectionMerge %end None
             OpBranchConditional %less %then %end; %then = OpLabel; {untaken}; OpBranch %end
             %end = OpLabel; %phi = OpPhi %uint %u1 %entry %u2 %then; %v = OpLoad %uint %x
             out[%u0] = %v; out[%u1] = %phi; out[%u2] = %u3"
        );
        let execution = run_on(&with_floats(&code), &inputs()).unwrap();
        [0, 1, 2, 3].map(|index| judge(&execution, OUT, index, 9)[0])
    };
    assert_eq!(with(""), [1, 0, 1, 1]);
    assert_eq!(with("OpStore %x %u1"), [0, 0, 1, 1]);
    assert_eq!(with("out[%u3] = %u1"), [0, 0, 0, 0]);
}

#[test]
fn the_padding_of_a_struct_that_is_stored_whole_may_change() {
    let parts =
        "OpDecorate %B Block; OpMemberDecorate %B 0 Offset 0; OpMemberDecorate %S 0 Offset 0
        OpMemberDecorate %S 1 Offset 8; OpDecorate %b DescriptorSet 0; OpDecorate %b Binding 1 ---
        %S = OpTypeStruct %uint %uint; %B = OpTypeStruct %S; %pB = OpTypePointer StorageBuffer %B
        %b = OpVariable %pB StorageBuffer; %pS = OpTypePointer StorageBuffer %S ---
        %p = OpAccessChain %pS %b %u0; %s = OpCompositeConstruct %S %u1 %u2; OpStore %p %s";
    let execution = run_one(parts).unwrap();
    assert_eq!(
        [0, 1, 2, 3].map(|index| judge(&execution, OTHER, index, 9)[0]),
        [1, 0, 1, 1]
    );
}

#[test]
fn a_constant_table_may_be_stored_over_itself() {
    let parts = "OpDecorate %t NonWritable --- %table = OpConstantComposite %pair %u1 %u2
        %other = OpConstantComposite %pair %u2 %u2; %pPair = OpTypePointer Function %pair ---
        %t = OpVariable %pPair Function %table; OpStore %t STORED";
    let with = |stored| {
        let text = compute(1, &parts.replace("STORED", stored));
        run_on(&text.replace("Version: 1.3", "Version: 1.4"), &inputs())
    };
    with("%table").unwrap();
    assert_undefined(with("%other"), Undefined::ReadOnly);
}

#[test]
fn relaxed_precision_reaches_parameters_results_and_members() {
    let code = "--- %big = OpConstant %uint 65536; %fnSame = OpTypeFunction %uint %uint
        %S = OpTypeStruct %uint %uint; %pS = OpTypePointer Function %S --- %s = OpVariable %pS Function
        %a = OpFunctionCall %uint %same %big; %whole = OpCompositeConstruct %S %a %a; OpStore %s %whole
        %back = OpLoad %S %s; %v = OpCompositeExtract %uint %back 0; out[%u0] = %v
        === %same = OpFunction %uint None %fnSame; %x = OpFunctionParameter %uint
        %start = OpLabel; OpReturnValue %x; OpFunctionEnd";
    let with = |target| run_one(&format!("{target} RelaxedPrecision {code}"));
    assert_words(with("OpMemberDecorate %S 1"), &[65536]);
    for target in [
        "OpDecorate %x",
        "OpDecorate %same",
        "OpMemberDecorate %S 0",
        "OpDecorate %s",
    ] {
        assert_undefined(with(target), Undefined::RelaxedRange);
    }
}

#[test]
fn a_relaxed_derivative_may_round_its_operand() {
    let code = "%far = OpConvertUToF %float %u264; %square = OpFMul %float %far %far
        %v = OpFAdd %float %square %x; %d = OpDPdxFine %float %v; OpStore %colour %d";
    let text = fragments::fragment(code);
    run_on(&text, &inputs()).unwrap();
    let relaxed = text.replacen(
        "OpDecorate",
        "OpDecorate %d RelaxedPrecision\nOpDecorate",
        1,
    );
    assert_undefined(run_on(&relaxed, &inputs()), Undefined::RelaxedRange);
}
