//! Variables, buffers and their layouts.

use super::*;

/// The words of the buffer are 0, 1, 2 and so on.
pub const LAYOUT: &str = "OpDecorate %In Block; OpDecorate %in DescriptorSet 0
    OpDecorate %in Binding 1; OpMemberDecorate %In 0 Offset 16; OpMemberDecorate %In 0 RowMajor
    OpMemberDecorate %In 0 MatrixStride 16; OpDecorate %mats ArrayStride 32 ---
    %mat = OpTypeMatrix %vec2 2; %mats = OpTypeArray %mat %u2; %In = OpTypeStruct %mats
    %pIn = OpTypePointer Uniform %In; %in = OpVariable %pIn Uniform
    %pColumn = OpTypePointer Uniform %vec2; %pFloat = OpTypePointer Uniform %float ---
    %all = OpLoad %In %in; %a = OpCompositeExtract %float %all 0 1 0 1
    %p = OpAccessChain %pColumn %in %u0 %u0 %u1; %column = OpLoad %vec2 %p
    %b = OpCompositeExtract %float %column 0; %q = OpAccessChain %pFloat %p %u1
    %c = OpLoad %float %q; %length = OpArrayLength %uint %out 0; out[%u3] = %length
    %ua = OpBitcast %uint %a; %ub = OpBitcast %uint %b; %uc = OpBitcast %uint %c
    out[%u0] = %ua; out[%u1] = %ub; out[%u2] = %uc";

/// `%other` is a second variable at [`OUT`], whose one member has the type `%T`.
const OTHER: &str = "OpDecorate %Other Block; OpMemberDecorate %Other 0 Offset 0
    OpDecorate %other DescriptorSet 0; OpDecorate %other Binding 0 --- %byte = OpTypeInt 8 0
    %Other = OpTypeStruct %T; %pOther = OpTypePointer StorageBuffer %Other
    %other = OpVariable %pOther StorageBuffer; %pT = OpTypePointer StorageBuffer %T ---
    %p = OpAccessChain %pT %other %u0;";
const ALIASED: &str = "OpDecorate %out Aliased; OpDecorate %other Aliased;";
const THIRD: &str = "%third = OpFDiv %float %f1 %f3; OpStore %p %third;";

fn with_other(decorations: &str, ty: &str, code: &str) -> Result<Execution, Stop> {
    run_one(&format!("{decorations} {} {code}", OTHER.replace("%T", ty)))
}

#[test]
fn buffers_follow_their_layout() {
    let mut inputs = inputs();
    let counting = (0..20u32).flat_map(u32::to_le_bytes).collect();
    (inputs.buffers).insert(Binding { binding: 1, ..OUT }.into(), counting);
    assert_words(run_on(&compute(1, LAYOUT), &inputs), &[16, 5, 9, 8]);
    let by_columns = compute(1, &LAYOUT.replace("RowMajor", "ColMajor"));
    assert_words(run_on(&by_columns, &inputs), &[13, 8, 9, 8]);
}

#[test]
fn descriptor_arrays_push_constants_and_variable_pointers() {
    let parts = "OpDecorate %many DescriptorSet 1; OpDecorate %many Binding 0; OpDecorate %P Block
        OpMemberDecorate %P 0 Offset 0; OpMemberDecorate %P 1 Offset 4 ---
        %P = OpTypeStruct %uint %uint; %pP = OpTypePointer PushConstant %P
        %push = OpVariable %pP PushConstant; %Many = OpTypeArray %Out %u2
        %pMany = OpTypePointer StorageBuffer %Many; %many = OpVariable %pMany StorageBuffer ---
        %both = OpLoad %P %push; %i = OpCompositeExtract %uint %both 0
        %j = OpCompositeExtract %uint %both 1; %from = OpAccessChain %pWord %many %i %u0 %j
        %a = OpAccessChain %pWord %out %u0 %u0; %b = OpAccessChain %pWord %out %u0 %u1
        %to = OpSelect %pWord %false %a %b; OpCopyMemory %to %from";
    let (mut inputs, set, element) = (inputs(), 1, 1);
    (inputs.buffers).insert(
        Binding {
            set,
            element,
            ..OUT
        }
        .into(),
        vec![7, 0, 0, 0],
    );
    inputs.push_constants = vec![1];
    assert_words(run_on(&compute(1, parts), &inputs), &[0, 7]);
    inputs.push_constants = vec![2];
    assert_undefined(run_on(&compute(1, parts), &inputs), Undefined::OutOfBounds);
}

#[test]
fn memory_starts_uninitialised_in_every_call() {
    let shared = "%s = OpVariable %pShared Workgroup --- %v = OpLoad %uint %s; out[%u0] = %v";
    assert_undefined(run_one(shared), Undefined::Uninitialised);
    let twice = "%fnGet = OpTypeFunction %uint ---
        %a = OpFunctionCall %uint %get; %b = OpFunctionCall %uint %get; out[%u0] = %b
        === %get = OpFunction %uint None %fnGet; %start = OpLabel; %x = OpVariable %pLocal Function
        %v = OpLoad %uint %x; OpStore %x %u1; OpReturnValue %v; OpFunctionEnd";
    assert_undefined(run_one(twice), Undefined::Uninitialised);
}

#[test]
fn an_access_out_of_bounds_is_undefined_but_a_pointer_is_not() {
    let chain = "%pPair = OpTypePointer Function %pair --- %array = OpVariable %pPair Function
        %p = OpAccessChain %pLocal %array %u2";
    run_one(chain).unwrap();
    let lane = "%v = OpCompositeConstruct %uvec3 %u1 %u1 %u1
        %x = OpVectorExtractDynamic %uint %v %u3; out[%u0] = %x";
    let wrapping = "%far = OpConstant %uint 0x40000000 --- out[%far] = %u1";
    for code in [
        &format!("{chain}; %v = OpLoad %uint %p"),
        "out[%u72] = %u1",
        lane,
        wrapping,
    ] {
        assert_undefined(run_one(code), Undefined::OutOfBounds);
    }
}

#[test]
fn a_write_to_read_only_memory_is_undefined() {
    for target in ["OpDecorate %out", "OpMemberDecorate %Out 0"] {
        let parts = format!("{target} NonWritable --- --- out[%u0] = %u1");
        assert_undefined(run_one(&parts), Undefined::ReadOnly);
    }
}

#[test]
fn variables_on_one_binding_share_memory_if_they_say_so() {
    let code = "out[%u0] = %u264; %v = OpUConvert %byte %u3; OpStore %p %v";
    assert_words(with_other(ALIASED, "%byte", code), &[259]);
    assert_undefined(with_other("", "%byte", code), Undefined::Aliasing);
    let apart = code.replace("out[%u0]", "out[%u1]");
    assert_words(with_other("", "%byte", &apart), &[3, 264]);
}

#[test]
fn any_number_of_variables_may_be_on_one_binding() {
    let each = |text: &str| String::from_iter((0..40).map(|n| text.replace('#', &n.to_string())));
    let parts = [
        each("OpDecorate %b# DescriptorSet 0; OpDecorate %b# Binding 0;"),
        each("%b# = OpVariable %pOut StorageBuffer;"),
        each("%p# = OpAccessChain %pWord %b# %u0 %u0; %v# = OpLoad %uint %p#;"),
    ];
    let reads = parts.join(" --- ");
    assert_words(run_one(&format!("{reads} out[%u1] = %u3")), &[0, 3]);
    assert_undefined(
        run_one(&format!("{reads} OpStore %p39 %u3")),
        Undefined::Aliasing,
    );
}

#[test]
fn pointers_are_compared_and_stepped_on_presumption() {
    let buffer = "OpDecorate %pWord ArrayStride 4 --- --- %a = OpAccessChain %pWord %out %u0 %u1
        %b = OpPtrAccessChain %pWord %a %u2; %apart = OpPtrDiff %uint %b %a";
    let shared = "%pPair = OpTypePointer Workgroup %pair; %s = OpVariable %pPair Workgroup ---
        %c = OpAccessChain %pShared %s %u1; OpStore %c %u3; %a = OpAccessChain %pShared %s %u0
        %b = OpPtrAccessChain %pShared %a %u1; %apart = OpLoad %uint %b";
    for (parts, listed, apart) in [(buffer, "%out", 2), (shared, "%out %s", 3)] {
        let parts = format!(
            "{parts}; %differ = OpPtrNotEqual %bool %a %b; %flag = OpSelect %uint %differ %u1 %u0
            out[%u0] = %apart; out[%u1] = %flag"
        );
        let text = (compute(1, &parts).replace("Version: 1.3", "Version: 1.4"))
            .replace("%index %global", listed);
        assert_words(run_on(&text, &inputs()), &[apart, 1]);
        let execution = run_on(&text, &inputs()).unwrap();
        let mut actual = execution.results.clone();
        bytes_mut(&mut actual, OUT).fill(0);
        assert_eq!(execution.surprises(&actual).len(), 2);
        assert!(execution.mismatches(&actual).is_empty());
    }
}

#[test]
fn a_rounded_float_has_no_bits_to_read() {
    let code = "%q = OpAccessChain %pWord %out %u0 %u0; %v = OpLoad %uint %q; out[%u1] = %v";
    let result = with_other(ALIASED, "%float", &format!("{THIRD} {code}"));
    assert_undefined(result, Undefined::Rounding);
}

#[test]
fn mismatches_have_types_and_tolerances() {
    assert!(run_one("out[%u1] = %u72").unwrap().is_exact());
    let execution = with_other("", "%float", &format!("{THIRD} out[%u1] = %u72")).unwrap();
    assert!(!execution.is_exact());
    let found = |words: [u32; 8]| {
        let mut actual = execution.results.clone();
        (actual.buffers).insert(OUT.into(), bytemuck::pod_collect_to_vec(&words));
        let all = execution.mismatches(&actual).into_iter();
        Vec::from_iter(all.map(|it| format!("{} / {}", it.expected, it.actual)))
    };
    let third = (1.0f32 / 3.0).to_bits();
    assert_eq!(found([third + 1, 72, 0, 0, 0, 0, 0, 0]), [""; 0]);
    let wrong = found([0.5f32.to_bits(), 73, 0, 1, 0, 0, 0, 0]);
    assert!(wrong[0].starts_with("0.33333334 (from 0.333") && wrong[0].ends_with(") / 0.5"));
    assert_eq!(
        wrong[1..],
        ["72 / 73", "0x00000000 (not written) / 0x00000001"]
    );
}

#[test]
fn a_signed_workgroup_size_is_refused() {
    let parts = "OpDecorate %size BuiltIn WorkgroupSize --- %int = OpTypeInt 32 1
        %ivec3 = OpTypeVector %int 3; %i1 = OpConstant %int 1
        %size = OpConstantComposite %ivec3 %i1 %i1 %i1 ---";
    assert_refused(run_one(parts), "a signed WorkgroupSize");
}
