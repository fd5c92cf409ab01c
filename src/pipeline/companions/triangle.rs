//! The vertex stage of a run, which gives a fragment shader the inputs that the interpreter assumes.

use spirv::StorageClass::{Function, Input, Output};
use spirv::{BuiltIn, ExecutionModel};

use crate::pipeline::locations::parts;
use crate::pipeline::shape::{FLOAT, INT, Marks, Scalar, Shape};
use crate::pipeline::writer::Writer;
use crate::pipeline::{DEPTH, PlanError, Shader, flat_input, interpolated_input};

/// As `across` has them, and anticlockwise, which faces the front.
const CORNERS: [[f64; 2]; 3] = [[0.0, 0.0], [0.0, 2.0], [2.0, 0.0]];

/// The triangle is half of its viewport, so that no driver clips it into several. The viewport has
/// to be twice as wide and as high as the target.
pub fn triangle(fragment: &Shader) -> Result<String, PlanError> {
    let mut writer = Writer::new(ExecutionModel::Vertex);
    let index = writer.built_in(Input, BuiltIn::VertexIndex, Shape::Scalar(INT));
    let int = writer.scalar(INT);
    let corner = writer.compute("OpLoad", &int, &index.variable);

    let position = writer.built_in(Output, BuiltIn::Position, Shape::Vector(FLOAT, 4));
    for lane in 0..4 {
        let values = CORNERS.map(|[u, v]| [u - 1.0, v - 1.0, DEPTH.into(), 1.0][lane as usize]);
        let value = pick(&mut writer, values, &corner);
        writer.store(&position, &[lane], &Shape::Scalar(FLOAT), &value);
    }
    for variable in fragment.variables(Input) {
        let parts = parts(fragment, variable)?;
        if parts.is_empty() {
            continue;
        }
        let marks = Marks::of(fragment, variable.id, None);
        let output = writer.variable(Output, Shape::of(fragment, variable)?, marks);
        for part in parts {
            let scalar = Scalar::Number(part.numeric, part.bits);
            for (lane, (location, component)) in (0..).zip(part.places()) {
                let values = CORNERS.map(|across| match part.flat {
                    true => flat_input(location, component).into(),
                    false => interpolated_input(location, component, across),
                });
                let float = pick(&mut writer, values, &corner);
                let value = writer.convert(float, FLOAT, scalar);
                let mut path = part.path.clone();
                path.extend((part.lanes > 1).then_some(lane));
                writer.store(&output, &path, &Shape::Scalar(scalar), &value);
            }
        }
    }
    Ok(writer.finish("OpReturn"))
}

/// A float with one of the values at each corner.
fn pick(writer: &mut Writer, values: [f64; 3], corner: &str) -> String {
    let float = writer.scalar(FLOAT);
    let three = writer.ty(&Shape::Vector(FLOAT, 3), Function);
    let lanes = values.map(|value| writer.global(format!("OpConstant {float} {value}")));
    let all = writer.global(format!("OpConstantComposite {three} {}", lanes.join(" ")));
    writer.compute("OpVectorExtractDynamic", &float, &format!("{all} {corner}"))
}
