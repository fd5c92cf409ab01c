use super::*;
use crate::khronos::Tools;
use crate::pipeline::Extras;
use crate::pipeline::rules::PipelineRules;
use crate::pipeline::tables::vk;
use crate::pipeline::tests::planned;

/// Takes every step that the rules allow, and says which.
fn simplest(mut pipeline: Pipeline) -> (Pipeline, Vec<String>) {
    let mut taken = Vec::new();
    loop {
        let candidates = pipeline.simplifications().into_iter();
        let mut candidates = candidates.map(|step| (pipeline.simplified(&step), step.what));
        let holds = |(it, _): &(Pipeline, _)| PipelineRules::hold_for(it, &Tools::in_process());
        let Some((simpler, what)) = candidates.find(holds) else {
            return (pipeline, taken);
        };
        taken.push(what);
        pipeline = simpler;
        assert!(taken.len() < 100, "{taken:?}");
    }
}

#[test]
fn what_the_stages_use_stays() {
    let plain = planned("histogram.comp")
        .describe(Extras::default())
        .unwrap();
    let extras = Extras {
        robust: true,
        subgroup_size: Some(32),
    };
    let (result, taken) = simplest(planned("histogram.comp").describe(extras).unwrap());
    assert!(
        taken.contains(&"the feature robustBufferAccess".to_owned()),
        "{taken:?}"
    );
    assert_eq!(result, simplest(plain.clone()).0);
    let bindings = |it: &Pipeline| {
        it.info
            .descendants()
            .iter()
            .filter(|it| it.kind.has("binding"))
            .count()
    };
    assert_eq!(bindings(&result), bindings(&plain));
}

#[test]
fn ray_stages_go_with_their_groups() {
    let (result, _) = simplest(planned("paths.rchit").describe(Extras::default()).unwrap());
    assert_eq!(result.stage_names(), "RayGenerationKHR");
    let groups = Vec::from_iter(result.info.children("groups"));
    assert_eq!((groups[0].number("generalShader"), groups.len()), (0, 1));
}

#[test]
fn libraries_merge_into_the_pipeline_that_they_were_cut_from() {
    let whole = planned("tonemap.frag").describe(Extras::default()).unwrap();
    let library = |keys: &[&str], stage: usize| {
        let start = Struct::new(whole.info.kind.name)
            .with("flags", vk("VK_PIPELINE_CREATE_LIBRARY_BIT_KHR"))
            .with(
                "pNext",
                vec![Struct::new("VkGraphicsPipelineLibraryCreateInfoEXT")],
            )
            .with("stages", vec![whole.stages()[stage].info.clone()]);
        let keys = keys.iter().chain(&["layout", "renderPass"]);
        keys.fold(start, |it, key| it.with(key, whole.info.get(key).clone()))
    };
    let front = [
        "vertexInputState",
        "inputAssemblyState",
        "viewportState",
        "rasterizationState",
        "dynamicState",
    ];
    let back = ["multisampleState", "depthStencilState", "colorBlendState"];
    let libraries = Struct::new("VkPipelineLibraryCreateInfoKHR")
        .with("libraries", vec![library(&front, 0), library(&back, 1)]);
    let mut linked = whole.clone();
    linked.info = (Struct::new(whole.info.kind.name).with("pNext", vec![libraries]))
        .with("basePipelineIndex", -1);
    assert_eq!(
        Pipeline::in_words(&linked.to_archive())
            .unwrap()
            .stage_names(),
        "Vertex, Fragment"
    );

    let merged = linked.simplified(&linked.stage_removals()[0]).info;
    let stages = Vec::from_iter(whole.stages().iter().map(|it| it.info.clone()));
    assert_eq!(merged, whole.info.clone().with("stages", stages));
}

#[test]
fn a_feature_without_which_fossilize_skips_the_pipeline_is_listed_and_stays() {
    let derived = planned("meshlets.mesh")
        .describe(Extras::default())
        .unwrap();
    let (result, _) = simplest(derived.listing_its_features());
    let mesh = result
        .features
        .next("VkPhysicalDeviceMeshShaderFeaturesEXT");
    assert_eq!(mesh.unwrap().number("meshShader"), 1);
    let plain = planned("tonemap.frag").describe(Extras::default()).unwrap();
    assert_eq!(plain.clone().listing_its_features(), plain);
}

#[test]
fn a_subpass_that_is_left_alone_clears_nothing_that_an_earlier_one_did() {
    let mut pipeline = planned("tonemap.frag").describe(Extras::default()).unwrap();
    let clear = "VK_ATTACHMENT_LOAD_OP_CLEAR";
    pipeline.info.change_all(&mut |it| match it.kind.name {
        "VkAttachmentDescription" => it.set("loadOp", vk(clear)),
        "VkRenderPassCreateInfo" => it.set("subpasses", [it.get("subpasses").items(); 2].concat()),
        _ => {}
    });
    for subpass in [0, 1] {
        pipeline.info.set("subpass", subpass);
        let steps = pipeline.simplifications();
        let step = steps.iter().find(|it| it.what.contains("other subpasses"));
        let alone = pipeline.simplified(step.unwrap()).info;
        let clears = alone
            .descendants()
            .iter()
            .any(|it| it.says("loadOp", clear));
        assert_eq!(clears, subpass == 0);
    }
}
