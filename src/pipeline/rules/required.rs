//! The fixed-function state that a graphics pipeline may not leave out.

use spirv::ExecutionModel::{self, MeshEXT, TessellationControl, Vertex};

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use crate::pipeline::derive::UNUSED;
use crate::pipeline::description::{Pipeline, Struct};
use crate::pipeline::parts::{stage_flag, subpass};
use crate::pipeline::tables::vk;

/// The subsets that libraries divide a pipeline into, as `VkGraphicsPipelineLibraryFlagBitsEXT`.
const INPUT: u32 = 1;
const PRE_RASTER: u32 = 2;
const FRAGMENT: u32 = 4;
const OUTPUT: u32 = 8;

/// Each member, with the dynamic states that together stand in for it.
#[rustfmt::skip]
const STATES: [(&str, &str); 8] = [
    ("rasterizationState", "DEPTH_CLAMP_ENABLE_EXT RASTERIZER_DISCARD_ENABLE POLYGON_MODE_EXT \
        CULL_MODE FRONT_FACE DEPTH_BIAS_ENABLE DEPTH_BIAS LINE_WIDTH"),
    ("vertexInputState", "VERTEX_INPUT_EXT"),
    ("inputAssemblyState", "PRIMITIVE_RESTART_ENABLE PRIMITIVE_TOPOLOGY"),
    ("tessellationState", "PATCH_CONTROL_POINTS_EXT"),
    ("viewportState", "VIEWPORT_WITH_COUNT SCISSOR_WITH_COUNT"),
    ("multisampleState", "RASTERIZATION_SAMPLES_EXT SAMPLE_MASK_EXT ALPHA_TO_COVERAGE_ENABLE_EXT"),
    ("depthStencilState", "DEPTH_TEST_ENABLE DEPTH_WRITE_ENABLE DEPTH_COMPARE_OP \
        DEPTH_BOUNDS_TEST_ENABLE STENCIL_TEST_ENABLE STENCIL_OP DEPTH_BOUNDS"),
    ("colorBlendState", "LOGIC_OP_ENABLE_EXT LOGIC_OP_EXT COLOR_BLEND_ENABLE_EXT \
        COLOR_BLEND_EQUATION_EXT COLOR_WRITE_MASK_EXT BLEND_CONSTANTS"),
];

pub fn check(pipeline: &Pipeline) -> Result<(), Unfit> {
    for part in pipeline.parts() {
        let dynamic = part.child("dynamicState");
        let dynamic = dynamic.map_or(&[][..], |it| it.get("dynamicState").items());
        let is_dynamic = |name| dynamic.contains(&vk(&format!("VK_DYNAMIC_STATE_{name}")).into());
        for (key, stand_ins) in left_out(pipeline, part) {
            demand!(
                stand_ins.split(' ').all(is_dynamic),
                "the pipeline lacks its {key}"
            );
        }
    }
    if pipeline.info.is("VkGraphicsPipelineCreateInfo") && !pipeline.is_library() {
        let linked = (pipeline.parts().into_iter()).fold(0, |all, part| all | subsets(part));
        let rasterises = !discards(pipeline, &pipeline.info);
        for (subset, is_needed, name) in [
            (INPUT, has_stage(&pipeline.info, Vertex), "vertex input"),
            (PRE_RASTER, true, "pre-rasterization"),
            (FRAGMENT, rasterises, "fragment shader"),
            (OUTPUT, rasterises, "fragment output"),
        ] {
            demand!(
                !is_needed || linked & subset != 0,
                "none of the pipeline's libraries has the {name} state"
            );
        }
    }
    Ok(())
}

/// Without this extension a driver reads the other members even if all of their state is dynamic.
pub fn ask(pipeline: &Pipeline, setup: &mut Setup) -> Result<(), Unfit> {
    for part in pipeline.parts() {
        for (key, _) in left_out(pipeline, part).filter(|it| it.0 != "vertexInputState") {
            let purpose = format!("a pipeline without its {key}");
            setup.need("VK_EXT_extended_dynamic_state3", &purpose)?;
        }
    }
    Ok(())
}

/// The rows of [`STATES`] that this pipeline or library has a use for, and lacks.
fn left_out<'a>(
    pipeline: &Pipeline,
    part: &'a Struct,
) -> impl Iterator<Item = (&'static str, &'static str)> + use<'a> {
    let owns = move |subset| subsets(part) & subset != 0;
    let rasterises = !discards(pipeline, part);
    let (has_colour, has_depth) = attachments(part);
    // With no render pass, a library of the fragment shader alone cannot know the formats.
    let may_have_depth = has_depth || part.child("renderPass").is_none() && !owns(OUTPUT);
    let is_used = move |key| match key {
        "rasterizationState" => owns(PRE_RASTER),
        "vertexInputState" | "inputAssemblyState" => owns(INPUT) && !has_stage(part, MeshEXT),
        "tessellationState" => owns(PRE_RASTER) && has_stage(part, TessellationControl),
        "viewportState" => owns(PRE_RASTER) && rasterises,
        "multisampleState" => owns(OUTPUT) && rasterises,
        "depthStencilState" => owns(FRAGMENT) && rasterises && may_have_depth,
        _ => owns(OUTPUT) && rasterises && has_colour,
    };
    (STATES.into_iter()).filter(move |(key, _)| part.child(key).is_none() && is_used(*key))
}

/// Those that it describes itself.
fn subsets(part: &Struct) -> u32 {
    let flags = part.next("VkPipelineCreateFlags2CreateInfoKHR");
    let is_library =
        (flags.unwrap_or(part)).has_flag("flags", "VK_PIPELINE_CREATE_LIBRARY_BIT_KHR");
    let links = (part.children("pNext")).any(|it| it.number("libraryCount") > 0);
    match part.next("VkGraphicsPipelineLibraryCreateInfoEXT") {
        Some(library) => library.number("flags"),
        None if is_library || links || !part.is("VkGraphicsPipelineCreateInfo") => 0,
        None => INPUT | PRE_RASTER | FRAGMENT | OUTPUT,
    }
}

/// Itself, or in a library that it links.
fn has_stage(part: &Struct, model: ExecutionModel) -> bool {
    let mut stages = (part.descendants().into_iter()).flat_map(|it| it.children("stages"));
    stages.any(|it| it.number("stage") == stage_flag(model))
}

/// Whether it, or a library that it links, always discards its primitives.
fn discards(pipeline: &Pipeline, part: &Struct) -> bool {
    let owners = (part.descendants().into_iter()).filter(|it| subsets(it) & PRE_RASTER != 0);
    let mut states = owners.filter_map(|it| it.child("rasterizationState"));
    states.any(|it| it.number("rasterizerDiscardEnable") != 0)
        && !pipeline.is_dynamic("VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE")
}

/// Whether it renders to colour, and whether to depth or stencil.
fn attachments(part: &Struct) -> (bool, bool) {
    if let Some(subpass) = subpass(part) {
        let is_used = |it: &Struct| it.number("attachment") != UNUSED;
        return (
            subpass.children("colorAttachments").any(is_used),
            subpass.child("depthStencilAttachment").is_some_and(is_used),
        );
    }
    part.next("VkPipelineRenderingCreateInfo")
        .map_or((false, false), |it| {
            let colours = it.get("colorAttachmentFormats").items();
            (
                colours.iter().any(|format| format.bits() != 0),
                it.number("depthAttachmentFormat") | it.number("stencilAttachmentFormat") != 0,
            )
        })
}
