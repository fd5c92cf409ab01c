//! The other tessellation stage, with the execution modes that the given one leaves out.

use spirv::ExecutionMode::{self, *};
use spirv::{BuiltIn, Capability, ExecutionModel, StorageClass};

use super::link::outputs_for;
use crate::pipeline::shape::{FLOAT, INT, Marks, Shape, UINT};
use crate::pipeline::varyings::varyings;
use crate::pipeline::writer::Writer;
use crate::pipeline::{PlanError, Shader};

/// The length that front ends give to the inputs of a patch of any size.
const MAX_PATCH_VERTICES: u32 = 32;

/// How many vertices a patch should have when it reaches this stage.
pub fn patch_size(shader: &Shader) -> u32 {
    let inputs = varyings(Some(shader), StorageClass::Input).unwrap_or_default();
    let declared = inputs.iter().filter_map(|input| input.copies).max();
    let declared = declared.filter(|&length| length < MAX_PATCH_VERTICES);
    let size = match shader.model {
        ExecutionModel::TessellationControl => declared.or(shader.mode(OutputVertices)),
        _ => shader.mode(OutputVertices).or(declared),
    };
    size.unwrap_or(4).max(1)
}

fn start(
    model: ExecutionModel,
    other: &Shader,
    domain: ExecutionMode,
    previous: Option<&Shader>,
) -> Result<Writer, PlanError> {
    let mut writer = Writer::new(model);
    writer.require(Capability::Tessellation);
    let choices: [&[ExecutionMode]; 3] = [
        &[domain, Triangles, Quads, Isolines],
        &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd],
        &[VertexOrderCw, VertexOrderCcw],
    ];
    for modes in choices {
        let given = modes.iter().find(|&&mode| other.has_mode(mode));
        // Some drivers look only at the evaluation stage, and a mode may stand in both.
        if given.is_none() || model == ExecutionModel::TessellationEvaluation {
            writer.mode(&format!("{:?}", given.unwrap_or(&modes[0])));
        }
    }
    for varying in varyings(previous, StorageClass::Output)? {
        let copies = (!varying.any(|marks| marks.patch)).then_some(MAX_PATCH_VERTICES);
        let mut place = writer.varying(StorageClass::Input, &varying, copies);
        if copies.is_some() {
            place = place.part(&writer.constant(UINT, 0), &varying.shape);
        }
        for part in writer.usable_parts(place, &varying, false) {
            writer.read(&part);
        }
    }
    Ok(writer)
}

pub fn control(previous: Option<&Shader>, next: &Shader) -> Result<String, PlanError> {
    let mut writer = start(
        ExecutionModel::TessellationControl,
        next,
        Triangles,
        previous,
    )?;
    let vertices = patch_size(next);
    writer.mode(&format!("OutputVertices {vertices}"));
    writer.read_built_in(BuiltIn::PrimitiveId, Shape::Scalar(INT));
    let invocation = writer.read_built_in(BuiltIn::InvocationId, Shape::Scalar(INT));
    let int = writer.scalar(INT);
    let invocation = writer.compute("OpLoad", &int, &invocation.variable);
    for varying in outputs_for(Some(next), false)? {
        let copies = (!varying.any(|marks| marks.patch)).then_some(vertices);
        let mut place = writer.varying(StorageClass::Output, &varying, copies);
        if copies.is_some() {
            place = place.part(&invocation, &varying.shape);
        }
        writer.write_varying(place, &varying, false);
    }
    for (built_in, length) in [(BuiltIn::TessLevelOuter, 4), (BuiltIn::TessLevelInner, 2)] {
        let marks = Marks {
            patch: true,
            ..Marks::built_in(built_in)
        };
        let levels = writer.variable(
            StorageClass::Output,
            Shape::Scalar(FLOAT).array(length),
            marks,
        );
        writer.write(&levels);
    }
    Ok(writer.finish("OpReturn"))
}

pub fn evaluation(previous: &Shader, next: Option<&Shader>) -> Result<String, PlanError> {
    let next_takes = |mode| next.is_some_and(|next| next.has_mode(mode));
    let domain = if next_takes(InputLines) {
        Isolines
    } else {
        Triangles
    };
    let mut writer = start(
        ExecutionModel::TessellationEvaluation,
        previous,
        domain,
        Some(previous),
    )?;
    let points = next_takes(InputPoints) || previous.has_mode(PointMode);
    if points {
        writer.mode("PointMode");
        writer.require(Capability::TessellationPointSize);
    }
    writer.read_built_in(BuiltIn::TessCoord, Shape::Vector(FLOAT, 3));
    for varying in outputs_for(next, points)? {
        let place = writer.varying(StorageClass::Output, &varying, None);
        writer.write_varying(place, &varying, points);
    }
    Ok(writer.finish("OpReturn"))
}
