//! Task and mesh companions.

use spirv::StorageClass::{Input, Output, TaskPayloadWorkgroupEXT};
use spirv::{BuiltIn, Capability, ExecutionModel, Op};

use super::link::outputs_for;
use crate::pipeline::shape::{INT, Marks, Shape, UINT};
use crate::pipeline::varyings::Varying;
use crate::pipeline::writer::{Place, Writer};
use crate::pipeline::{PlanError, Shader};

fn start(
    model: ExecutionModel,
    partner: Option<&Shader>,
) -> Result<(Writer, Option<Place>), PlanError> {
    let mut writer = Writer::new(model);
    writer.require(match model {
        ExecutionModel::MeshNV => Capability::MeshShadingNV,
        _ => Capability::MeshShadingEXT,
    });
    writer.mode("LocalSize 1 1 1");
    writer.read_built_in(BuiltIn::WorkgroupId, Shape::Vector(UINT, 3));
    // A task shader may declare a payload and not pass it on.
    let withholds = |partner: &Shader| {
        let mut launches = partner.module.with_op(Op::EmitMeshTasksEXT);
        partner.model == ExecutionModel::TaskEXT && launches.all(|(_, it)| it.id(3).is_none())
    };
    let shape = partner
        .filter(|partner| !withholds(partner))
        .and_then(|partner| {
            Some(Shape::of(
                partner,
                partner.variables(TaskPayloadWorkgroupEXT).next()?,
            ))
        });
    let payload = shape
        .transpose()?
        .map(|shape| writer.variable(TaskPayloadWorkgroupEXT, shape, Marks::default()));
    Ok((writer, payload))
}

pub fn task(next: &Shader) -> Result<String, PlanError> {
    let (mut writer, payload) = start(ExecutionModel::TaskEXT, Some(next))?;
    payload.iter().for_each(|payload| writer.write(payload));
    let one = writer.constant(UINT, 1);
    let payload = payload.map(|payload| payload.variable).unwrap_or_default();
    Ok(writer.finish(&format!("OpEmitMeshTasksEXT {one} {one} {one} {payload}")))
}

/// Emits one triangle.
pub fn mesh(
    model: ExecutionModel,
    previous: Option<&Shader>,
    next: Option<&Shader>,
) -> Result<String, PlanError> {
    let (mut writer, payload) = start(model, previous)?;
    payload.iter().for_each(|payload| writer.read(payload));
    for mode in [
        "OutputVertices 3",
        "OutputPrimitivesEXT 1",
        "OutputTrianglesEXT",
    ] {
        writer.mode(mode);
    }
    let [zero, one, two, three] = [0, 1, 2, 3].map(|number| writer.constant(UINT, number));
    let (uint, corners) = (Shape::Scalar(UINT), Shape::Vector(UINT, 3));
    if model == ExecutionModel::MeshNV {
        let count = writer.built_in(Output, BuiltIn::PrimitiveCountNV, uint.clone());
        writer.store(&count, &[], &uint, &one);
        let indices = writer.built_in(Output, BuiltIn::PrimitiveIndicesNV, uint.clone().array(3));
        for (index, corner) in (0..).zip([zero, one, two]) {
            writer.store(&indices, &[index], &uint, &corner);
        }
    } else {
        writer.statement(&format!("OpSetMeshOutputsEXT {three} {one}"));
        let indices = writer.built_in(
            Output,
            BuiltIn::PrimitiveTriangleIndicesEXT,
            corners.clone().array(1),
        );
        let ty = writer.ty(&corners, Output);
        let triangle = writer.global(format!("OpConstantComposite {ty} {zero} {one} {two}"));
        writer.store(&indices, &[0], &corners, &triangle);
    }

    let mut outputs = outputs_for(next, false)?;
    // After a mesh stage, nothing else gives a fragment its primitive's id.
    if next.is_some_and(|next| next.has_built_in(Input, BuiltIn::PrimitiveId)) {
        let marks = Marks {
            per_primitive: true,
            ..Marks::built_in(BuiltIn::PrimitiveId)
        };
        outputs.push(Varying::new(Shape::Scalar(INT), marks));
    }
    for varying in outputs {
        let copies = if varying.any(|marks| marks.per_primitive) {
            1
        } else {
            3
        };
        let place = writer.varying(Output, &varying, Some(copies));
        for index in 0..copies {
            let copy = place.part(&writer.constant(UINT, index), &varying.shape);
            writer.write_varying(copy, &varying, false);
        }
    }
    Ok(writer.finish("OpReturn"))
}
