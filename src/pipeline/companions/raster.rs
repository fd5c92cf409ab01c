//! Vertex and fragment companions.

use spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, StorageClass};

use super::link::outputs_for;
use crate::pipeline::shape::{FLOAT, INT, Marks, Scalar, Shape};
use crate::pipeline::varyings::varyings;
use crate::pipeline::writer::Writer;
use crate::pipeline::{Numeric, PlanError, Shader};

pub fn vertex(next: Option<&Shader>) -> Result<String, PlanError> {
    let mut writer = Writer::new(ExecutionModel::Vertex);
    writer.read_built_in(BuiltIn::VertexIndex, Shape::Scalar(INT));
    let draws_points = next.is_some_and(|next| next.has_mode(ExecutionMode::InputPoints));
    for varying in outputs_for(next, draws_points)? {
        let place = writer.varying(StorageClass::Output, &varying, None);
        writer.write_varying(place, &varying, true);
    }
    Ok(writer.finish("OpReturn"))
}

pub fn fragment(previous: Option<&Shader>) -> Result<String, PlanError> {
    let mut writer = Writer::new(ExecutionModel::Fragment);
    writer.mode("OriginUpperLeft");
    writer.read_built_in(BuiltIn::FragCoord, Shape::Vector(FLOAT, 4));
    for varying in varyings(previous, StorageClass::Output)? {
        if varying.is_built_in() {
            continue;
        }
        if varying.any(|marks| marks.per_primitive) {
            writer.require(match previous.map(|previous| previous.model) {
                Some(ExecutionModel::MeshNV) => Capability::MeshShadingNV,
                _ => Capability::MeshShadingEXT,
            });
        }
        let place = writer.varying(StorageClass::Input, &varying, None);
        let interpolates = |scalar| matches!(scalar, Scalar::Number(Numeric::Float, 16 | 32));
        if !varying
            .shape
            .scalars()
            .into_iter()
            .all(|(_, scalar)| interpolates(scalar))
        {
            writer.decorate(&place, "Flat");
        }
        writer.read(&place);
    }
    let marks = Marks {
        location: Some(0),
        ..Marks::default()
    };
    let colour = writer.variable(StorageClass::Output, Shape::Vector(FLOAT, 4), marks);
    writer.write(&colour);
    Ok(writer.finish("OpReturn"))
}
