//! Switches that can be off, and extending structures that can go, whatever else is set.

use super::Options;
use crate::pipeline::description::{Pipeline, Struct, Value};
use crate::pipeline::tables::{self, vk};

const SWITCHES: [&str; 14] = [
    "depthClampEnable",
    "polygonMode",
    "cullMode",
    "frontFace",
    "depthBiasEnable",
    "sampleShadingEnable",
    "alphaToCoverageEnable",
    "alphaToOneEnable",
    "depthTestEnable",
    "depthWriteEnable",
    "depthBoundsTestEnable",
    "stencilTestEnable",
    "logicOpEnable",
    "primitiveRestartEnable",
];

const OPTIONAL: [&str; 16] = [
    "VkPipelineRobustnessCreateInfoEXT",
    "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo",
    "VkPipelineRasterizationDepthClipStateCreateInfoEXT",
    "VkPipelineRasterizationLineStateCreateInfoEXT",
    "VkPipelineRasterizationProvokingVertexStateCreateInfoEXT",
    "VkPipelineRasterizationConservativeStateCreateInfoEXT",
    "VkPipelineRasterizationStateStreamCreateInfoEXT",
    "VkPipelineTessellationDomainOriginStateCreateInfo",
    "VkPipelineVertexInputDivisorStateCreateInfoEXT",
    "VkPipelineViewportDepthClipControlCreateInfoEXT",
    "VkPipelineColorWriteCreateInfoEXT",
    "VkPipelineFragmentShadingRateStateCreateInfoKHR",
    "VkPipelineDiscardRectangleStateCreateInfoEXT",
    "VkPipelineSampleLocationsStateCreateInfoEXT",
    "VkDepthBiasRepresentationInfoEXT",
    "VkRenderPassInputAttachmentAspectCreateInfo",
];

/// Parts of the names of dynamic states for which any static value will do.
const NEEDLESS_DYNAMIC: [&str; 6] = [
    "DEPTH_",
    "STENCIL_",
    "CULL_MODE",
    "FRONT_FACE",
    "BLEND_CONSTANTS",
    "BINDING_STRIDE",
];

/// `implied` features stay, as Fossilize would skip the pipeline without them.
pub fn options(pipeline: &Pipeline, implied: &[Struct], options: &mut Options) {
    let old = options.old;
    let with = |key, value: Value| old.clone().with(key, value);
    let is_features = old.kind.name.starts_with("VkPhysicalDevice");
    if old.is("VkPipelineDepthStencilStateCreateInfo") {
        options.shortcut("all depth and stencil state", Struct::new(old.kind.name));
    }
    for (member, _) in old
        .members()
        .filter(|(it, value)| it.key != "sType" && value.bits() != 0)
    {
        let key = &*member.key;
        if is_features && !(implied.iter()).any(|it| it.is(old.kind.name) && it.number(key) != 0) {
            options.add(format!("the feature {key}"), with(key, 0.into()));
        } else if SWITCHES.contains(&key) {
            options.add(format!("{key} = {}", old.spell(key)), with(key, 0.into()));
        }
    }
    for (index, link) in old.children("pNext").enumerate() {
        let new = old.clone().without("pNext", index);
        if OPTIONAL.contains(&link.kind.name) {
            options.add(in_words(link), new);
        } else if is_features && *link == Struct::new(link.kind.name) {
            options.shortcut(link.kind.name, new);
        }
    }
    match old.kind.name {
        "VkApplicationInfo" => {
            for key in ["applicationName", "engineName"] {
                if let Value::Text(name) = old.get(key) {
                    options.add(format!("the {key} {name:?}"), with(key, Value::Null));
                }
            }
        }
        "VkPipelineShaderStageCreateInfo" => {
            options.add(old.spell("flags"), with("flags", 0.into()))
        }
        "VkPipelineMultisampleStateCreateInfo" => {
            options.add("a sample mask", with("sampleMask", Value::Null))
        }
        "VkPipelineInputAssemblyStateCreateInfo" if old.number("primitiveRestartEnable") == 0 => {
            let triangles = vk("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST");
            options.add(old.spell("topology"), with("topology", triangles.into()));
        }
        "VkPipelineColorBlendAttachmentState" => {
            options.add(
                in_words(old),
                Struct::new(old.kind.name).with("colorWriteMask", 15),
            );
        }
        "VkPipelineDynamicStateCreateInfo" => {
            let has = |key| pipeline.state(key).is_some();
            let width = pipeline
                .state("rasterizationState")
                .map(|it| it.get("lineWidth"));
            let has_static =
                has("rasterizationState") && has("depthStencilState") && has("colorBlendState");
            for (index, state) in old.get("dynamicState").items().iter().enumerate() {
                let name = tables::spell("VkDynamicState", state.bits());
                if has_static && NEEDLESS_DYNAMIC.iter().any(|part| name.contains(part))
                    || name == "VK_DYNAMIC_STATE_LINE_WIDTH" && width == Some(&1.0.into())
                {
                    options.add(name, old.clone().without("dynamicState", index));
                }
            }
        }
        _ if old.has_pipeline_flags() => {
            for name in [
                "VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT",
                "VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT",
            ] {
                options.add(
                    name,
                    with(
                        "flags",
                        (old.get("flags").bits() & !u64::from(vk(name))).into(),
                    ),
                );
            }
        }
        _ => {}
    }
}

/// Its name, and the scalars in it that are not zero.
fn in_words(info: &Struct) -> String {
    let set = info
        .members()
        .filter(|(it, value)| it.key != "sType" && value.bits() != 0);
    let set = set.map(|(member, _)| format!("{} = {}", member.key, info.spell(&member.key)));
    format!(
        "{} {{ {} }}",
        info.kind.name,
        Vec::from_iter(set).join(", ")
    )
}
