//! Fewer stages, and one pipeline in place of libraries.

use spirv::ExecutionModel::{self, *};

use super::Options;
use crate::pipeline::derive::{GROUP_SHADERS, UNUSED};
use crate::pipeline::description::{Count, Pipeline, Struct, Type, Value};
use crate::pipeline::parts::stage_flag;
use crate::pipeline::tables::vk;

pub fn options(pipeline: &Pipeline, options: &mut Options) {
    let info = options.old;
    if info.is("VkRayTracingPipelineCreateInfoKHR") {
        return rays(options);
    } else if !info.is("VkGraphicsPipelineCreateInfo") || pipeline.is_library() {
        return;
    } else if pipeline.parts().len() > 1 {
        return options.add("linking from libraries", merged(pipeline));
    }
    let without = |models: &[ExecutionModel]| {
        let is_kept = |it: &&Struct| {
            models
                .iter()
                .all(|model| stage_flag(*model) != it.number("stage"))
        };
        let kept = Vec::from_iter(info.children("stages").filter(is_kept).cloned());
        (kept.len() < info.children("stages").count()).then(|| info.clone().with("stages", kept))
    };
    for model in [Fragment, Geometry, TaskEXT] {
        without(&[model])
            .into_iter()
            .for_each(|new| options.add(format!("the {model:?} stage"), new));
    }
    if let Some(new) = without(&[TessellationControl, TessellationEvaluation]) {
        let new = new.with("tessellationState", Value::Null).changed(|it| {
            if it.kind.has("topology") {
                it.set("topology", vk("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST"));
            }
        });
        options.add("the tessellation stages", new);
    }
}

fn rays(options: &mut Options) {
    let info = options.old;
    if info.spell("flags").contains("NO_NULL") {
        return;
    }
    for (index, stage) in (0..).zip(info.children("stages")) {
        let can_stay = |group: &&Struct| {
            ["generalShader", "intersectionShader"]
                .iter()
                .all(|key| group.number(key) != index)
        };
        let renumbered = |group: &Struct| {
            GROUP_SHADERS
                .iter()
                .fold(group.clone(), |group, key| match group.number(key) {
                    own if own == index => group.with(key, UNUSED),
                    own if own > index && own != UNUSED => group.with(key, own - 1),
                    _ => group,
                })
        };
        let has_stage =
            |group: &Struct| GROUP_SHADERS.iter().any(|key| group.number(key) != UNUSED);
        let groups = info.children("groups").filter(can_stay).map(renumbered);
        let groups = Vec::from_iter(groups.filter(has_stage));
        let new = (info.clone().without("stages", index as usize)).with("groups", groups);
        options.add(format!("stage {index}, {}", stage.spell("stage")), new);
    }
}

/// Each part of the state comes from the first library that has it.
fn merged(pipeline: &Pipeline) -> Struct {
    let (parts, mut whole) = (pipeline.parts(), pipeline.info.clone());
    for member in whole.kind.members() {
        if matches!(
            (member.ty, member.count),
            (Type::Handle(_), _) | (_, Count::Optional)
        ) {
            whole.set(&member.key, pipeline.state(&member.key).cloned());
        }
    }
    let with_pass = parts.iter().find(|part| part.child("renderPass").is_some());
    whole.set(
        "subpass",
        with_pass.map_or(0, |part| part.number("subpass")),
    );
    whole.set(
        "stages",
        Vec::from_iter(pipeline.stages().iter().map(|it| it.info.clone())),
    );

    let lists = parts.iter().filter_map(|part| part.child("dynamicState"));
    let states = lists
        .flat_map(|list| list.get("dynamicState").items())
        .map(Value::bits);
    let states = Vec::from_iter(std::collections::BTreeSet::from_iter(states));
    let dynamic = whole.child("dynamicState").cloned();
    whole.set(
        "dynamicState",
        dynamic.map(|it| it.with("dynamicState", states)),
    );

    // Libraries that render into nothing have the view mask, but no formats.
    let mut links = Vec::from_iter(
        parts
            .iter()
            .flat_map(|part| part.children("pNext"))
            .cloned(),
    );
    links.retain(|link| !link.kind.name.contains("Library"));
    let formats = [
        "colorAttachmentCount",
        "depthAttachmentFormat",
        "stencilAttachmentFormat",
    ];
    links.sort_by_key(|it| (it.kind.name, formats.iter().all(|key| it.number(key) == 0)));
    links.dedup_by_key(|link| link.kind.name);
    whole.set("pNext", Some(links).filter(|links| !links.is_empty()));

    let linking = [
        "VK_PIPELINE_CREATE_LIBRARY_BIT_KHR",
        "VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT",
        "VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT",
    ];
    let linking = u64::from(linking.map(vk).iter().sum::<u32>());
    whole.changed(|it| {
        if it.has_pipeline_flags() {
            it.set("flags", it.get("flags").bits() & !linking);
        }
    })
}
