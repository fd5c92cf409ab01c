//! The state round the stages: that it is whole, and what it asks of a device.

use spirv::ExecutionModel;

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use super::view::View;
use crate::pipeline::derive::{GROUP_SHADERS, UNUSED};
use crate::pipeline::description::{Count, Pipeline, Struct, Type, Value};
use crate::pipeline::parts::{subpass, view_mask};
use crate::pipeline::tables::{self, Named};

/// Lists that may be null although their counters are not zero; `required.rs` says when.
const OPTIONAL_LISTS: [&str; 8] = [
    "immutableSamplers",
    "resolveAttachments",
    "viewports",
    "scissors",
    "discardRectangles",
    "colorWriteEnables",
    "colorAttachmentLocations",
    "colorAttachmentInputIndices",
];

/// That a driver would follow no null pointer, and no index out of its list.
pub fn is_whole(pipeline: &Pipeline) -> Result<(), Unfit> {
    for info in pipeline.info.descendants() {
        for (member, value) in info.members() {
            if let (Count::List(Some(counter)), Value::Null) = (member.count, value) {
                let is_optional = OPTIONAL_LISTS.contains(&&*member.key)
                    || info.is("VkPipelineColorBlendStateCreateInfo");
                let name = info.kind.name;
                demand!(
                    is_optional || info.number(counter) == 0,
                    "{name} lacks {}",
                    member.name
                );
            }
        }
        let points_within = |index: u32, list| index == UNUSED || index < info.number(list);
        if info.kind.position("subpasses").is_some() {
            let mut indices = info
                .descendants()
                .into_iter()
                .filter(|it| it.kind.has("attachment"));
            let fit = indices.all(|it| points_within(it.number("attachment"), "attachmentCount"));
            demand!(
                fit,
                "a subpass refers to an attachment that its render pass lacks"
            );
        }
        for group in info.children("groups") {
            let fit = GROUP_SHADERS
                .iter()
                .all(|key| points_within(group.number(key), "stageCount"));
            demand!(fit, "a group refers to a stage that the pipeline lacks");
        }
    }
    for part in pipeline.parts() {
        let has_pass = part.child("renderPass").is_some();
        demand!(
            !has_pass || subpass(part).is_some(),
            "the render pass lacks the pipeline's subpass"
        );
        let has_stages = part
            .children("stages")
            .chain(part.child("stage"))
            .next()
            .is_some();
        demand!(
            !has_stages || part.child("layout").is_some(),
            "the pipeline has no layout"
        );
    }
    Ok(())
}

pub fn check(view: &View) -> Result<(), Unfit> {
    use ExecutionModel::{GLCompute, MeshEXT, MeshNV, RayGenerationKHR, Vertex};
    let pipeline = view.pipeline;
    // 02096, 03425 and 00701.
    let first = [GLCompute, Vertex, MeshEXT, MeshNV, RayGenerationKHR];
    let has_first = first.iter().any(|model| view.stage(*model).is_some());
    demand!(
        has_first || pipeline.is_library(),
        "the pipeline lacks its first stage"
    );
    // 04000.
    let robustness = pipeline
        .features
        .next("VkPhysicalDeviceRobustness2FeaturesEXT");
    let needed = robustness.map_or(0, |it| it.number("robustBufferAccess2"));
    let is_robust = pipeline.features.number("robustBufferAccess") != 0;
    demand!(
        is_robust || needed == 0,
        "robustBufferAccess2 needs robustBufferAccess"
    );
    // 00615.
    if let Some(state) = pipeline.state("vertexInputState") {
        let is_bound = |it: &Struct| {
            state
                .children("bindings")
                .any(|to| to.get("binding") == it.get("binding"))
        };
        let divisors = state
            .children("pNext")
            .flat_map(|it| it.children("vertexBindingDivisors"));
        let all_bound = state.children("attributes").chain(divisors).all(is_bound);
        demand!(
            all_bound,
            "the vertex input refers to a binding that it lacks"
        );
    }
    Ok(())
}

/// The feature that a structure, a name, or a member other than zero needs.
#[rustfmt::skip]
const FEATURES: &[(&str, &str)] = &[
    ("VkGraphicsPipelineLibraryCreateInfoEXT", "graphicsPipelineLibrary"),
    ("VkPipelineRobustnessCreateInfoEXT", "pipelineRobustness"),
    ("VkPipelineCreateFlags2CreateInfoKHR", "maintenance5"),
    ("VkPipelineColorWriteCreateInfoEXT", "colorWriteEnable"),
    ("VkPipelineRasterizationDepthClipStateCreateInfoEXT", "depthClipEnable"),
    ("VkPipelineRasterizationStateStreamCreateInfoEXT", "geometryStreams"),
    ("VkPipelineVertexInputDivisorStateCreateInfoEXT", "vertexAttributeInstanceRateDivisor"),
    ("VkRenderingAttachmentLocationInfoKHR", "dynamicRenderingLocalRead"),
    ("VkRenderingInputAttachmentIndexInfoKHR", "dynamicRenderingLocalRead"),
    ("VkSamplerCustomBorderColorCreateInfoEXT", "customBorderColors"),
    ("VkMemoryBarrier2", "synchronization2"),
    ("VkRayTracingPipelineCreateInfoKHR", "rayTracingPipeline"),
    ("depthClampEnable", "depthClamp"),
    ("polygonMode", "fillModeNonSolid"),
    ("depthBoundsTestEnable", "depthBounds"),
    ("sampleShadingEnable", "sampleRateShading"),
    ("alphaToOneEnable", "alphaToOne"),
    ("logicOpEnable", "logicOp"),
    ("anisotropyEnable", "samplerAnisotropy"),
    ("provokingVertexMode", "provokingVertexLast"),
    ("negativeOneToOne", "depthClipControl"),
    ("VK_BLEND_FACTOR_SRC1_COLOR", "dualSrcBlend"),
    ("VK_BLEND_FACTOR_SRC1_ALPHA", "dualSrcBlend"),
    ("VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR", "dualSrcBlend"),
    ("VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA", "dualSrcBlend"),
    ("VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT", "rectangularLines"),
    ("VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT", "bresenhamLines"),
    ("VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT", "smoothLines"),
    ("VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK", "inlineUniformBlock"),
    ("VK_DESCRIPTOR_TYPE_MUTABLE_EXT", "mutableDescriptorType"),
    ("VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT", "descriptorBindingPartiallyBound"),
    ("VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT", "descriptorBindingVariableDescriptorCount"),
    ("VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT", "descriptorBindingUpdateUnusedWhilePending"),
    ("VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT", "descriptorBuffer"),
    ("VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR", "VK_KHR_push_descriptor"),
    ("VK_SAMPLER_CREATE_DESCRIPTOR_BUFFER_CAPTURE_REPLAY_BIT_EXT", "descriptorBufferCaptureReplay"),
    ("VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL", "synchronization2"),
    ("VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL", "synchronization2"),
    ("VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ_KHR", "dynamicRenderingLocalRead"),
    ("VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT", "pipelineProtectedAccess"),
    ("VK_PIPELINE_CREATE_PROTECTED_ACCESS_ONLY_BIT_EXT", "pipelineProtectedAccess"),
    ("VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR",
        "rayTracingPipelineShaderGroupHandleCaptureReplay"),
    ("VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT", "graphicsPipelineLibrary"),
    ("VK_DYNAMIC_STATE_VERTEX_INPUT_EXT", "vertexInputDynamicState"),
    ("VK_DYNAMIC_STATE_LOGIC_OP_EXT", "extendedDynamicState2LogicOp"),
    ("VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT", "extendedDynamicState2PatchControlPoints"),
];

/// These have values, such as the layout for presenting, that compiling does without.
const HARMLESS_TYPES: [&str; 6] = [
    "VkImageLayout",
    "VkShaderStageFlagBits",
    "VkPipelineStageFlagBits",
    "VkPipelineStageFlagBits2",
    "VkAccessFlagBits",
    "VkAccessFlagBits2",
];

pub fn ask(pipeline: &Pipeline, setup: &mut Setup) -> Result<(), Unfit> {
    // They are the application's, not this pipeline's, so a device without them is tried too.
    for features in pipeline.features.descendants() {
        for (member, _) in features
            .members()
            .filter(|(it, value)| it.key != "sType" && value.bits() != 0)
        {
            setup.try_for(&member.key);
        }
    }
    for info in pipeline.info.descendants() {
        setup.need(info.kind.providers, info.kind.name)?;
        feature_of(info.kind.name, setup)?;
        for (member, value) in info.members() {
            if value.bits() != 0 {
                feature_of(&member.key, setup)?;
            }
            let Type::Named(ty, _) = member.ty else {
                continue;
            };
            for number in value.items().iter().map(Value::bits) {
                match tables::names(ty, number) {
                    names if HARMLESS_TYPES.contains(&ty) => {
                        for it in names.iter().flatten() {
                            setup.try_for(it.options);
                            feature_of(it.name, setup)?;
                        }
                    }
                    Some(names) => names.into_iter().try_for_each(|it| value_of(it, setup))?,
                    None => {
                        return Err(Unfit::Unhandled(format!(
                            "{number} is no {ty} that we know"
                        )));
                    }
                }
            }
        }
        // 06252 and 06253.
        if info.number("primitiveRestartEnable") != 0 && info.spell("topology").contains("LIST") {
            let feature = match info.says("topology", "VK_PRIMITIVE_TOPOLOGY_PATCH_LIST") {
                true => "primitiveTopologyPatchListRestart",
                false => "primitiveTopologyListRestart",
            };
            setup.need(feature, "restarting a list of primitives")?;
        }
        // 03937 and 03938.
        if info.kind.has("srcSubpass")
            && (info.number("srcStageMask") == 0 || info.number("dstStageMask") == 0)
        {
            setup.need("synchronization2", "a dependency without stages")?;
        }
        let mut blends = info
            .children("attachments")
            .filter(|it| it.kind.has("blendEnable"));
        if blends
            .next()
            .is_some_and(|first| blends.any(|other| other != first))
        {
            setup.need("independentBlend", "different blending for each attachment")?;
        }
        if info.is("VkGraphicsPipelineCreateInfo") && info.child("renderPass").is_none() {
            let renders = info.next("VkPipelineRenderingCreateInfo").is_some();
            if !setup.try_for("dynamicRendering") && renders {
                setup.need("dynamicRendering", "rendering without a render pass")?;
            }
        }
    }
    Ok(())
}

fn feature_of(thing: &str, setup: &mut Setup) -> Result<(), Unfit> {
    let old_name = thing.replace("_CREATE_2_", "_CREATE_");
    let found = FEATURES.iter().find(|(known, _)| *known == old_name);
    found.map_or(Ok(()), |(_, feature)| setup.need(feature, thing))
}

fn value_of(value: Named, setup: &mut Setup) -> Result<(), Unfit> {
    setup.need(value.options, value.name)?;
    // Each state of this extension has a feature with its name.
    if let Some(state) = value.name.strip_prefix("VK_DYNAMIC_STATE_")
        && value.options == "VK_EXT_extended_dynamic_state3"
    {
        let words = state.rsplit_once('_').map_or(state, |(words, _)| words);
        let name = format!("extendedDynamicState3{}", words.replace('_', ""));
        let mut members = setup.features.iter().flat_map(|it| it.kind.members());
        if let Some(feature) = members.find(|it| it.key.eq_ignore_ascii_case(&name)) {
            setup.need(&feature.key, value.name)?;
        }
    }
    feature_of(value.name, setup)
}

/// A member, its limit, and what it counts.
#[rustfmt::skip]
const LIMITS: [(&str, &str, &str); 9] = [
    ("colorAttachmentCount", "maxColorAttachments", "colour attachments"),
    ("inputAttachmentCount", "maxPerStageDescriptorInputAttachments", "input attachments"),
    ("patchControlPoints", "maxTessellationPatchSize", "control points"),
    ("viewportCount", "maxViewports", "viewports"),
    ("scissorCount", "maxViewports", "scissors"),
    ("vertexBindingDescriptionCount", "maxVertexInputBindings", "vertex bindings"),
    ("stride", "maxVertexInputBindingStride", "bytes in a vertex"),
    ("maxPipelineRayRecursionDepth", "maxRayRecursionDepth", "levels of rays"),
    ("maxPipelineRayHitAttributeSize", "maxRayHitAttributeSize", "bytes of hit attributes"),
];

pub fn check_limits(pipeline: &Pipeline, setup: &Setup) -> Result<(), Unfit> {
    for info in pipeline.info.descendants() {
        for (key, limit, things) in LIMITS {
            setup.within(info.number(key), limit, things)?;
        }
        for key in ["samples", "rasterizationSamples"] {
            // 08745, by the limits rather than for each format.
            let offered = setup.limit("framebufferColorSampleCounts")
                | setup.limit("framebufferDepthSampleCounts");
            if info.number(key) > 1 && u64::from(info.number(key)) & offered == 0 {
                return Err(Unfit::Lacks(info.spell(key)));
            }
        }
        if info.is("VkVertexInputAttributeDescription") {
            let count = info.get("location").bits() + 1;
            setup.within(count, "maxVertexInputAttributes", "vertex attributes")?;
            setup.within(
                info.number("offset"),
                "maxVertexInputAttributeOffset",
                "bytes before an attribute",
            )?;
            if !setup.offer.format_features(info.number("format")).vertices {
                return Err(Unfit::Lacks(format!(
                    "the vertex format {}",
                    info.spell("format")
                )));
            }
        }
    }
    for part in pipeline.parts() {
        let views = u32::BITS - view_mask(part).leading_zeros();
        setup.within(views, "maxMultiviewViewCount", "views")?;
        let attachments = part
            .child("renderPass")
            .into_iter()
            .flat_map(|it| it.children("attachments"));
        let rendering = part
            .next("VkPipelineRenderingCreateInfo")
            .into_iter()
            .flat_map(|it| {
                let keys = [
                    "colorAttachmentFormats",
                    "depthAttachmentFormat",
                    "stencilAttachmentFormat",
                ];
                keys.into_iter().flat_map(|key| it.get(key).items())
            });
        for format in attachments
            .map(|it| it.get("format"))
            .chain(rendering)
            .map(Value::bits)
        {
            if format != 0 && !setup.offer.format_features(format as u32).attachment {
                let name = tables::spell("VkFormat", format);
                return Err(Unfit::Lacks(format!("the attachment format {name}")));
            }
        }
    }
    Ok(())
}
