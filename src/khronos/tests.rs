use super::*;

/// A compute shader with room for decorations, globals and code.
fn shader(version: &str, decorations: &str, globals: &str, code: &str) -> String {
    format!(
        "; Version: {version}
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         {decorations}
         %void = OpTypeVoid
         %signature = OpTypeFunction %void
         %float = OpTypeFloat 32
         {globals}
         %main = OpFunction %void None %signature
         %77 = OpLabel
         {code}
         OpReturn
         OpFunctionEnd"
    )
}

/// A shader that reads a block with a `vec2` at the given offset.
fn block_with_vector_at(offset: u32) -> String {
    let decorations = format!(
        "OpDecorate %block Block
         OpMemberDecorate %block 0 Offset 0
         OpMemberDecorate %block 1 Offset {offset}"
    );
    let globals = "%vec2 = OpTypeVector %float 2
         %block = OpTypeStruct %float %vec2
         %pointer = OpTypePointer PushConstant %block
         %data = OpVariable %pointer PushConstant";
    shader("1.0", &decorations, globals, "%value = OpLoad %block %data")
}

fn strictest(text: &str) -> Result<String, ToolError> {
    let tools = Tools::in_process();
    Ok(Rules::strictest(&tools, &tools.assemble(text).unwrap())?.to_string())
}

#[test]
fn the_ladder_stops_at_the_strictest_rules() {
    let plain = shader("1.0", "", "", "");
    let kernel = "; Version: 1.0
        OpCapability Addresses
        OpCapability Kernel
        OpCapability Linkage
        OpMemoryModel Physical64 OpenCL";
    let pointer_to_pointer = shader(
        "1.0",
        "",
        "%pointer = OpTypePointer Function %float \n %outer = OpTypePointer Function %pointer",
        "%variable = OpVariable %outer Function",
    );
    for (text, expected) in [
        (plain.clone(), "Vulkan 1.0"),
        (shader("1.4", "", "", ""), "Vulkan 1.1 with SPIR-V 1.4"),
        (shader("1.6", "", "", ""), "Vulkan 1.3"),
        (block_with_vector_at(8), "Vulkan 1.0"),
        (block_with_vector_at(4), "Vulkan 1.1"),
        (block_with_vector_at(12), "Vulkan 1.0 with scalar layout"),
        (kernel.to_owned(), "OpenCL 1.2"),
        (kernel.replace("1.0", "1.2"), "OpenCL 2.2"),
        (kernel.replace("1.0", "1.4"), "universal SPIR-V 1.6"),
        (
            plain.replace("OpExecutionMode", ";"),
            "universal SPIR-V 1.6",
        ),
        (
            pointer_to_pointer,
            "universal SPIR-V 1.6, relaxed for HLSL before legalisation",
        ),
    ] {
        assert_eq!(strictest(&text).unwrap(), expected, "{text}");
    }
}

#[test]
fn only_vulkan_says_where_members_lie_behind_a_physical_pointer() {
    let text = shader(
        "1.5",
        "OpMemberDecorate %data 0 Offset 12",
        "%vec2 = OpTypeVector %float 2
         %data = OpTypeStruct %vec2
         %pointer = OpTypePointer PhysicalStorageBuffer %data
         %address = OpUndef %pointer",
        "",
    )
    .replace(
        "OpMemoryModel Logical",
        "OpCapability PhysicalStorageBufferAddresses \n OpMemoryModel PhysicalStorageBuffer64",
    );
    let tools = Tools::in_process();
    let words = tools.assemble(&text).unwrap();
    let validate = |name| tools.validate(&words, &Rules::named(name).unwrap());
    validate("spv1.6").unwrap();
    assert!(
        matches!(validate("vulkan1.3"), Err(ToolError::Rejected(why)) if why.contains("straddl"))
    );
}

#[test]
fn an_invalid_module_gets_the_validators_message() {
    let error = strictest(&shader("1.0", "", "", "%sum = OpFAdd %float %lost %lost")).unwrap_err();
    assert!(matches!(error, ToolError::Rejected(text) if text.contains("has not been defined")));
    for words in [&[][..], &[spirv::MAGIC_NUMBER, 0x10000, 0, 1, 0, 0]] {
        let verdict = Rules::strictest(&Tools::in_process(), words);
        assert!(matches!(verdict, Err(ToolError::Rejected(_))));
    }
}

#[test]
fn assembly_keeps_its_version_and_numeric_ids() {
    let tools = Tools::in_process();
    let words = tools.assemble(&shader("1.3", "", "", "")).unwrap();
    assert_eq!(words[1], 0x0001_0300);
    let text = tools.disassemble(&words).unwrap();
    assert!(
        text.contains("; Version: 1.3") && text.contains("%77 = OpLabel"),
        "{text}"
    );
    assert_eq!(
        tools.assemble("OpCapability Shader").unwrap()[1],
        0x0001_0600
    );
    let error = tools
        .assemble("OpCapability Shader\nOpWrong")
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("line 2: "), "{error}");
}

#[test]
fn the_optimiser_takes_flags_and_keeps_the_version() {
    let tools = Tools::in_process();
    let words = tools
        .assemble(&shader("1.6", "OpName %main \"named\"", "", ""))
        .unwrap();
    let stripped = tools
        .optimise(&words, &["--scalar-replacement=0", "--strip-debug"])
        .unwrap();
    assert_eq!(stripped[1], words[1]);
    assert!(!tools.disassemble(&stripped).unwrap().contains("named"));
    let error = tools.optimise(&words, &["--wrong"]).unwrap_err();
    assert!(error.to_string().contains("--wrong"));
}

#[test]
fn a_dead_or_missing_worker_is_no_rejection() {
    let rules = Rules::named("spv1.6").unwrap();
    let validate = |program: &str| Tools::with_worker(program.into()).validate(&[], &rules);
    assert!(matches!(validate("false"), Err(ToolError::Crashed(_))));
    assert!(matches!(
        validate("./no-such-worker"),
        Err(ToolError::Unavailable(_))
    ));
}

#[test]
fn rules_have_spirv_vals_names() {
    assert!(Rules::named("vulkan1.2").unwrap().is_vulkan());
    assert!(!Rules::named("opengl4.5").unwrap().is_vulkan());
    assert!(Rules::named("vulkan9").is_err() && Rules::named("webgpu0_DEPRECATED").is_err());
}

#[test]
fn each_relaxation_admits_what_it_names_and_applies_to_the_ladder() {
    let tools = Tools::in_process();
    let pointers = shader(
        "1.0",
        "",
        "%pointer = OpTypePointer Function %float \n %outer = OpTypePointer Function %pointer",
        "%variable = OpVariable %outer Function",
    );
    let store = shader(
        "1.0",
        "",
        "%one = OpTypeStruct %float
         %other = OpTypeStruct %float
         %pointer = OpTypePointer Function %one
         %value = OpUndef %other",
        "%variable = OpVariable %pointer Function \n OpStore %variable %value",
    );
    let strict = Rules::named("vulkan1.0").unwrap();
    for (flag, text) in [
        ("--relax-block-layout", block_with_vector_at(4)),
        ("--scalar-block-layout", block_with_vector_at(12)),
        ("--skip-block-layout", block_with_vector_at(1)),
        ("--relax-logical-pointer", pointers.clone()),
        ("--before-hlsl-legalization", pointers),
        ("--relax-struct-store", store),
    ] {
        let words = tools.assemble(&text).unwrap();
        assert!(tools.validate(&words, &strict).is_err(), "{flag}");
        let found = Rules::strictest_with(&tools, &words, &[flag]).unwrap();
        assert_eq!(found, strict.clone().with_flags(&[flag, flag]));
    }
}
