//! Where the scalars and vectors of an input or output lie.

use super::shader::Variable;
use super::shape::{Marks, Scalar, Shape};
use super::varyings::Varying;
use super::{Numeric, PlanError, Shader};

/// Far more than any device has.
pub const MAX_LOCATIONS: u32 = 1024;

/// A scalar or a vector.
pub struct Part {
    /// The indices that lead to it from its variable.
    pub path: Vec<u32>,
    pub location: u32,
    /// In units of 32 bits, like the decoration.
    pub component: u32,
    pub numeric: Numeric,
    pub bits: u32,
    /// 1 for a scalar.
    pub lanes: u32,
    pub flat: bool,
}

impl Part {
    /// The location and the component of each lane.
    pub fn places(&self) -> impl Iterator<Item = (u32, u32)> {
        let components = (0..self.lanes).map(|lane| self.component + lane * self.bits.div_ceil(32));
        components.map(|component| (self.location + component / 4, component % 4))
    }
}

/// Built-ins have none.
pub fn parts(shader: &Shader, variable: Variable) -> Result<Vec<Part>, PlanError> {
    let marks = Marks::of(shader, variable.id, None);
    let mut cursor = Cursor::default();
    if marks.built_in.is_none() {
        (cursor.place(&Shape::of(shader, variable)?, marks)).ok_or(variable.unsupported())?;
    }
    Ok(cursor.parts)
}

impl Varying {
    /// As many as can be placed.
    pub fn parts(&self) -> Vec<Part> {
        let mut cursor = Cursor::default();
        cursor.place(&self.shape, self.marks);
        cursor.parts
    }
}

#[derive(Default)]
struct Cursor {
    parts: Vec<Part>,
    path: Vec<u32>,
    location: u32,
    steps: u32,
}

impl Cursor {
    fn place(&mut self, shape: &Shape, marks: Marks) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_LOCATIONS {
            return None;
        }
        self.location = marks.location.unwrap_or(self.location);
        let (scalar, lanes) = match shape {
            _ if marks.built_in.is_some() => return Some(()),
            Shape::Scalar(scalar) => (*scalar, 1),
            Shape::Vector(scalar, lanes) => (*scalar, *lanes),
            Shape::Matrix(part, count) | Shape::Array(part, count) => {
                let location = None;
                return (0..*count)
                    .try_for_each(|index| self.enter(index, part, Marks { location, ..marks }));
            }
            Shape::Struct { members, .. } => {
                return (0..).zip(members).try_for_each(|(index, (member, own))| {
                    let flat = own.flat || marks.flat;
                    self.enter(index, member, Marks { flat, ..*own })
                });
            }
        };
        let Scalar::Number(numeric, bits) = scalar else {
            return None;
        };
        let component = marks.component.unwrap_or(0);
        let end = lanes.checked_add(component / bits.div_ceil(32));
        end.filter(|end| (1..=4).contains(end))?;
        self.parts.push(Part {
            path: self.path.clone(),
            location: self.location,
            component,
            numeric,
            bits,
            lanes,
            flat: marks.flat,
        });
        self.location = self.location.checked_add((bits * lanes).div_ceil(128))?;
        Some(())
    }

    fn enter(&mut self, index: u32, shape: &Shape, marks: Marks) -> Option<()> {
        self.path.push(index);
        self.place(shape, marks)?;
        self.path.pop().map(drop)
    }
}
