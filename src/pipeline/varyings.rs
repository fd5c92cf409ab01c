//! The inputs or outputs of a stage that its neighbour has to match.

use spirv::ExecutionModel::*;
use spirv::{BuiltIn, Decoration, StorageClass};

use super::shape::{Marks, Shape};
use super::{PlanError, Shader};

pub struct Varying {
    /// Without the array that some stages have over their vertices or primitives.
    pub shape: Shape,
    pub marks: Marks,
    /// The length of that array.
    pub copies: Option<u32>,
}

impl Varying {
    pub fn new(shape: Shape, marks: Marks) -> Self {
        Varying {
            shape,
            marks,
            copies: None,
        }
    }

    /// Whether the variable or one of its members is marked so.
    pub fn any(&self, test: impl Fn(&Marks) -> bool) -> bool {
        test(&self.marks) || self.shape.members().iter().any(|(_, marks)| test(marks))
    }

    pub fn is_built_in(&self) -> bool {
        self.any(|marks| marks.built_in.is_some())
    }
}

pub fn varyings(shader: Option<&Shader>, class: StorageClass) -> Result<Vec<Varying>, PlanError> {
    let Some(shader) = shader else {
        return Ok(Vec::new());
    };
    let is_input = class == StorageClass::Input;
    let mut found = Vec::new();
    for variable in shader.variables(class) {
        let marks = Marks::of(shader, variable.id, None);
        let has = |kind| shader.module.has_decoration(variable.id, kind);
        let passes_on = match marks.built_in {
            Some(
                BuiltIn::Position
                | BuiltIn::PointSize
                | BuiltIn::ClipDistance
                | BuiltIn::CullDistance,
            ) => true,
            _ => !has(Decoration::BuiltIn),
        };
        let stream = shader
            .module
            .decoration_value(variable.id, None, Decoration::Stream);
        if !passes_on
            || stream.unwrap_or(0) != 0
            || has(Decoration::PerTaskNV)
            || has(Decoration::PerViewNV)
        {
            continue;
        }
        let mut varying = Varying::new(Shape::of(shader, variable)?, marks);
        let is_arrayed = match shader.model {
            TessellationControl => !varying.any(|marks| marks.patch),
            TessellationEvaluation => is_input && !varying.any(|marks| marks.patch),
            Geometry => is_input,
            MeshEXT | MeshNV => !is_input,
            Fragment => has(Decoration::PerVertexKHR),
            _ => false,
        };
        if is_arrayed && let Shape::Array(element, length) = varying.shape {
            varying = Varying {
                shape: *element,
                marks,
                copies: Some(length),
            };
        }
        found.push(varying);
    }
    Ok(found)
}
