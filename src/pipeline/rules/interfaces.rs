//! Stages must fit each other, their vertices and their attachments.

use std::collections::BTreeMap;

use spirv::ExecutionModel::*;
use spirv::StorageClass::{Input, Output, TaskPayloadWorkgroupEXT};
use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, StorageClass};

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use super::view::{StageView, View};
use crate::pipeline::derive::UNUSED;
use crate::pipeline::parts::{subpass, view_mask};
use crate::pipeline::shader::Shader;
use crate::pipeline::varyings::varyings;
use crate::pipeline::{Numeric, attributes, tables};

pub fn check(view: &View) -> Result<(), Unfit> {
    if !view.pipeline.info.is("VkGraphicsPipelineCreateInfo") {
        return Ok(());
    }
    for pair in view.stages.windows(2) {
        neighbours(&pair[0], &pair[1])?;
    }
    for stage in &view.stages {
        // 06050 and 06059.
        let is_layered = stage.model != Fragment && stage.has_built_in(Output, BuiltIn::Layer);
        demand!(
            !is_layered || view_mask(stage.owner) == 0,
            "multiview forbids the built-in Layer"
        );
    }
    // 10883.
    let has_payload = |model| {
        (view.stage(model)).is_some_and(|it| it.variables(TaskPayloadWorkgroupEXT).next().is_some())
    };
    demand!(
        !has_payload(MeshEXT) || has_payload(TaskEXT),
        "no task stage gives the mesh stage its payload"
    );
    tessellation(view)?;
    primitives(view)?;
    vertices(view)?;
    view.stage(Fragment).map_or(Ok(()), input_attachments)
}

/// What each location and component holds, and whether it is one for a patch or for a primitive.
type Slots = BTreeMap<(u32, u32), (Numeric, u32, bool, bool)>;

fn slots(stage: &Shader, class: StorageClass) -> Result<Slots, Unfit> {
    let mut slots = Slots::new();
    for varying in varyings(Some(stage), class)? {
        let (patch, per_primitive) = (
            varying.any(|it| it.patch),
            varying.any(|it| it.per_primitive),
        );
        for part in varying.parts() {
            let content = (part.numeric, part.bits, patch, per_primitive);
            slots.extend(part.places().map(|place| (place, content)));
        }
    }
    Ok(slots)
}

/// 08743, 07754 and 08746.
fn neighbours(first: &Shader, second: &Shader) -> Result<(), Unfit> {
    if matches!(first.model, TaskEXT | TaskNV) {
        return Ok(());
    }
    let block = |stage, class| -> Result<Option<Vec<_>>, Unfit> {
        let all = varyings(Some(stage), class)?;
        let block = all
            .iter()
            .find(|it| it.is_built_in() && it.marks.built_in.is_none());
        Ok(block.map(|it| {
            it.shape
                .members()
                .iter()
                .map(|(_, marks)| marks.built_in)
                .collect()
        }))
    };
    if let (Some(output), Some(input)) = (block(first, Output)?, block(second, Input)?) {
        demand!(
            output == input || second.model == Fragment,
            "the {:?} and {:?} stages have different blocks of built-ins",
            first.model,
            second.model
        );
    }
    let outputs = slots(first, Output)?;
    for (place @ (location, component), input) in slots(second, Input)? {
        demand!(
            outputs.get(&place) == Some(&input),
            "the {:?} stage has no output like the {:?} stage's input at location {location}, component {component}",
            first.model,
            second.model
        );
    }
    Ok(())
}

/// 00729 to 00735.
fn tessellation(view: &View) -> Result<(), Unfit> {
    let stages = [TessellationControl, TessellationEvaluation].map(|model| view.stage(model));
    let [Some(control), Some(evaluation)] = stages else {
        demand!(
            stages.iter().all(Option::is_none),
            "tessellation needs both of its stages"
        );
        return Ok(());
    };
    let agree = |[first, second]: [Option<u32>; 2]| match (first, second) {
        (Some(first), Some(second)) => first == second,
        _ => first.or(second).is_some(),
    };
    let domain = |stage: &StageView| {
        let mut modes = [Mode::Triangles, Mode::Quads, Mode::Isolines].into_iter();
        modes
            .find(|mode| stage.has_mode(*mode))
            .map(|mode| mode as u32)
    };
    let both = [control, evaluation];
    demand!(
        agree(both.map(domain)),
        "the tessellation stages do not give one kind of subdivision"
    );
    demand!(
        agree(both.map(|it| it.mode(Mode::OutputVertices))),
        "the tessellation stages do not give one size of patch"
    );
    Ok(())
}

/// The input mode of a geometry stage that would fit what comes before it.
fn assembled(view: &View) -> Option<Mode> {
    if view.stage(TessellationEvaluation).is_some() {
        let has = |mode| {
            view.stages
                .iter()
                .any(|it| it.model != Geometry && it.has_mode(mode))
        };
        return Some(match (has(Mode::PointMode), has(Mode::Isolines)) {
            (true, _) => Mode::InputPoints,
            (_, true) => Mode::InputLines,
            _ => Mode::Triangles,
        });
    }
    let topology = view.pipeline.state("inputAssemblyState")?.spell("topology");
    let is = |part| topology.contains(part);
    Some(match (is("LINE"), is("ADJACENCY")) {
        _ if is("POINT") => Mode::InputPoints,
        (true, false) => Mode::InputLines,
        (true, true) => Mode::InputLinesAdjacency,
        (false, false) => Mode::Triangles,
        (false, true) => Mode::InputTrianglesAdjacency,
    })
}

/// 00738, 00739, 08888 and 08889.
fn primitives(view: &View) -> Result<(), Unfit> {
    let is_dynamic = view
        .pipeline
        .is_dynamic("VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY");
    if let (Some(geometry), Some(mode), false) = (view.stage(Geometry), assembled(view), is_dynamic)
    {
        demand!(
            geometry.has_mode(mode),
            "the geometry stage does not take {mode:?}"
        );
    }
    if let (Some(_), Some(assembly)) = (
        view.stage(Vertex),
        view.pipeline.state("inputAssemblyState"),
    ) {
        let has_patches = assembly.says("topology", "VK_PRIMITIVE_TOPOLOGY_PATCH_LIST");
        let tessellates = view.stage(TessellationControl).is_some();
        demand!(
            is_dynamic || has_patches == tessellates,
            "patches and tessellation need each other"
        );
    }
    Ok(())
}

/// 07904, 08733, 08929 and 08930.
fn vertices(view: &View) -> Result<(), Unfit> {
    let is_dynamic = view
        .pipeline
        .is_dynamic("VK_DYNAMIC_STATE_VERTEX_INPUT_EXT");
    let state = view
        .pipeline
        .state("vertexInputState")
        .filter(|_| !is_dynamic);
    let (Some(stage), Some(state)) = (view.stage(Vertex), state) else {
        return Ok(());
    };
    for input in attributes::located(Some(stage), Input)? {
        let location = input.location;
        let attribute = state
            .children("attributes")
            .find(|it| it.number("location") == location);
        let format = attribute.and_then(|it| tables::format(it.number("format")));
        demand!(
            format.is_some_and(
                |it| it.numeric == input.numeric && (it.bits == 64) == (input.bits == 64)
            ),
            "no vertex attribute fits the input at location {location}"
        );
    }
    Ok(())
}

/// 06038.
fn input_attachments(stage: &StageView) -> Result<(), Unfit> {
    let Some(subpass) = subpass(stage.owner) else {
        return Ok(());
    };
    for variable in stage
        .variables(StorageClass::UniformConstant)
        .filter(|it| stage.uses(*it))
    {
        let index =
            (stage.module).decoration_value(variable.id, None, Decoration::InputAttachmentIndex);
        let Some(index) = index else { continue };
        let reference = subpass.children("inputAttachments").nth(index as usize);
        demand!(
            reference.is_some_and(|it| it.number("attachment") != UNUSED),
            "the subpass has no input attachment {index}"
        );
    }
    Ok(())
}

pub fn ask(view: &View, setup: &mut Setup) -> Result<(), Unfit> {
    for stage in &view.stages {
        let feature = match stage.model {
            TessellationControl => "multiviewTessellationShader",
            Geometry => "multiviewGeometryShader",
            MeshEXT => "multiviewMeshShader",
            _ => "multiview",
        };
        if view_mask(stage.owner) != 0 {
            setup.need(feature, &format!("multiview in a {:?} stage", stage.model))?;
        }
        // 06061.
        if stage.owner.child("renderPass").is_none()
            && !attributes::input_attachments(Some(stage))?.is_empty()
        {
            setup.need(
                "dynamicRenderingLocalRead",
                "input attachments without a render pass",
            )?;
        }
    }
    // 07723, 07724, 07726, 08773 and 08776.
    let last = [Geometry, TessellationEvaluation, Vertex].map(|model| view.stage(model));
    let Some(last) = last.into_iter().flatten().next() else {
        return Ok(());
    };
    let draws_points = match last.model {
        Geometry => last.has_mode(Mode::OutputPoints),
        _ => assembled(view) == Some(Mode::InputPoints),
    };
    let sized = "shaderTessellationAndGeometryPointSize";
    match last.writes_built_in(BuiltIn::PointSize) {
        true if last.model != Vertex => setup.need(sized, "the size of points in this stage"),
        false if draws_points && (last.model == Vertex || setup.is_enabled(sized)) => {
            setup.need("maintenance5", "points without a PointSize")
        }
        _ => Ok(()),
    }
}
