//! The nearest pipeline for shader objects, which an archive cannot hold. For graphics that is a
//! library, since it too is compiled without knowing the vertices or the attachments.

use crate::description::Struct;
use crate::graphics::{self, FRAGMENT, MESH, TESSELLATION, VERTEX};

const LINKED: u32 = 0x1;
const COMPUTE: u32 = 0x20;

/// For each shader of one call: its pipeline; or its module alone, if no pipeline can have that
/// stage without another; or nothing, for a driver's own binary.
pub fn nearest(shaders: &[Struct]) -> Vec<Option<Struct>> {
    let is_linked = |it: &&Struct| it.number("flags") & LINKED != 0;
    let linked = Vec::from_iter(shaders.iter().filter(is_linked));
    let nearest = |shader: &Struct| {
        let module = module(shader)?;
        let group = if is_linked(&shader) {
            &linked[..]
        } else {
            &[shader]
        };
        Some(pipeline(group).unwrap_or(module))
    };
    shaders.iter().map(nearest).collect()
}

fn module(shader: &Struct) -> Option<Struct> {
    let code = shader.get("code").items().first()?;
    Some(Struct::new("VkShaderModuleCreateInfo").with("code", code.clone()))
}

fn stage(shader: &Struct) -> Struct {
    let copied = ["pNext", "stage", "name", "specializationInfo"].into_iter();
    let stage = Struct::new("VkPipelineShaderStageCreateInfo")
        // The two flags for subgroups lie one bit lower.
        .with("flags", shader.number("flags") >> 1 & 3)
        .with("module", module(shader));
    copied.fold(stage, |stage, key| stage.with(key, shader.get(key).clone()))
}

fn pipeline(shaders: &[&Struct]) -> Option<Struct> {
    const SET_IN_BUFFER: u32 = 0x10;
    const USES_DESCRIPTOR_BUFFERS: u32 = 0x2000_0000;
    let first = shaders[0];
    let stages = shaders.iter().fold(0, |all, it| all | it.number("stage"));
    let info = match stages {
        COMPUTE => Struct::new("VkComputePipelineCreateInfo").with("stage", stage(first)),
        _ => library(stages)?.with("stages", Vec::from_iter(shaders.iter().copied().map(stage))),
    };
    let layout = Struct::new("VkPipelineLayoutCreateInfo")
        .with("setLayouts", first.get("setLayouts").clone())
        .with(
            "pushConstantRanges",
            first.get("pushConstantRanges").clone(),
        );
    let in_buffers =
        (first.children("setLayouts")).any(|it| it.number("flags") & SET_IN_BUFFER != 0);
    let flags = info.number("flags")
        | if in_buffers {
            USES_DESCRIPTOR_BUFFERS
        } else {
            0
        };
    Some(info.with("layout", layout).with("flags", flags))
}

fn library(stages: u32) -> Option<Struct> {
    let (mut info, mut parts) = (Struct::new(graphics::GRAPHICS), 0);
    if stages != FRAGMENT {
        if stages & (VERTEX | MESH) == 0 || ![0, TESSELLATION].contains(&(stages & TESSELLATION)) {
            return None;
        }
        parts |= graphics::PRE_RASTERISATION;
        let patches = Struct::new("VkPipelineTessellationStateCreateInfo");
        let rasterisation = Struct::new("VkPipelineRasterizationStateCreateInfo");
        let dynamic = vec![graphics::VIEWPORT_WITH_COUNT, graphics::SCISSOR_WITH_COUNT];
        let dynamic = Struct::new("VkPipelineDynamicStateCreateInfo").with("dynamicState", dynamic);
        let patches = (stages & TESSELLATION != 0).then(|| patches.with("patchControlPoints", 3));
        info.set("tessellationState", patches);
        info.set(
            "viewportState",
            Struct::new("VkPipelineViewportStateCreateInfo"),
        );
        info.set("rasterizationState", rasterisation.with("lineWidth", 1.0));
        info.set("dynamicState", dynamic);
    }
    if stages & FRAGMENT != 0 {
        parts |= graphics::FRAGMENT_SHADER;
        let samples = Struct::new("VkPipelineMultisampleStateCreateInfo");
        info.set("multisampleState", samples.with("rasterizationSamples", 1));
        info.set(
            "depthStencilState",
            Struct::new("VkPipelineDepthStencilStateCreateInfo"),
        );
    }
    let parts = Struct::new("VkGraphicsPipelineLibraryCreateInfoEXT").with("flags", parts);
    let chain = vec![parts, Struct::new("VkPipelineRenderingCreateInfo")];
    Some(
        info.with("pNext", chain)
            .with("flags", graphics::LIBRARY_FLAG),
    )
}
