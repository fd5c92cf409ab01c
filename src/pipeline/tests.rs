use spirv::ExecutionModel::*;

use super::DescriptorKind::*;
use super::Numeric::*;
use super::*;
use crate::khronos::Rules;

fn corpus(name: &str) -> Vec<u32> {
    let path = format!("{}/corpus/{name}.spv", env!("CARGO_MANIFEST_DIR"));
    bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap())
}

/// Plans, and checks that the generated stages are valid.
fn try_plan(words: &[u32], with: &[Vec<u32>], spec: &[(u32, &str)]) -> Result<Plan, PlanError> {
    let tools = Tools::in_process();
    let spec: Vec<_> = spec
        .iter()
        .map(|&(id, value)| (id, value.to_owned()))
        .collect();
    let plan = plan(words, None, with, &spec, &tools)?;
    for stage in &plan.stages[1 + with.len()..] {
        if let Err(error) = tools.diagnose(&stage.words, &Rules::named("vulkan1.2").unwrap()) {
            panic!("{error}\n{}", tools.disassemble(&stage.words).unwrap());
        }
    }
    Ok(plan)
}

pub fn planned(name: &str) -> Plan {
    try_plan(&corpus(name), &[], &[]).unwrap()
}

fn models(plan: &Plan) -> Vec<ExecutionModel> {
    plan.stages.iter().map(|stage| stage.model).collect()
}

fn bindings(plan: &Plan) -> Vec<(u32, u32, DescriptorKind, Option<u32>)> {
    plan.descriptors
        .iter()
        .map(|it| (it.set, it.binding, it.kind, it.count))
        .collect()
}

fn rows(attributes: &[Attribute]) -> Vec<(u32, Numeric, u32, u32)> {
    attributes
        .iter()
        .map(|it| (it.location, it.numeric, it.bits, it.components))
        .collect()
}

/// A stage that lists `%a` and `%b`, with some common types.
fn shader(model: &str, decorations: &str, globals: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader;OpMemoryModel Logical GLSL450;OpEntryPoint {model} %main \"main\" %a %b
         {decorations}
         %void = OpTypeVoid;%fn = OpTypeFunction %void;%float = OpTypeFloat 32;%int = OpTypeInt 32 1
         {globals}
         %main = OpFunction %void None %fn;%entry = OpLabel;OpReturn;OpFunctionEnd"
    );
    Tools::in_process()
        .assemble(&text.replace(';', "\n"))
        .unwrap()
}

fn pair(class: &str, a: &str, b: &str) -> String {
    format!(
        "%ta = {a};%pa = OpTypePointer {class} %ta;%a = OpVariable %pa {class}
         %tb = {b};%pb = OpTypePointer {class} %tb;%b = OpVariable %pb {class}"
    )
}

const ONE_BINDING: &str = "OpDecorate %a DescriptorSet 0;OpDecorate %a Binding 1;OpDecorate %b DescriptorSet 0;OpDecorate %b Binding 1";

/// The user's varyings, and the blocks of built-ins if asked for.
fn interface(stage: &Stage, class: StorageClass, blocks: bool) -> Vec<String> {
    let mut shader = Shader::new(&stage.words, None, |_| true).unwrap();
    shader.integers = specialise::integers(&shader.module, &[]);
    let all = varyings::varyings(Some(&shader), class)
        .unwrap()
        .into_iter();
    let kept = all.filter(|it| it.marks.built_in.is_none() && (blocks || !it.is_built_in()));
    let described = kept.map(|it| format!("{:?} {:?}", it.marks, it.shape));
    // Stages need not agree on interpolation.
    (described.map(|text| text.replace("flat: true", "flat: false"))).collect()
}

#[test]
fn each_stage_gets_the_companions_that_it_lacks() {
    let cases: [(&str, &[ExecutionModel]); 11] = [
        ("histogram.comp", &[GLCompute]),
        ("skinning.vert", &[Vertex, Fragment]),
        ("demo.frag", &[Fragment, Vertex]),
        ("debug-info.frag", &[Fragment, Vertex]),
        ("cascades.geom", &[Geometry, Vertex, Fragment]),
        (
            "terrain.tesc",
            &[
                TessellationControl,
                TessellationEvaluation,
                Vertex,
                Fragment,
            ],
        ),
        (
            "terrain.tese",
            &[
                TessellationEvaluation,
                TessellationControl,
                Vertex,
                Fragment,
            ],
        ),
        ("meshlets.task", &[TaskEXT, MeshEXT, Fragment]),
        ("meshlets.mesh", &[MeshEXT, TaskEXT, Fragment]),
        ("paths.rchit", &[ClosestHitKHR, RayGenerationKHR]),
        ("paths.rgen", &[RayGenerationKHR]),
    ];
    for (name, expected) in cases {
        let plan = planned(name);
        assert_eq!(models(&plan), expected, "{name}");
        assert_eq!(plan.stages[0].words, corpus(name));
        let order = [
            Vertex,
            TessellationControl,
            TessellationEvaluation,
            Geometry,
            MeshEXT,
            Fragment,
        ];
        let chain = order.map(|model| plan.stages.iter().find(|it| it.model == model));
        for pair in Vec::from_iter(chain.into_iter().flatten()).windows(2) {
            let blocks = pair[1].model != Fragment;
            assert_eq!(
                interface(pair[0], StorageClass::Output, blocks),
                interface(pair[1], StorageClass::Input, blocks),
                "{name}"
            );
        }
    }
}

#[test]
fn resources_and_attributes_are_those_of_the_source() {
    let vertex = planned("skinning.vert");
    assert_eq!(
        bindings(&vertex),
        [
            (0, 0, UniformBuffer, Some(1)),
            (1, 0, StorageBuffer, Some(1)),
            (1, 1, StorageBuffer, Some(1))
        ]
    );
    assert_eq!(vertex.push_constant_bytes, 80);
    assert_eq!(
        rows(&vertex.vertex_inputs),
        [
            (0, Float, 32, 3),
            (1, Float, 32, 3),
            (2, Unsigned, 32, 4),
            (3, Float, 32, 4)
        ]
    );

    let fragment = planned("tonemap.frag");
    assert_eq!(
        bindings(&fragment),
        [
            (0, 0, SampledImage, Some(1)),
            (0, 1, Sampler, Some(1)),
            (0, 2, CombinedImageSampler, Some(1))
        ]
    );
    assert_eq!(fragment.push_constant_bytes, 28);
    assert_eq!(rows(&fragment.colour_outputs), [(0, Float, 32, 4)]);

    let hit = planned("paths.rchit");
    assert!(bindings(&hit).contains(&(0, 4, CombinedImageSampler, None)));
}

#[test]
fn the_users_companions_share_descriptors_and_must_fit() {
    let plan = try_plan(&corpus("terrain.tese"), &[corpus("terrain.tesc")], &[]).unwrap();
    assert_eq!(
        plan.descriptors[0].stages,
        [TessellationEvaluation, TessellationControl]
    );
    assert_eq!(plan.topology, Topology::Patches(4));
    let clash = try_plan(&corpus("ssa.comp"), &[corpus("demo.frag")], &[]);
    assert!(matches!(
        clash,
        Err(PlanError::StageClash(GLCompute, Fragment))
    ));
    let unknown = super::plan(
        &corpus("ssa.comp"),
        Some("other"),
        &[],
        &[],
        &Tools::in_process(),
    );
    assert!(
        matches!(unknown, Err(PlanError::UnknownEntryPoint { known, .. }) if known == ["main"])
    );
}

#[test]
fn only_a_sampler_and_an_image_can_share_a_binding() {
    let with_image = |sampled| {
        let image = format!("OpTypeImage %float 2D 0 0 0 {sampled} Rgba8");
        let globals = pair("UniformConstant", "OpTypeSampler", &image);
        try_plan(&shader("GLCompute", ONE_BINDING, &globals), &[], &[])
    };
    assert_eq!(
        bindings(&with_image(1).unwrap()),
        [(0, 1, CombinedImageSampler, Some(1))]
    );
    assert!(matches!(
        with_image(2),
        Err(PlanError::DescriptorClash { binding: 1, .. })
    ));
}

#[test]
fn values_are_parsed_by_type_and_set_array_lengths() {
    let tonemap = |spec| try_plan(&corpus("tonemap.frag"), &[], spec);
    let plan = tonemap(&[(0, "-2"), (1, "false"), (9, "gone")]).unwrap();
    assert_eq!(
        plan.specialisation,
        [(0, vec![254, 255, 255, 255]), (1, vec![0; 4])]
    );
    for bad in [
        &[(0, "1.5")],
        &[(0, "")],
        &[(0, "1 OpNop")],
        &[(0, "4294967296")],
        &[(1, "2")],
    ] {
        assert!(
            matches!(tonemap(bad), Err(PlanError::SpecValue { .. })),
            "{bad:?}"
        );
    }

    let globals = format!(
        "%half = OpTypeFloat 16;%h = OpSpecConstant %half 0;%n = OpSpecConstant %int 2
         %square = OpSpecConstantOp %int IMul %n %n;%sampler = OpTypeSampler;{}",
        pair(
            "UniformConstant",
            "OpTypeArray %sampler %square",
            "OpTypeArray %sampler %n"
        )
    );
    let decorations = format!("{ONE_BINDING};OpDecorate %n SpecId 0;OpDecorate %h SpecId 1");
    let plan = try_plan(
        &shader("GLCompute", &decorations, &globals),
        &[],
        &[(0, "3"), (1, "1.0")],
    )
    .unwrap();
    assert_eq!(plan.descriptors[0].count, Some(9));
    assert_eq!(plan.specialisation[1], (1, vec![0, 0x3c]));
}

#[test]
fn wide_and_packed_inputs_take_their_locations() {
    let globals = format!(
        "%double = OpTypeFloat 64;%dvec3 = OpTypeVector %double 3;{}",
        pair("Input", "OpTypeMatrix %dvec3 2", "OpTypeVector %int 2")
    );
    let decorations = "OpDecorate %a Location 1;OpDecorate %b Location 5;OpDecorate %b Component 1";
    let plan = try_plan(&shader("Vertex", decorations, &globals), &[], &[]).unwrap();
    assert_eq!(
        rows(&plan.vertex_inputs),
        [(1, Float, 64, 3), (3, Float, 64, 3), (5, Signed, 32, 3)]
    );
}

#[test]
fn per_primitive_inputs_come_from_a_mesh_stage() {
    let decorations =
        "OpDecorate %a Location 0;OpDecorate %a PerPrimitiveEXT;OpDecorate %b BuiltIn PrimitiveId";
    let globals = pair("Input", "OpTypeFloat 16", "OpTypeInt 32 0");
    let plan = try_plan(&shader("Fragment", decorations, &globals), &[], &[]).unwrap();
    assert_eq!(models(&plan), [Fragment, MeshEXT]);
}

#[test]
fn a_type_that_holds_itself_is_an_error() {
    for class in ["Input", "Uniform", "PushConstant"] {
        let types = pair(class, "OpTypeArray %ta %one", "OpTypeStruct %tb");
        let words = shader(
            "Vertex",
            ONE_BINDING,
            &format!("%one = OpConstant %int 1;{types}"),
        );
        assert!(
            matches!(
                try_plan(&words, &[], &[]),
                Err(PlanError::UnsupportedType(_))
            ),
            "{class}"
        );
    }
}

#[test]
fn push_constants_may_end_in_a_forward_pointer() {
    let globals = format!(
        "OpTypeForwardPointer %address PhysicalStorageBuffer;{}
         %address = OpTypePointer PhysicalStorageBuffer %ta",
        pair("PushConstant", "OpTypeStruct %int %address", "OpTypeStruct")
    );
    let offsets = "OpMemberDecorate %ta 0 Offset 0;OpMemberDecorate %ta 1 Offset 16";
    let plan = try_plan(&shader("GLCompute", offsets, &globals), &[], &[]).unwrap();
    assert_eq!(plan.push_constant_bytes, 24);
}

#[test]
fn a_mesh_companion_expects_a_payload_only_if_the_task_passes_one() {
    let tools = Tools::in_process();
    let expects_payload = |operand: &str| {
        let text = format!(
            r#"OpCapability MeshShadingEXT
            OpExtension "SPV_EXT_mesh_shader"
            OpMemoryModel Logical GLSL450
            OpEntryPoint TaskEXT %main "main" %payload
            OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %one = OpConstant %uint 1
            %pointer = OpTypePointer TaskPayloadWorkgroupEXT %uint
            %payload = OpVariable %pointer TaskPayloadWorkgroupEXT
            %main = OpFunction %void None %signature
            %entry = OpLabel
            OpEmitMeshTasksEXT %one %one %one {operand}
            OpFunctionEnd"#
        );
        let plan = plan(&tools.assemble(&text).unwrap(), None, &[], &[], &tools).unwrap();
        let mesh = tools.disassemble(&plan.stages[1].words).unwrap();
        mesh.contains("TaskPayloadWorkgroupEXT")
    };
    assert!(expects_payload("%payload"));
    assert!(!expects_payload(""));
}

#[test]
fn a_spelt_constant_gives_the_same_bytes() {
    let tools = Tools::in_process();
    for (definition, bytes) in [
        ("OpTypeBool", &1_u32.to_le_bytes()[..]),
        ("OpTypeInt 8 1", &[0x80]),
        ("OpTypeInt 32 0", &u32::MAX.to_le_bytes()),
        ("OpTypeInt 64 1", &(-5_i64).to_le_bytes()),
        ("OpTypeFloat 16", &0xb555_u16.to_le_bytes()),
        ("OpTypeFloat 32", &0.1_f32.to_le_bytes()),
        ("OpTypeFloat 32", &(-0.0_f32).to_le_bytes()),
        ("OpTypeFloat 32", &0x7fc0_0123_u32.to_le_bytes()),
        ("OpTypeFloat 64", &1e300_f64.to_le_bytes()),
    ] {
        let constant = match definition {
            "OpTypeBool" => "OpSpecConstantFalse %type",
            _ => "OpSpecConstant %type 0",
        };
        let words = tools.assemble(&format!(
            "OpEntryPoint GLCompute %main \"main\"\nOpDecorate %it SpecId 3
             %type = {definition}\n%it = {constant}"
        ));
        let (words, values) = (words.unwrap(), BTreeMap::from([(3, bytes.to_vec())]));
        let spelt = spell_specialisation(&words, &values, &tools).unwrap();
        assert_eq!(
            specialisation(&words, &spelt, &tools).unwrap(),
            values,
            "{spelt:?}"
        );
    }
}
