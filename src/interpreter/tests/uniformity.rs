//! What all invocations must agree on, and the Vulkan memory model.

use super::*;

#[test]
fn a_divergent_index_into_descriptors_needs_non_uniform() {
    let parts = "OpDecorate %many DescriptorSet 1; OpDecorate %many Binding 0 --- %Many = OpTypeArray %Out %u2
        %pMany = OpTypePointer StorageBuffer %Many; %many = OpVariable %pMany StorageBuffer ---
        %i = OpLoad %uint %index; %same = OpIMul %uint %i %u0
        %p = OpAccessChain %pWord %many %i %u0 %i; OpStore %p %i";
    assert_undefined(run_group(2, parts), Undefined::DivergentDescriptor);
    run_group(2, &parts.replace("%many %i", "%many %same")).unwrap();
    let marking = |id: &str, parts: &str, inputs: &Inputs| {
        let text = compute(2, &format!("OpDecorate {id} NonUniform; {parts}"));
        run_on(
            &declaring(&text, "ShaderNonUniform", "SPV_EXT_descriptor_indexing"),
            inputs,
        )
    };
    marking("%p", parts, &inputs()).unwrap();
    assert_undefined(
        marking("%i", parts, &inputs()),
        Undefined::DivergentDescriptor,
    );

    let (start, _) = parts.split_once("%p = ").unwrap();
    let length = format!(
        "{start} %p = OpAccessChain %pOut %many %i; %n = OpArrayLength %uint %p 0; out[%i] = %n"
    );
    let mut unequal = inputs();
    unequal
        .buffers
        .insert(Binding { set: 1, ..OUT }.into(), vec![0; 4]);
    marking("%i", &length, &inputs()).unwrap();
    marking("%p", &length, &unequal).unwrap();
    assert_undefined(
        marking("%i", &length, &unequal),
        Undefined::DivergentDescriptor,
    );
}

#[test]
fn an_index_into_push_constants_must_be_uniform() {
    let parts = "OpDecorate %P Block; OpMemberDecorate %P 0 Offset 0; OpDecorate %pair ArrayStride 4 ---
        %P = OpTypeStruct %pair; %pP = OpTypePointer PushConstant %P; %push = OpVariable %pP PushConstant
        %pPushed = OpTypePointer PushConstant %uint --- %i = OpLoad %uint %index
        %p = OpAccessChain %pPushed %push %u0 %i; %v = OpLoad %uint %p; out[%i] = %v";
    run_group(1, parts).unwrap();
    assert_undefined(run_group(2, parts), Undefined::DivergentPushConstant);
}

#[test]
fn a_derivative_needs_the_whole_primitive() {
    let code = format!(
        "OpStore %colour %x; %two = OpConvertUToF %float %u2; %near = OpFOrdLessThan %bool %x %two
         OpSelectionMerge %end None; OpBranchConditional %near %then %end
         %then = OpLabel; {}; OpBranch %end; %end = OpLabel",
        fragments::SLOPE
    );
    let draw = |size| run_on(&fragments::fragment(&code), &Inputs { size, ..inputs() });
    draw([2, 4]).unwrap();
    assert_undefined(draw([4, 2]), Undefined::DivergentDerivative);
}

#[test]
fn the_vulkan_memory_model_shows_only_what_is_made_available_and_visible() {
    let exchange = |store: &str, semantics: u32, load: &str| {
        let parts = concurrency::EXCHANGE
            .replace("BETWEEN", "OpControlBarrier %u2 %u2 %semantics")
            .replace("OpStore %p %i", &format!("OpStore %p %i {store}"))
            .replace("%uint %q", &format!("%uint %q {load}"));
        let text = compute(
            2,
            &format!("%semantics = OpConstant %uint {semantics}; {parts}"),
        );
        let text = declaring(&text, "VulkanMemoryModel", "SPV_KHR_vulkan_memory_model");
        run_on(
            &text.replace("Logical GLSL450", "Logical Vulkan"),
            &inputs(),
        )
    };
    let (orders, flushes, shared) = (0x108, 0x6108, "NonPrivatePointer");
    let available = "MakePointerAvailable|NonPrivatePointer %u2";
    let visible = "MakePointerVisible|NonPrivatePointer %u2";
    assert_words(exchange(available, orders, visible), &[1, 0]);
    assert_words(exchange(shared, flushes, shared), &[1, 0]);
    assert_undefined(exchange(shared, orders, visible), Undefined::DataRace);
    assert_undefined(exchange(available, flushes, ""), Undefined::DataRace);
}

#[test]
fn workgroup_blocks_overlap_and_start_uninitialised() {
    let with = |code: &str| {
        let parts = format!(
            "OpDecorate %A Block; OpMemberDecorate %A 0 Offset 0; OpDecorate %B Block
             OpMemberDecorate %B 0 Offset 0; OpMemberDecorate %B 1 Offset 4
             OpDecorate %a Aliased; OpDecorate %b Aliased --- %long = OpTypeInt 64 0
             %A = OpTypeStruct %long; %B = OpTypeStruct %uint %uint; %both = OpConstant %long 0x500000007
             %pA = OpTypePointer Workgroup %A; %a = OpVariable %pA Workgroup; %pB = OpTypePointer Workgroup %B
             %b = OpVariable %pB Workgroup; %pLong = OpTypePointer Workgroup %long ---
             %p = OpAccessChain %pLong %a %u0; {code}; %q = OpAccessChain %pShared %b %u1
             %v = OpLoad %uint %q; out[%u0] = %v"
        );
        let text = declaring(
            &compute(1, &parts),
            "WorkgroupMemoryExplicitLayoutKHR",
            "SPV_KHR_workgroup_memory_explicit_layout",
        );
        let text = text.replace("Version: 1.3", "Version: 1.4");
        run_on(&text.replacen("%index", "%a %b %out %index", 1), &inputs())
    };
    assert_words(with("OpStore %p %both"), &[5]);
    assert_undefined(with(""), Undefined::Uninitialised);
}
