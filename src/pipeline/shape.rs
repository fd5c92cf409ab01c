//! The types that pass between stages, apart from the module that declares them.

use spirv::{BuiltIn, Decoration, Op};

use super::shader::Variable;
use super::{Numeric, PlanError, Shader};
use crate::ir::Id;

/// These bound the recursion over a shape, and its size where types share their parts.
const MAX_DEPTH: usize = 64;
const MAX_PARTS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Number(Numeric, u32),
}

pub const FLOAT: Scalar = Scalar::Number(Numeric::Float, 32);
pub const INT: Scalar = Scalar::Number(Numeric::Signed, 32);
pub const UINT: Scalar = Scalar::Number(Numeric::Unsigned, 32);

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Scalar),
    Vector(Scalar, u32),
    Matrix(Box<Shape>, u32),
    Array(Box<Shape>, u32),
    Struct {
        block: bool,
        members: Vec<(Shape, Marks)>,
    },
}

/// The decorations of a variable or member by which stages are matched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    pub location: Option<u32>,
    pub component: Option<u32>,
    pub built_in: Option<BuiltIn>,
    /// It counts only in a fragment shader, so no generated stage repeats it.
    pub flat: bool,
    pub patch: bool,
    pub per_primitive: bool,
}

impl Marks {
    pub fn of(shader: &Shader, id: Id, member: Option<u32>) -> Self {
        let value = |kind| shader.module.decoration_value(id, member, kind);
        let has = |kind| shader.module.decoration(id, member, kind).is_some();
        Marks {
            location: value(Decoration::Location),
            component: value(Decoration::Component),
            built_in: value(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
            flat: has(Decoration::Flat),
            patch: has(Decoration::Patch),
            per_primitive: has(Decoration::PerPrimitiveEXT),
        }
    }

    pub fn built_in(built_in: BuiltIn) -> Self {
        Marks {
            built_in: Some(built_in),
            ..Marks::default()
        }
    }
}

impl Scalar {
    pub fn of(shader: &Shader, ty: Id) -> Option<Self> {
        let ty = shader.module.def(ty)?;
        let numeric = match (ty.op(), ty.word(1)) {
            (Op::TypeBool, _) => return Some(Scalar::Bool),
            (Op::TypeFloat, None) => Numeric::Float,
            (Op::TypeInt, Some(0)) => Numeric::Unsigned,
            (Op::TypeInt, _) => Numeric::Signed,
            _ => return None,
        };
        let bits = ty.word(0).filter(|bits| [8, 16, 32, 64].contains(bits))?;
        Some(Scalar::Number(numeric, bits))
    }
}

impl Shape {
    pub fn of(shader: &Shader, variable: Variable) -> Result<Self, PlanError> {
        Self::read(shader, variable.ty, 0, &mut 0).ok_or(variable.unsupported())
    }

    fn read(shader: &Shader, ty: Id, depth: usize, parts: &mut usize) -> Option<Self> {
        *parts += 1;
        if depth > MAX_DEPTH || *parts > MAX_PARTS {
            return None;
        }
        let def = shader.module.def(ty)?;
        let mut part = |index| Self::read(shader, def.id(index)?, depth + 1, parts);
        Some(match def.op() {
            Op::TypeVector => Shape::Vector(Scalar::of(shader, def.id(0)?)?, def.word(1)?),
            Op::TypeMatrix => Shape::Matrix(part(0)?.into(), def.word(1)?),
            Op::TypeArray => Shape::Array(part(0)?.into(), shader.array_length(ty).ok()?),
            Op::TypeStruct => Shape::Struct {
                block: shader.module.has_decoration(ty, Decoration::Block),
                members: (0..def.operands.len())
                    .map(|index| Some((part(index)?, Marks::of(shader, ty, Some(index as u32)))))
                    .collect::<Option<_>>()?,
            },
            // A buffer's address in a payload, which a companion never follows.
            Op::TypePointer => Shape::Vector(UINT, 2),
            _ => Shape::Scalar(Scalar::of(shader, ty)?),
        })
    }

    pub fn array(self, length: u32) -> Self {
        Shape::Array(self.into(), length)
    }

    /// The members of the struct that this is, or is an array of.
    pub fn members(&self) -> &[(Shape, Marks)] {
        match self {
            Shape::Array(element, _) => element.members(),
            Shape::Struct { members, .. } => members,
            _ => &[],
        }
    }

    /// The location after a value that starts at `next`, unless its marks say otherwise.
    pub fn end_location(&self, marks: Marks, next: u32) -> u32 {
        let start = marks.location.unwrap_or(next);
        match self {
            Shape::Vector(Scalar::Number(_, 64), 3..) => start.saturating_add(2),
            Shape::Scalar(_) | Shape::Vector(..) => start.saturating_add(1),
            Shape::Matrix(part, count) | Shape::Array(part, count) => start.saturating_add(
                part.end_location(Marks::default(), 0)
                    .saturating_mul(*count),
            ),
            Shape::Struct { members, .. } => {
                let ends = members.iter().scan(start, |next, (member, marks)| {
                    *next = member.end_location(*marks, *next);
                    Some(*next)
                });
                ends.max().unwrap_or(start)
            }
        }
    }

    /// The first scalars, each with the indices that lead to it.
    pub fn scalars(&self) -> Vec<(Vec<u32>, Scalar)> {
        const MAX_SCALARS: usize = 256;
        let mut found = Vec::new();
        let mut pending = vec![(Vec::new(), self)];
        for _ in 0..MAX_PARTS {
            let Some((path, shape)) = pending.pop() else {
                break;
            };
            let then = |index: u32| [&path[..], &[index]].concat();
            let first = |count: u32| 0..count.min(MAX_SCALARS as u32);
            match shape {
                Shape::Scalar(scalar) => found.push((path, *scalar)),
                Shape::Vector(scalar, lanes) => {
                    found.extend(first(*lanes).map(|lane| (then(lane), *scalar)))
                }
                Shape::Matrix(part, count) | Shape::Array(part, count) => {
                    pending.extend(first(*count).rev().map(|index| (then(index), &**part)));
                }
                Shape::Struct { members, .. } => {
                    let members = members.iter().enumerate().rev();
                    pending.extend(members.map(|(index, member)| (then(index as u32), &member.0)));
                }
            }
            if found.len() >= MAX_SCALARS {
                break;
            }
        }
        found
    }
}
