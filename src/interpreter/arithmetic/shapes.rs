//! The combinations of types that operations take. Evaluation relies on these checks.

use super::Site;
use crate::interpreter::scalar::{Kind, Shape};

pub const BOOL: Shape = vector(Kind::Bool, 1, 1);

pub const fn vector(kind: Kind, bits: u8, rows: u8) -> Shape {
    Shape {
        kind,
        bits,
        rows,
        columns: 1,
    }
}

#[inline]
pub fn count(shape: Shape) -> usize {
    usize::from(shape.rows) * usize::from(shape.columns)
}

pub fn exists(shape: Shape) -> bool {
    let has_width = match shape.kind {
        Kind::Bool => shape.bits == 1,
        Kind::Int => matches!(shape.bits, 8 | 16 | 32 | 64),
        Kind::Float => matches!(shape.bits, 16 | 32 | 64),
    };
    let is_matrix = shape.kind == Kind::Float
        && (2..=4).contains(&shape.columns)
        && (2..=4).contains(&shape.rows);
    has_width && (is_matrix || (shape.columns == 1 && (1..=16).contains(&shape.rows)))
}

/// Whether it is a scalar or vector of `kind`.
pub fn is(shape: Shape, kind: Kind) -> bool {
    shape.kind == kind && shape.columns == 1
}

pub fn component(shape: Shape) -> Shape {
    vector(shape.kind, shape.bits, 1)
}

/// Whether there are one result and `N` operands, and they pass `check`.
pub fn signature<const N: usize>(site: &Site, check: impl Fn(Shape, [Shape; N]) -> bool) -> bool {
    match (&site.result[..], site.operands[..].try_into()) {
        (&[result], Ok(operands)) => check(result, operands),
        _ => false,
    }
}

/// `N` operands of the result's type.
pub fn uniform<const N: usize>(site: &Site, kind: Kind) -> bool {
    signature::<N>(site, |result, operands| {
        is(result, kind) && operands == [result; N]
    })
}

/// Two operands of one type, and a Boolean for each lane.
pub fn comparison(site: &Site, kind: Kind) -> bool {
    signature(site, |result, [a, b]| {
        is(a, kind) && a == b && result == vector(Kind::Bool, 1, a.rows)
    })
}

/// One operand, with as many lanes as the result.
pub fn conversion(site: &Site, from: Kind, to: Kind) -> bool {
    signature(site, |result, [a]| {
        is(a, from) && is(result, to) && a.rows == result.rows
    })
}
