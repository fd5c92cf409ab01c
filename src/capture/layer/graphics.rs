//! Reads a graphics pipeline. Vulkan ignores many of its pointers, depending on the rest, and
//! programs leave those dangling. So it is read in rounds, each of which shows what more is safe.

use crate::description::{Struct, Value};
use crate::reader::{Address, Reader, Unrecordable};

pub const GRAPHICS: &str = "VkGraphicsPipelineCreateInfo";
pub const LIBRARY_FLAG: u32 = 0x800;

// The parts of a pipeline, as libraries have them.
const VERTEX_INPUT: u32 = 1;
pub const PRE_RASTERISATION: u32 = 2;
pub const FRAGMENT_SHADER: u32 = 4;
const FRAGMENT_OUTPUT: u32 = 8;

// Stages.
pub const VERTEX: u32 = 0x1;
pub const TESSELLATION: u32 = 0x2 | 0x4;
pub const FRAGMENT: u32 = 0x10;
pub const MESH: u32 = 0x80;

// Dynamic states.
pub const VIEWPORT_WITH_COUNT: u32 = 1_000_267_003;
pub const SCISSOR_WITH_COUNT: u32 = 1_000_267_004;
const RASTERISER_DISCARD: u32 = 1_000_377_001;
const DYNAMIC_VERTEX_INPUT: u32 = 1_000_352_000;
/// Whether to blend, the equation, and the mask.
const BLENDING: [u32; 3] = [1_000_455_010, 1_000_455_011, 1_000_455_012];
/// The members that any of these states replaces.
const REPLACED: [(&str, &[u32]); 7] = [
    ("viewports", &[0, VIEWPORT_WITH_COUNT]),
    ("scissors", &[1, SCISSOR_WITH_COUNT]),
    ("discardRectangles", &[1_000_099_000]),
    ("sampleLocationsInfo", &[1_000_143_000]),
    ("colorWriteEnables", &[1_000_381_000]),
    ("sampleMask", &[1_000_455_006]),
    ("depthClampRange", &[1_000_582_000]),
];

const RENDERING: &str = "VkPipelineRenderingCreateInfo";
const LOCATIONS: &str = "VkRenderingAttachmentLocationInfoKHR";
const INPUT_INDICES: &str = "VkRenderingInputAttachmentIndexInfoKHR";
#[rustfmt::skip]
const CONDITIONAL: [&str; 17] = [
    "stages", "layout", "renderPass", "vertexInputState", "inputAssemblyState", "tessellationState",
    "viewportState", "rasterizationState", "multisampleState", "depthStencilState",
    "colorBlendState", "attachments", "colorAttachmentFormats", "code",
    RENDERING, LOCATIONS, INPUT_INDICES,
];

/// # Safety
/// `address` must point to a valid `VkGraphicsPipelineCreateInfo`.
pub unsafe fn read(mut reader: Reader, address: Address) -> Result<Struct, Unrecordable> {
    reader.ignored.extend(CONDITIONAL);
    reader.ignored.extend(REPLACED.map(|(key, _)| key));
    let mut round = |safe: &[(&str, bool)]| {
        reader.ignored.retain(|key| !safe.contains(&(key, true)));
        // SAFETY: the caller's promise, and all that Vulkan may ignore is still ignored.
        unsafe { reader.read(GRAPHICS, address) }
    };

    let info = round(&[])?;
    let parts = parts(&info);
    let has = |part: u32| parts & part != 0;
    let has_shaders = has(PRE_RASTERISATION | FRAGMENT_SHADER);
    let info = round(&[
        ("stages", has_shaders),
        ("layout", has_shaders || libraries(&info).next().is_some()),
        ("renderPass", has(!VERTEX_INPUT)),
        ("rasterizationState", has(PRE_RASTERISATION)),
    ])?;

    let stages = (info.children("stages")).fold(0, |all, it| all | it.number("stage"));
    let takes_vertices = has(VERTEX_INPUT) && stages & MESH == 0;
    let draws = !discards(&info);
    let outputs = draws && has(FRAGMENT_OUTPUT);
    let shades = draws && has(FRAGMENT_SHADER);
    let has_no_pass = info.child("renderPass").is_none();
    let is_static = |state: &u32| !is_dynamic(&info, *state);
    let mut safe = vec![
        ("inputAssemblyState", takes_vertices),
        (
            "vertexInputState",
            takes_vertices && is_static(&DYNAMIC_VERTEX_INPUT),
        ),
        ("tessellationState", stages & TESSELLATION != 0),
        ("viewportState", draws && has(PRE_RASTERISATION)),
        ("multisampleState", shades || outputs),
        ("attachments", BLENDING.iter().any(is_static)),
        ("colorAttachmentFormats", has_no_pass && outputs),
        (RENDERING, has_no_pass),
        (LOCATIONS, has_no_pass && outputs),
        (INPUT_INDICES, has_no_pass && shades),
    ];
    safe.extend(REPLACED.map(|(key, states)| (key, states.iter().all(is_static))));
    let info = round(&safe)?;

    let (has_colour, has_depth) = attachments(&info);
    // Without the formats, which are part of the output, a library cannot know that it has no depth.
    let may_have_depth = has_depth || has_no_pass && !has(FRAGMENT_OUTPUT);
    round(&[
        ("depthStencilState", shades && may_have_depth),
        ("colorBlendState", outputs && has_colour),
        ("code", true),
    ])
}

pub fn is_library(info: &Struct) -> bool {
    let flags = info.next("VkPipelineCreateFlags2CreateInfoKHR");
    flags.unwrap_or(info).number("flags") & LIBRARY_FLAG != 0
}

fn libraries(info: &Struct) -> impl Iterator<Item = &Struct> {
    (info.children("pNext")).flat_map(|link| link.children("libraries"))
}

/// Those that the create info itself gives.
fn parts(info: &Struct) -> u32 {
    match info.next("VkGraphicsPipelineLibraryCreateInfoEXT") {
        Some(library) => library.number("flags"),
        None if is_library(info) || libraries(info).next().is_some() => 0,
        None => VERTEX_INPUT | PRE_RASTERISATION | FRAGMENT_SHADER | FRAGMENT_OUTPUT,
    }
}

fn is_dynamic(info: &Struct, state: u32) -> bool {
    let states = info.child("dynamicState").map(|it| it.get("dynamicState"));
    states.is_some_and(|it| it.items().contains(&state.into()))
}

fn discards(info: &Struct) -> bool {
    match info.child("rasterizationState") {
        Some(state) => {
            state.number("rasterizerDiscardEnable") != 0 && !is_dynamic(info, RASTERISER_DISCARD)
        }
        None => libraries(info).any(discards),
    }
}

/// Whether it renders to colour, and to depth or stencil.
fn attachments(info: &Struct) -> (bool, bool) {
    let either = |owner: Option<&Struct>, keys: &[&str], is_used: fn(&Value) -> bool| {
        owner.is_some_and(|it| keys.iter().flat_map(|key| it.get(key).items()).any(is_used))
    };
    if let Some(pass) = info.child("renderPass") {
        let subpass = pass
            .children("subpasses")
            .nth(info.number("subpass") as usize);
        let is_used = |it: &Value| {
            it.as_struct()
                .is_some_and(|it| it.number("attachment") != !0)
        };
        return (
            either(subpass, &["colorAttachments"], is_used),
            either(subpass, &["depthStencilAttachment"], is_used),
        );
    }
    let (formats, is_defined) = (info.next(RENDERING), |it: &Value| it.bits() != 0);
    (
        either(formats, &["colorAttachmentFormats"], is_defined),
        either(
            formats,
            &["depthAttachmentFormat", "stencilAttachmentFormat"],
            is_defined,
        ),
    )
}
