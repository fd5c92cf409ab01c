//! The fixed-function state that a graphics pipeline may not leave out.

use spirv::ExecutionModel::{self, Fragment, MeshEXT, TessellationControl, Vertex};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use super::view::View;
use crate::pipeline::derive::UNUSED;
use crate::pipeline::description::{Pipeline, Struct, Value};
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

/// Pointers within a member or its chain: the member, the number that calls for the pointer unless
/// it is zero, the pointer, and the dynamic states that stand in for it, with `|` between choices.
#[rustfmt::skip]
const POINTERS: [[&str; 4]; 6] = [
    ["viewportState", "viewportCount", "viewports", "VIEWPORT|VIEWPORT_WITH_COUNT"],
    ["viewportState", "scissorCount", "scissors", "SCISSOR|SCISSOR_WITH_COUNT"],
    ["viewportState", "depthClampMode", "depthClampRange", "DEPTH_CLAMP_RANGE_EXT"],
    ["colorBlendState", "attachmentCount", "colorWriteEnables", "COLOR_WRITE_ENABLE_EXT"],
    ["colorBlendState", "attachmentCount", "attachments",
        "COLOR_BLEND_ENABLE_EXT COLOR_BLEND_EQUATION_EXT COLOR_WRITE_MASK_EXT"],
    ["pNext", "discardRectangleCount", "discardRectangles", "DISCARD_RECTANGLE_EXT"],
];

pub fn check(view: &View) -> Result<(), Unfit> {
    let pipeline = view.pipeline;
    for part in pipeline.parts() {
        for (key, stand_ins) in left_out(view, part) {
            demand!(are_dynamic(part, stand_ins), "the pipeline lacks its {key}");
        }
        for [member, number, key, stand_ins] in POINTERS {
            let states = part.children(member).filter(|_| reads(view, part, member));
            let mut all = states.flat_map(|it| it.children("pNext").chain([it]));
            let is_missing = all.any(|it| {
                it.kind.position(key).is_some()
                    && it.number(number) != 0
                    && *it.get(key) == Value::Null
            });
            demand!(
                !is_missing || are_dynamic(part, stand_ins),
                "the pipeline's {member} lacks its {key}"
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

/// What lets a driver do without the members whose state is all dynamic.
pub fn ask(view: &View, setup: &mut Setup) -> Result<(), Unfit> {
    for part in view.pipeline.parts() {
        for (key, _) in left_out(view, part).filter(|it| it.0 != "vertexInputState") {
            let purpose = format!("a pipeline without its {key}");
            setup.need("VK_EXT_extended_dynamic_state3", &purpose)?;
            if key == "inputAssemblyState" {
                setup.need("dynamicPrimitiveTopologyUnrestricted&1", &purpose)?;
            } else if key == "multisampleState" && !are_dynamic(part, "ALPHA_TO_ONE_ENABLE_EXT") {
                // 09026.
                setup.turn_off("alphaToOne");
            }
        }
    }
    Ok(())
}

fn are_dynamic(part: &Struct, choices: &str) -> bool {
    let dynamic = part.child("dynamicState");
    let dynamic = dynamic.map_or(&[][..], |it| it.get("dynamicState").items());
    let is_dynamic = |name| dynamic.contains(&vk(&format!("VK_DYNAMIC_STATE_{name}")).into());
    (choices.split('|')).any(|names| names.split(' ').all(is_dynamic))
}

/// The rows of [`STATES`] that this pipeline or library has a use for, and lacks.
fn left_out<'a>(
    view: &'a View,
    part: &'a Struct,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    (STATES.into_iter()).filter(|(key, _)| part.child(key).is_none() && reads(view, part, key))
}

/// Whether Vulkan looks at this member of a pipeline or a library.
fn reads(view: &View, part: &Struct, key: &str) -> bool {
    let owns = |subset| subsets(part) & subset != 0;
    let (rasterises, has_pass) = (
        !discards(view.pipeline, part),
        part.child("renderPass").is_some(),
    );
    let (has_colour, has_depth) = attachments(part);
    // With no render pass, a library of the fragment shader alone cannot know the formats.
    let may_have_depth = has_depth || !has_pass && !owns(OUTPUT);
    match key {
        "rasterizationState" | "pNext" => owns(PRE_RASTER),
        "vertexInputState" | "inputAssemblyState" => owns(INPUT) && !has_stage(part, MeshEXT),
        "tessellationState" => owns(PRE_RASTER) && has_stage(part, TessellationControl),
        "viewportState" => owns(PRE_RASTER) && rasterises,
        // 09026, 06631 and 06632.
        "multisampleState" => {
            rasterises && (owns(OUTPUT) || owns(FRAGMENT) && (has_pass || shades_samples(view)))
        }
        "depthStencilState" => owns(FRAGMENT) && rasterises && may_have_depth,
        _ => owns(OUTPUT) && rasterises && has_colour,
    }
}

fn shades_samples(view: &View) -> bool {
    view.stage(Fragment).is_some_and(|stage| {
        let module = &stage.module;
        let built_ins = [BuiltIn::SampleId, BuiltIn::SamplePosition].map(|it| Some(it as u32));
        stage.variables(StorageClass::Input).any(|it| {
            let built_in = module.decoration_value(it.id, None, Decoration::BuiltIn);
            let mut marks = [it.id, it.ty]
                .into_iter()
                .flat_map(|id| module.decorations(id));
            stage.uses(it) && built_ins.contains(&built_in)
                || marks.any(|it| it.kind() == Some(Decoration::Sample))
        })
    })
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
