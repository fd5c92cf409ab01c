use super::*;
use crate::ir::Operand;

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
        .assemble("%1 = OpString \"two\nlines\"\nOpWrong")
        .unwrap_err()
        .to_string();
    assert!(error.starts_with("line 3: "), "{error}");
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
        let found = Rules::universal().with_flags(&[flag]);
        let found = found.tightened(&tools, &words).unwrap();
        assert_eq!(found, strict.clone().with_flags(&[flag, flag]));
    }
}

#[test]
fn the_ladder_allows_only_the_features_that_a_module_needs() {
    let wide_bits = shader(
        "1.0",
        "",
        "%long = OpTypeInt 64 0 \n %x = OpUndef %long",
        "%y = OpBitReverse %long %x",
    );
    let wide_bits = wide_bits.replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel");
    assert_eq!(
        strictest(&wide_bits).unwrap(),
        "Vulkan 1.0, with maintenance9"
    );
}

#[test]
fn flags_with_values_reach_the_validator() {
    let tools = Tools::in_process();
    let words = tools.assemble(&block_with_vector_at(8)).unwrap();
    let limit = FLAGS
        .iter()
        .find(|it| it.name == "max-struct-members")
        .unwrap();
    let with = |most| Rules::universal().with_flags(&[limit.spelt(Some(most)).unwrap()]);
    tools.validate(&words, &with("2")).unwrap();
    assert!(tools.validate(&words, &with("1")).is_err());
    assert_eq!(limit.spelt(Some("1:2")), None);

    let heap = Rules::universal().with_flags(&["--image-descriptor-layout 32:16"]);
    assert_eq!(Rules::decode(&heap.encode()), Some(heap.clone()));
    assert!(
        heap.arguments()
            .ends_with(" --image-descriptor-layout 32:16")
    );
    tools.validate(&words, &heap).unwrap();
}

#[test]
fn releases_are_read_from_banners() {
    for (banner, release) in [
        (
            "SPIRV-Tools v2025.3 v2025.3-0-g33e02568",
            Some(Release::BUILT_IN),
        ),
        ("SPIRV-Tools 2026.4 2026.4, 0", Some(Release(2026, 4))),
        ("SPIRV-Tools v2027.10-dev unknown", Some(Release(2027, 10))),
        ("error while loading 2030.1", None),
    ] {
        assert_eq!(Release::of_banner(banner), release);
    }
    let linked = built_in::LIBRARY.banner();
    assert_eq!(Release::of_banner(&linked), Some(Release::BUILT_IN));
}

#[test]
fn a_complaint_has_a_place_and_a_gist_without_ids() {
    let tools = Tools::in_process();
    let complaint = |code| {
        let words = tools.assemble(&shader("1.0", "", "", code)).unwrap();
        let found = tools.complaint(&words, &Rules::universal());
        found.unwrap().unwrap()
    };
    let first = complaint("%1 = OpFAdd %float %20 %20");
    assert_eq!(first.at, Some(9));
    assert_eq!(first.gist(), complaint("OpNop\nOpStore %5 %6").gist());
    assert_ne!(
        first.gist(),
        complaint("%1 = OpFAdd %float %main %main").gist()
    );
    assert_eq!(
        complaint("%1 = OpFunctionCall %void %50").gist(),
        complaint("%1 = OpFunctionCall %void %50\n%2 = OpFunctionCall %void %51").gist()
    );
}

#[test]
fn only_an_unreadable_instruction_is_written_as_words() {
    let tools = Tools::in_process();
    for (globals, raw) in [
        // After a line that is complete, and after one that could take more operands.
        (
            "%v = OpTypeVector %float 2\n!0x0003fff0 !1 !2",
            "!0x0003fff0",
        ),
        (
            "%s = OpTypeStruct %float\nOpUnknown(65520, 2) 7",
            "OpUnknown(65520, 2)",
        ),
        (
            "%v = OpTypeBool\n!0x00030007 !90 !0x000000e9",
            "!0x00030007",
        ),
    ] {
        let words = tools.assemble(&shader("1.3", "", globals, "")).unwrap();
        let text = tools.disassemble_exactly(&words).unwrap();
        assert_eq!(tools.assemble(&text).unwrap(), words);
        let raw_lines: Vec<_> = text.lines().filter(|line| line.contains("!0x")).collect();
        assert!(
            matches!(raw_lines[..], [line] if line.contains(raw)),
            "{text}"
        );
    }
}

#[test]
fn the_disassembler_tells_ids_from_literals_of_the_same_value() {
    let tools = Tools::in_process();
    let text = "%1 = OpTypeFloat 32\n%2 = OpTypeVector %1 2\n%3 = OpString \"%2\"
        %4 = OpUndef %2\n%5 = OpCompositeExtract %1 %4 1";
    let mut module = Module::from_words(&tools.assemble(text).unwrap()).unwrap();
    let known = module.clone();
    for operand in module
        .instructions
        .iter_mut()
        .flat_map(|it| &mut it.operands)
    {
        if !matches!(operand, Operand::Text(_)) {
            *operand = Operand::Opaque(operand.word());
        }
    }
    tools.explain(&mut module);
    assert_eq!(module, known);
}

#[test]
fn later_debug_info_assembles_by_name() {
    let tools = Tools::in_process();
    let text = |name| {
        format!(
            "%1 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.102\"
             %2 = OpString \"%4 = OpExtInst %3 %1 DebugSource\"
             %3 = OpTypeVoid
             %4 = OpExtInst %3 %1 {name} %2"
        )
    };
    let by_number = tools.assemble(&text("35")).unwrap();
    assert_eq!(tools.assemble(&text("DebugSource")).unwrap(), by_number);
    assert!(tools.assemble(&text("DebugSauce")).is_err());
}

#[test]
fn names_that_only_our_grammar_has_assemble() {
    let tools = Tools::in_process();
    let text = "OpCapability LongVectorEXT\n%1 = OpTypeVectorIdEXT %2 %3\nOpNop";
    let capability = [2 << 16 | 17, Capability::LongVectorEXT as u32];
    let vector = [4 << 16 | Op::TypeVectorIdEXT as u32, 1, 2, 3];
    let expected = [&capability[..], &vector, &[1 << 16]].concat();
    assert_eq!(tools.assemble(text).unwrap()[5..], expected);
    let error = tools.assemble(&text.replace("Nop", "Nope")).unwrap_err();
    assert!(error.to_string().starts_with("line 3: "), "{error}");
}
