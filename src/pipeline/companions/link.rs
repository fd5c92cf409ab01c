//! Declaring and using the inputs and outputs that match a neighbour's.

use spirv::{BuiltIn, Capability, StorageClass};

use crate::pipeline::shape::{FLOAT, Marks, Shape, UINT};
use crate::pipeline::varyings::{Varying, varyings};
use crate::pipeline::writer::{Place, Writer};
use crate::pipeline::{PlanError, Shader};

/// What a stage has to write for `next`: its inputs, and a position in any case.
pub fn outputs_for(next: Option<&Shader>, point_size: bool) -> Result<Vec<Varying>, PlanError> {
    let mut outputs = varyings(next, StorageClass::Input)?;
    // A block of built-ins has to be the same on both sides, and to be alone.
    if outputs
        .iter()
        .any(|it| it.is_built_in() && it.marks.built_in.is_none())
    {
        return Ok(outputs);
    }
    let size = point_size.then_some((BuiltIn::PointSize, Shape::Scalar(FLOAT)));
    for (built_in, shape) in [(BuiltIn::Position, Shape::Vector(FLOAT, 4))]
        .into_iter()
        .chain(size)
    {
        if !outputs.iter().any(|it| it.marks.built_in == Some(built_in)) {
            outputs.push(Varying::new(shape, Marks::built_in(built_in)));
        }
    }
    Ok(outputs)
}

impl Writer {
    pub fn built_in(&mut self, class: StorageClass, built_in: BuiltIn, shape: Shape) -> Place {
        self.variable(class, shape, Marks::built_in(built_in))
    }

    pub fn read_built_in(&mut self, built_in: BuiltIn, shape: Shape) -> Place {
        let place = self.built_in(StorageClass::Input, built_in, shape);
        self.read(&place);
        place
    }

    /// Declares a varying, as an array if there are `copies` of it.
    pub fn varying(
        &mut self,
        class: StorageClass,
        varying: &Varying,
        copies: Option<u32>,
    ) -> Place {
        match varying.marks.built_in {
            Some(BuiltIn::ClipDistance) => self.require(Capability::ClipDistance),
            Some(BuiltIn::CullDistance) => self.require(Capability::CullDistance),
            _ => {}
        }
        let shape = copies.into_iter().fold(varying.shape.clone(), Shape::array);
        self.variable(class, shape, varying.marks)
    }

    /// The parts of a varying that can be used with no further feature. Blocks of built-ins often
    /// have members that no stage uses.
    pub fn usable_parts(
        &mut self,
        place: Place,
        varying: &Varying,
        point_size: bool,
    ) -> Vec<Place> {
        let is_usable = |marks: &Marks| {
            marks.built_in == Some(BuiltIn::Position)
                || point_size && marks.built_in == Some(BuiltIn::PointSize)
        };
        match varying.marks.built_in {
            Some(BuiltIn::PointSize) if !point_size => Vec::new(),
            None if varying.is_built_in() => (0..)
                .zip(varying.shape.members())
                .filter(|(_, (_, marks))| is_usable(marks))
                .map(|(index, (shape, _))| place.part(&self.constant(UINT, index), shape))
                .collect(),
            _ => vec![place],
        }
    }

    pub fn write_varying(&mut self, place: Place, varying: &Varying, point_size: bool) {
        for part in self.usable_parts(place, varying, point_size) {
            self.write(&part);
        }
    }
}
