//! The scalar, vector and matrix types of a random program.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Int,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub rows: u32,
    pub columns: u32,
}

pub const BOOL: Type = scalar(Kind::Bool, 1);
pub const INT: Type = scalar(Kind::Int, 32);
pub const FLOAT: Type = scalar(Kind::Float, 32);

/// Each has an output buffer, bound at its index plus 1.
pub const NUMBERS: [Type; 7] = [
    INT,
    INT.bits(8),
    INT.bits(16),
    INT.bits(64),
    FLOAT,
    FLOAT.bits(16),
    FLOAT.bits(64),
];

const fn scalar(kind: Kind, bits: u32) -> Type {
    Type {
        kind,
        bits,
        rows: 1,
        columns: 1,
    }
}

impl Type {
    pub const fn bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    pub fn rows(self, rows: u32) -> Self {
        Self { rows, ..self }
    }

    pub fn columns(self, columns: u32) -> Self {
        Self { columns, ..self }
    }

    /// A matrix's column or a vector's component, and how many it has.
    pub fn parts(self) -> Option<(Self, u32)> {
        match (self.rows, self.columns) {
            (1, _) => None,
            (rows, 1) => Some((self.rows(1), rows)),
            (_, columns) => Some((self.columns(1), columns)),
        }
    }

    pub fn definition(self) -> String {
        match (self.parts(), self.kind) {
            (Some((part, count)), _) if self.columns > 1 => format!("OpTypeMatrix {part} {count}"),
            (Some((part, count)), _) => format!("OpTypeVector {part} {count}"),
            (None, Kind::Bool) => "OpTypeBool".to_owned(),
            (None, Kind::Int) => format!("OpTypeInt {} 0", self.bits),
            (None, Kind::Float) => format!("OpTypeFloat {}", self.bits),
        }
    }

    /// Each comes after its parts.
    pub fn all() -> impl Iterator<Item = Self> {
        let vectors = NUMBERS
            .into_iter()
            .chain([BOOL])
            .flat_map(|ty| (1..=4).map(move |rows| ty.rows(rows)));
        vectors.flat_map(|ty| {
            let most = if ty.kind == Kind::Float && ty.rows > 1 {
                4
            } else {
                1
            };
            (1..=most).map(move |columns| ty.columns(columns))
        })
    }
}

/// Its id, such as `%f32`, `%f32x3` or `%f32x3x2`.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "%{}{}", ["b", "u", "f"][self.kind as usize], self.bits)?;
        [self.rows, self.columns]
            .iter()
            .filter(|&&count| count > 1)
            .try_for_each(|count| write!(out, "x{count}"))
    }
}
