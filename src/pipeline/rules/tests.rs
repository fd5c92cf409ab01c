use super::*;
use crate::pipeline::description::{Count, Struct, Structure, Type, Value};
use crate::pipeline::tables::vk;
use crate::pipeline::{Extras, plan, tables};

/// It has every extension and feature, and 1024 for each limit, but for what is listed.
struct Made(&'static [(&'static str, u32)]);

impl Offer for Made {
    fn minor_version(&self) -> u32 {
        3
    }

    fn has_extension(&self, name: &str) -> bool {
        !self.0.contains(&(name, 0))
    }

    fn query(&self, kind: &'static Structure) -> Struct {
        let mut filled = Struct::new(kind.name);
        for member in kind.members().iter().filter(|it| it.key != "sType") {
            let listed = self.0.iter().find(|it| it.0 == member.key).map(|it| it.1);
            let value = listed.unwrap_or(match member.ty {
                Type::Named(..) => u32::MAX,
                _ if member.key.starts_with("max") => 1024,
                _ => 1,
            });
            match (member.ty, member.count) {
                (Type::Chain | Type::Struct(_), _) => {}
                (_, Count::Array(length)) => filled.set(&member.key, vec![value; length]),
                _ => filled.set(&member.key, value),
            }
        }
        filled
    }

    fn matrices(&self, kind: &'static Structure) -> Vec<Struct> {
        let sizes = ["MSize", "NSize", "KSize"]
            .into_iter()
            .filter(|key| kind.has(key));
        let shape = Struct::new(kind.name).with("scope", 3);
        vec![sizes.fold(shape, |shape, key| shape.with(key, 16))]
    }

    fn format_features(&self, format: u32) -> FormatFeatures {
        FormatFeatures {
            vertices: true,
            attachment: !self.0.contains(&("format", format)),
        }
    }
}

/// `parts` are its capabilities, its interface, its modes and decorations, its globals and its code.
fn stage(model: &str, parts: [&str; 5]) -> Vec<u32> {
    let [header, interface, marks, globals, code] = parts;
    let mode = match model {
        "GLCompute" => "OpExecutionMode %main LocalSize 1 1 1",
        "Fragment" => "OpExecutionMode %main OriginUpperLeft",
        _ => "",
    };
    let text = format!(
        "OpCapability Shader;{header};OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main \"main\" {interface};{mode};{marks}
        %void = OpTypeVoid;%fn = OpTypeFunction %void;%float = OpTypeFloat 32;%bool = OpTypeBool
        %uint = OpTypeInt 32 0;%0_ = OpConstant %uint 0;%3_ = OpConstant %uint 3;{globals}
        %main = OpFunction %void None %fn;%entry = OpLabel;{code};OpReturn;OpFunctionEnd"
    );
    Tools::in_process()
        .assemble(&text.replace(';', "\n"))
        .unwrap()
}

fn derived(words: &[u32], with: &[Vec<u32>], spec: &str) -> Pipeline {
    let spec = Vec::from_iter((!spec.is_empty()).then(|| (0, spec.to_owned())));
    let plan = plan(words, None, with, &spec, &Tools::in_process()).unwrap();
    plan.describe(Extras::default()).unwrap()
}

fn verdict(pipeline: &Pipeline, device: &'static [(&str, u32)]) -> String {
    let check = || {
        let (rules, device) = (PipelineRules::of(pipeline)?, Made(device));
        rules.check(&Tools::in_process())?;
        rules.check_limits(&rules.setup(&device)?)
    };
    check().map_or_else(|unfit| format!("{unfit:?}"), |()| "fits".to_owned())
}

#[track_caller]
fn assert_says(verdict: String, kind: &str, phrase: &str) {
    assert!(
        verdict.starts_with(kind) && verdict.contains(phrase),
        "{verdict}"
    );
}

fn shared_array(element: &str) -> Vec<u32> {
    let globals = format!(
        "%n = OpSpecConstant %uint 8;%e = {element};%array = OpTypeArray %e %n
        %ptr = OpTypePointer Workgroup %array;%shared = OpVariable %ptr Workgroup"
    );
    stage(
        "GLCompute",
        ["", "%shared", "OpDecorate %n SpecId 0", &globals, ""],
    )
}

#[test]
fn shared_memory_is_counted_with_its_padding() {
    let words = shared_array("OpTypeVector %float 3");
    assert_eq!(verdict(&derived(&words, &[], "64"), &[]), "fits");
    assert_says(
        verdict(&derived(&words, &[], "65"), &[]),
        "Lacks",
        "1040 bytes of shared memory",
    );
}

#[test]
fn a_module_is_validated_with_its_constants() {
    let pipeline = derived(&shared_array("OpTypeVector %float 2"), &[], "0");
    assert_says(verdict(&pipeline, &[]), "Invalid", "once specialised");
}

#[test]
fn only_vulkans_sets_of_instructions_may_be_imported() {
    let importing = |extension: &str, set: &str| {
        let header = format!("{extension};%set = OpExtInstImport \"{set}\"");
        let words = stage("GLCompute", [&header, "", "", "", ""]);
        verdict(&derived(&words, &[], ""), &[])
    };
    assert_eq!(importing("", "GLSL.std.450"), "fits");
    let vendors = "SPV_AMD_gcn_shader";
    let extension = format!("OpExtension \"{vendors}\"");
    assert_eq!(importing(&extension, vendors), "fits");
    for set in ["DebugInfo", "OpenCL.std", vendors] {
        assert_says(importing("", set), "Invalid", set);
    }
}

#[test]
fn a_cooperative_matrix_must_have_a_shape_of_the_device() {
    let header = "OpCapability Float16;OpCapability CooperativeMatrixKHR
        OpExtension \"SPV_KHR_cooperative_matrix\"";
    let globals = "%half = OpTypeFloat 16;%n = OpSpecConstant %uint 16
        %matrix = OpTypeCooperativeMatrixKHR %half %3_ %n %n %0_";
    let words = stage(
        "GLCompute",
        [header, "", "OpDecorate %n SpecId 0", globals, ""],
    );
    let rigid = &[("cooperativeMatrixFlexibleDimensions", 0)];
    assert_eq!(verdict(&derived(&words, &[], "16"), rigid), "fits");
    assert_says(verdict(&derived(&words, &[], "8"), rigid), "Lacks", "8 x 8");
    let wide = &[("subgroupSize", 32)];
    assert_says(
        verdict(&derived(&words, &[], "16"), wide),
        "Lacks",
        "fill a workgroup",
    );
}

fn storing_vertex_stage() -> Vec<u32> {
    let marks = "OpDecorate %block Block;OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0;OpDecorate %buffer Binding 2";
    let globals = "%block = OpTypeStruct %uint;%ptr = OpTypePointer StorageBuffer %block
        %buffer = OpVariable %ptr StorageBuffer;%zero = OpConstantNull %block";
    let code = "%elected = OpGroupNonUniformElect %bool %3_;OpStore %buffer %zero";
    stage(
        "Vertex",
        [
            "OpCapability GroupNonUniform",
            "%buffer",
            marks,
            globals,
            code,
        ],
    )
}

#[test]
fn a_stage_may_lack_what_others_have() {
    let pipeline = derived(&storing_vertex_stage(), &[], "");
    assert_eq!(verdict(&pipeline, &[]), "fits");
    let compute_only = &[("subgroupSupportedStages", 32)];
    assert_says(
        verdict(&pipeline, compute_only),
        "Lacks",
        "subgroup operations in a Vertex",
    );
    let no_stores = &[("vertexPipelineStoresAndAtomics", 0)];
    assert_says(verdict(&pipeline, no_stores), "Lacks", "stores in a Vertex");
}

#[test]
fn the_layout_must_serve_the_stages() {
    for (key, value) in [
        ("binding", 1),
        ("descriptorType", 6),
        ("stageFlags", 16),
        ("descriptorCount", 0),
    ] {
        let mut pipeline = derived(&storing_vertex_stage(), &[], "");
        pipeline.info.change_all(&mut |it| {
            if it.is("VkDescriptorSetLayoutBinding") {
                it.set(key, value);
            }
        });
        assert_says(
            verdict(&pipeline, &[]),
            "Invalid",
            "no StorageBuffer at set 0, binding 2",
        );
    }
}

#[test]
fn a_texel_needs_the_components_of_its_format() {
    let write = |format: &str, lanes: u32| {
        let marks = "OpDecorate %v DescriptorSet 0;OpDecorate %v Binding 0";
        let globals = format!(
            "%image = OpTypeImage %float 1D 0 0 0 2 {format};%ptr = OpTypePointer UniformConstant %image
            %v = OpVariable %ptr UniformConstant;%t = OpTypeVector %float {lanes};%texel = OpConstantNull %t"
        );
        let code = "%loaded = OpLoad %image %v;OpImageWrite %loaded %0_ %texel";
        verdict(
            &derived(
                &stage("GLCompute", ["", "%v", marks, &globals, code]),
                &[],
                "",
            ),
            &[],
        )
    };
    for (format, lanes) in [
        ("Rgba8Snorm", 4),
        ("Rgb10A2", 4),
        ("R11fG11fB10f", 3),
        ("Rg16Snorm", 2),
        ("Unknown", 2),
    ] {
        assert_eq!(write(format, lanes), "fits", "{format}");
        if lanes > 2 {
            assert_says(write(format, lanes - 1), "Invalid", "too few components");
        }
    }
}

#[test]
fn an_input_needs_an_output_like_it() {
    let side = |model, class, ty: &str| {
        let globals =
            format!("%t = {ty};%ptr = OpTypePointer {class} %t;%v = OpVariable %ptr {class}");
        stage(model, ["", "%v", "OpDecorate %v Location 1", &globals, ""])
    };
    let fragment = side("Fragment", "Input", "OpTypeVector %float 3");
    let after = |ty| {
        verdict(
            &derived(&fragment, &[side("Vertex", "Output", ty)], ""),
            &[],
        )
    };
    assert_eq!(after("OpTypeVector %float 4"), "fits");
    assert_says(
        after("OpTypeVector %float 2"),
        "Invalid",
        "location 1, component 2",
    );
    assert_says(
        after("OpTypeVector %uint 3"),
        "Invalid",
        "location 1, component 0",
    );
}

#[test]
fn state_brings_its_extensions_and_features() {
    let states = "VIEWPORT SCISSOR POLYGON_MODE_EXT";
    let pipeline = with_dynamic(&derived(&storing_vertex_stage(), &[], ""), states);
    let setup = PipelineRules::of(&pipeline)
        .unwrap()
        .setup(&Made(&[]))
        .unwrap();
    assert!(setup.has_extension("VK_EXT_extended_dynamic_state3"));
    assert!(setup.is_enabled("shaderInt64") && !setup.is_enabled("robustBufferAccess"));
    let lacking = &[("extendedDynamicState3PolygonMode", 0)];
    assert_says(verdict(&pipeline, lacking), "Lacks", "POLYGON_MODE");
}

#[test]
fn a_sample_count_that_the_device_lacks_is_unsupported() {
    let mut pipeline = derived(&storing_vertex_stage(), &[], "");
    pipeline.info.change_all(&mut |it| match it.kind.name {
        "VkAttachmentDescription" => it.set("samples", 16),
        "VkPipelineMultisampleStateCreateInfo" => it.set("rasterizationSamples", 16),
        _ => {}
    });
    assert_eq!(verdict(&pipeline, &[]), "fits");
    let poor = &[
        ("framebufferColorSampleCounts", 13),
        ("framebufferDepthSampleCounts", 5),
    ];
    assert_says(verdict(&pipeline, poor), "Lacks", "16");
}

#[test]
fn a_stage_that_calls_gets_a_callable_one() {
    let header = "OpCapability RayTracingKHR;OpExtension \"SPV_KHR_ray_tracing\"";
    let globals =
        "%ptr = OpTypePointer CallableDataKHR %float;%data = OpVariable %ptr CallableDataKHR";
    let words = stage(
        "ClosestHitKHR",
        [
            header,
            "%data",
            "",
            globals,
            "OpExecuteCallableKHR %0_ %data",
        ],
    );
    let pipeline = derived(&words, &[], "");
    assert_eq!(
        pipeline.stage_names(),
        "ClosestHitKHR, RayGenerationKHR, CallableKHR"
    );
    assert_eq!(verdict(&pipeline, &[]), "fits");
    let rules = crate::khronos::Rules::named("vulkan1.3").unwrap();
    Tools::in_process()
        .diagnose(&pipeline.stages()[2].words(), &rules)
        .unwrap();
}

/// A misspelt member would read as zero, and a misspelt feature as one that no device has.
#[test]
fn every_name_in_our_code_is_in_the_tables() {
    let quoted = regex::Regex::new(r#""(Vk\w+|VK_\w*[A-Z]|[a-z]+[A-Z0-9]\w*)""#).unwrap();
    let text = [
        include_str!("../tables.txt"),
        include_str!("../description/structures.txt"),
    ]
    .concat();
    let words: std::collections::HashSet<_> = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect();
    let mut checked = 0;
    for folder in ["src/pipeline/rules", "src/pipeline"] {
        let files = std::fs::read_dir(format!("{}/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for path in files
            .map(|it| it.unwrap().path())
            .filter(|it| !it.ends_with("tests.rs"))
        {
            let code = std::fs::read_to_string(&path).unwrap_or_default();
            let uses_tables = folder.ends_with("rules") || code.contains("description::");
            for found in quoted.captures_iter(&code).filter(|_| uses_tables) {
                let name = &found[1];
                let is_known = words.contains(name)
                    || Structure::all()
                        .iter()
                        .any(|it| it.position(name).is_some())
                    || name == "VkPhysicalDevice";
                assert!(is_known, "{name} in {path:?}");
                checked += 1;
            }
        }
    }
    assert!(checked > 300 && tables::options("CooperativeVectorNV").is_some());
}

#[test]
fn state_may_be_left_out_only_where_vulkan_does_not_read_it() {
    let whole = (crate::pipeline::tests::planned("demo.frag").describe(Extras::default())).unwrap();
    let is_whole = |pipeline: &Pipeline, key| PipelineRules::of(&without(pipeline, key)).is_ok();
    let mut discarding = whole.clone();
    let state = Struct::new("VkPipelineRasterizationStateCreateInfo");
    (discarding.info).set(
        "rasterizationState",
        state.with("rasterizerDiscardEnable", true),
    );
    let output = library(&whole, "FRAGMENT_OUTPUT_INTERFACE");
    for (key, is_for_discarding, is_for_output) in [
        ("vertexInputState", true, false),
        ("inputAssemblyState", true, false),
        ("rasterizationState", true, false),
        ("viewportState", false, false),
        ("multisampleState", false, true),
        ("colorBlendState", false, true),
    ] {
        assert_says(verdict(&without(&whole, key), &[]), "Invalid", key);
        assert_eq!(is_whole(&discarding, key), !is_for_discarding, "{key}");
        assert_eq!(is_whole(&output, key), !is_for_output, "{key}");
    }
    assert!(is_whole(&whole, "tessellationState"));

    let dynamic = with_dynamic(
        &without(&whole, "viewportState"),
        "VIEWPORT_WITH_COUNT SCISSOR_WITH_COUNT",
    );
    assert_eq!(verdict(&dynamic, &[]), "fits");
    let older = &[("VK_EXT_extended_dynamic_state3", 0)];
    assert_says(verdict(&dynamic, older), "Lacks", "dynamic_state3");
    assert_says(
        verdict(&with_dynamic(&whole, "VIEWPORT"), &[]),
        "Invalid",
        "lacks its scissors",
    );
}

fn without(pipeline: &Pipeline, key: &str) -> Pipeline {
    let mut pipeline = pipeline.clone();
    pipeline.info.set(key, None::<Struct>);
    pipeline
}

fn with_dynamic(pipeline: &Pipeline, names: &str) -> Pipeline {
    let states = (names.split(' ')).map(|name| vk(&format!("VK_DYNAMIC_STATE_{name}")));
    let state = Struct::new("VkPipelineDynamicStateCreateInfo");
    let mut pipeline = pipeline.clone();
    (pipeline.info).set(
        "dynamicState",
        state.with("dynamicState", Vec::from_iter(states)),
    );
    pipeline
}

fn library(pipeline: &Pipeline, subset: &str) -> Pipeline {
    let mut part = pipeline.with_flags(vk("VK_PIPELINE_CREATE_LIBRARY_BIT_KHR"));
    let subset = vk(&format!("VK_GRAPHICS_PIPELINE_LIBRARY_{subset}_BIT_EXT"));
    let link = Struct::new("VkGraphicsPipelineLibraryCreateInfoEXT").with("flags", subset);
    part.info.set("pNext", vec![link]);
    part
}

/// With one input, which has these decorations too.
fn fragment(marks: &str) -> Pipeline {
    let marks = format!("OpDecorate %v Location 0;{marks}");
    let globals = "%ptr = OpTypePointer Input %float;%v = OpVariable %ptr Input";
    let header = "OpCapability SampleRateShading";
    derived(
        &stage("Fragment", [header, "%v", &marks, globals, ""]),
        &[],
        "",
    )
}

#[test]
fn dynamic_rendering_needs_the_state_for_its_formats() {
    let rendering = |key, value: Value| {
        let mut pipeline = without(&fragment(""), "renderPass");
        let formats = Struct::new("VkPipelineRenderingCreateInfo").with(key, value);
        pipeline.info.set("pNext", vec![formats]);
        without(&without(&pipeline, "depthStencilState"), "colorBlendState")
    };
    let nothing = rendering("colorAttachmentFormats", vec![0].into());
    assert_eq!(verdict(&nothing, &[]), "fits");
    assert_says(
        verdict(&nothing, &[("dynamicRendering", 0)]),
        "Lacks",
        "render pass",
    );
    let (colour, depth) = (vk("VK_FORMAT_R8_UNORM"), vk("VK_FORMAT_D32_SFLOAT_S8_UINT"));
    for (key, formats, state) in [
        (
            "colorAttachmentFormats",
            vec![0, colour].into(),
            "colorBlendState",
        ),
        ("depthAttachmentFormat", depth.into(), "depthStencilState"),
        ("stencilAttachmentFormat", depth.into(), "depthStencilState"),
    ] {
        assert_says(verdict(&rendering(key, formats), &[]), "Invalid", state);
    }
    let shader = library(&nothing, "FRAGMENT_SHADER");
    assert_says(verdict(&shader, &[]), "Invalid", "depthStencilState");
}

#[test]
fn patches_need_their_size() {
    let modes = "OpExecutionMode %main OutputVertices 3";
    let words = stage(
        "TessellationControl",
        ["OpCapability Tessellation", "", modes, "", ""],
    );
    let lacking = without(&derived(&words, &[], ""), "tessellationState");
    assert_says(verdict(&lacking, &[]), "Invalid", "tessellationState");
    assert_eq!(
        verdict(
            &with_dynamic(&lacking, "VIEWPORT SCISSOR PATCH_CONTROL_POINTS_EXT"),
            &[]
        ),
        "fits"
    );
}

#[test]
fn a_fragment_library_needs_samples_for_a_render_pass_or_for_shading_them() {
    let lacking = |marks| {
        without(
            &library(&fragment(marks), "FRAGMENT_SHADER"),
            "multisampleState",
        )
    };
    assert_says(verdict(&lacking(""), &[]), "Invalid", "multisampleState");
    assert!(PipelineRules::of(&without(&lacking(""), "renderPass")).is_ok());
    let per_sample = without(&lacking("OpDecorate %v Sample"), "renderPass");
    assert_says(verdict(&per_sample, &[]), "Invalid", "multisampleState");
}

#[test]
fn dynamic_state_stands_in_only_on_a_device_that_allows_it() {
    let lacking = |key, states| {
        with_dynamic(
            &without(&fragment(""), key),
            &format!("VIEWPORT SCISSOR {states}"),
        )
    };
    let assembly = lacking(
        "inputAssemblyState",
        "PRIMITIVE_RESTART_ENABLE PRIMITIVE_TOPOLOGY",
    );
    assert_eq!(verdict(&assembly, &[]), "fits");
    let restricted = &[("dynamicPrimitiveTopologyUnrestricted", 0)];
    assert_says(verdict(&assembly, restricted), "Lacks", "Unrestricted");

    let has_alpha_to_one = |it: &Pipeline| {
        (PipelineRules::of(it).unwrap().setup(&Made(&[])).unwrap()).is_enabled("alphaToOne")
    };
    let samples = "RASTERIZATION_SAMPLES_EXT SAMPLE_MASK_EXT ALPHA_TO_COVERAGE_ENABLE_EXT";
    assert!(
        has_alpha_to_one(&assembly) && !has_alpha_to_one(&lacking("multisampleState", samples))
    );
}

#[test]
fn a_workgroup_needs_a_size_that_is_known() {
    let sized = |side: &str| {
        let globals = format!(
            "%side = {side};%sides = OpTypeVector %uint 3;%size = OpConstantComposite %sides %3_ %side %3_"
        );
        let marks = "OpDecorate %size BuiltIn WorkgroupSize";
        verdict(
            &derived(&stage("GLCompute", ["", "", marks, &globals, ""]), &[], ""),
            &[],
        )
    };
    assert_eq!(sized("OpConstant %uint 2"), "fits");
    assert_says(sized("OpConstantNull %uint"), "Invalid", "no invocation");
    assert_says(sized("OpUndef %uint"), "Unhandled", "undefined");
}

#[test]
fn state_that_has_become_core_still_needs_its_feature() {
    let with = |kind, key, value: u32| {
        let mut pipeline = derived(&storing_vertex_stage(), &[], "");
        (pipeline.info).change_all(&mut |it| _ = it.is(kind).then(|| it.set(key, value)));
        pipeline
    };
    let layout = with(
        "VkAttachmentReference",
        "layout",
        vk("VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL"),
    );
    assert_eq!(verdict(&layout, &[]), "fits");
    assert_says(
        verdict(&layout, &[("synchronization2", 0)]),
        "Lacks",
        "ATTACHMENT_OPTIMAL",
    );
    let flag = vk("VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT");
    let open = with("VkGraphicsPipelineCreateInfo", "flags", flag);
    assert_says(
        verdict(&open, &[("pipelineProtectedAccess", 0)]),
        "Lacks",
        "NO_PROTECTED",
    );
}

#[test]
fn a_buffer_address_has_64_bits_and_its_addressing_model() {
    let cast = |extension: &str, lanes: u32, model: spirv::AddressingModel| {
        let header = format!(
            "OpCapability PhysicalStorageBufferAddresses;OpExtension \"SPV_{extension}_physical_storage_buffer\""
        );
        let globals = format!(
            "%t = OpTypeVector %uint {lanes};%bits = OpConstantNull %t;%ptr = OpTypePointer PhysicalStorageBuffer %uint"
        );
        let mut words = stage(
            "GLCompute",
            [&header, "", "", &globals, "%p = OpBitcast %ptr %bits"],
        );
        let at = words
            .iter()
            .position(|it| *it == 3 << 16 | spirv::Op::MemoryModel as u32);
        words[at.unwrap() + 1] = model as u32;
        derived(&words, &[], "")
    };
    use spirv::AddressingModel::{Logical, PhysicalStorageBuffer64 as Physical};
    assert_eq!(verdict(&cast("KHR", 2, Physical), &[]), "fits");
    assert_says(
        verdict(&cast("KHR", 3, Physical), &[]),
        "Invalid",
        "64 bits",
    );
    assert_says(
        verdict(&cast("KHR", 2, Logical), &[]),
        "Invalid",
        "addressing model",
    );

    let older = cast("EXT", 2, Physical);
    let setup = PipelineRules::of(&older)
        .unwrap()
        .setup(&Made(&[]))
        .unwrap();
    let owners = (setup.features.iter()).filter(|it| it.number("bufferDeviceAddress") != 0);
    assert_eq!(
        Vec::from_iter(owners.map(|it| it.kind.providers)),
        ["VK_EXT_buffer_device_address"]
    );
}

#[test]
fn a_geometry_stage_must_count_its_invocations() {
    let with = |mode: &str| {
        let modes = ["InputPoints", "OutputPoints", "OutputVertices 1", mode]
            .map(|it| format!("OpExecutionMode %main {it}"));
        let words = stage(
            "Geometry",
            ["OpCapability Geometry", "", &modes.join(";"), "", ""],
        );
        verdict(&derived(&words, &[], ""), &[])
    };
    assert_eq!(with("Invocations 1"), "fits");
    assert_says(with("OutputPoints"), "Invalid", "Invocations");
}
