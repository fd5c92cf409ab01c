//! The instructions whose result depends on the values of their operands alone.

mod bitcast;
mod compare;
mod convert;
mod elementary;
mod float;
mod format;
mod geometry;
mod integer;
mod interval;
mod logical;
mod matrix;
mod pack;
mod parts;
mod real;
mod shapes;
#[cfg(test)]
mod tests;
mod wide;

use spirv::{GlslStd450Op, Op};

pub use format::{from_f64, to_f64};

use super::Undefined;
use super::scalar::{Origin, Scalar, Scalars, Shape};
use format::Format;
use real::{Real, Reals};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Core(Op),
    Glsl(GlslStd450Op),
}

/// All that is known of an instruction before it runs.
#[derive(Clone, Debug)]
pub struct Site {
    pub operation: Operation,
    /// The instruction's position, for the origin of what it leaves undefined.
    pub at: u32,
    /// The result's type, or the members of a struct such as that of `OpIAddCarry`.
    pub result: Vec<Shape>,
    /// The types of the id operands.
    pub operands: Vec<Shape>,
    pub relaxed_precision: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
}

impl Site {
    fn origin(&self, cause: Undefined) -> Origin {
        Origin { at: self.at, cause }
    }

    /// The bits of a scalar, if all drivers agree on them.
    #[inline]
    fn exact(&self, scalar: Scalar) -> Result<u64, Origin> {
        match scalar {
            Scalar::Exact(bits) => Ok(bits),
            Scalar::Rounded { .. } => Err(self.origin(Undefined::Rounding)),
            Scalar::Undefined(origin) => Err(origin),
        }
    }

    /// One scalar of an operand. A scalar operand is the same in every lane.
    #[inline]
    fn lane(&self, operands: Operands, operand: usize, lane: usize) -> Scalar {
        match operands.get(operand) {
            Some([only]) => *only,
            Some(lanes) if lane < lanes.len() => lanes[lane],
            _ => Scalar::Undefined(self.origin(Undefined::Undef)),
        }
    }

    fn format(&self, shape: Shape) -> Format {
        Format::new(shape.bits, self.relaxed_precision, self.at)
    }

    fn real(&self, operands: Operands, operand: usize, lane: usize) -> Real {
        Real::read(
            self.lane(operands, operand, lane),
            self.format(self.operands[operand]),
        )
    }

    fn reals(&self, operands: Operands, operand: usize) -> Reals {
        let lanes = 0..shapes::count(self.operands[operand]);
        lanes
            .map(|lane| self.real(operands, operand, lane))
            .collect()
    }

    /// The lanes of the result, or of its first member.
    #[inline]
    fn lanes(&self) -> std::ops::Range<usize> {
        0..shapes::count(self.result[0])
    }
}

type Operands<'a> = &'a [&'a [Scalar]];
type Fits = fn(&Site) -> bool;

/// Which shapes an operation takes, and what it computes.
enum Rule {
    /// Lane by lane, on integers or Booleans.
    Integer(Fits, integer::Function),
    /// Lane by lane, with floats of one width for operands and result.
    Float(Fits, float::Function),
    Whole(Fits, fn(&Site, Operands) -> Scalars),
}

#[inline]
fn rule(operation: Operation) -> Option<Rule> {
    integer::rule(operation)
        .or_else(|| logical::rule(operation))
        .or_else(|| bitcast::rule(operation))
        .or_else(|| float::rule(operation))
        .or_else(|| compare::rule(operation))
        .or_else(|| convert::rule(operation))
        .or_else(|| geometry::rule(operation))
        .or_else(|| matrix::rule(operation))
        .or_else(|| parts::rule(operation))
        .or_else(|| pack::rule(operation))
        .or_else(|| wide::rule(operation))
}

/// Whether [`evaluate`] knows the operation, and the shapes fit it.
pub fn supports(site: &Site) -> bool {
    let mut shapes = site.result.iter().chain(&site.operands);
    shapes.all(|&shape| shapes::exists(shape))
        && match rule(site.operation) {
            Some(Rule::Integer(fits, _) | Rule::Float(fits, _) | Rule::Whole(fits, _)) => {
                fits(site)
            }
            None => false,
        }
}

/// The result of a supported site. What is undefined becomes an undefined scalar.
pub fn evaluate(site: &Site, operands: &[&[Scalar]]) -> Scalars {
    match rule(site.operation) {
        Some(Rule::Integer(_, function)) => integer::evaluate(site, operands, function),
        Some(Rule::Float(_, function)) => float::evaluate(site, operands, function),
        Some(Rule::Whole(_, function)) => function(site, operands),
        None => Scalars::new(),
    }
}

/// Why merely executing a supported site is undefined, whether or not its result is used: an integer
/// division that may be by zero, or may overflow.
#[inline]
pub fn trap(site: &Site, operands: &[&[Scalar]]) -> Option<Origin> {
    match site.operation {
        Operation::Core(Op::UDiv | Op::UMod) => integer::trap(site, operands, false),
        Operation::Core(Op::SDiv | Op::SRem | Op::SMod) => integer::trap(site, operands, true),
        _ => None,
    }
}

/// `a - b`, for floats of `bits` bits.
pub fn difference(a: Scalar, b: Scalar, bits: u8, at: u32) -> Scalar {
    let format = Format::new(bits, false, at);
    (Real::read(a, format) - Real::read(b, format)).scalar()
}

/// A float that is likeliest `nominal`, and that a driver may make anything from `low` to `high`.
pub fn within(nominal: f64, low: f64, high: f64, width: u8) -> Scalar {
    let bits = from_f64(nominal, width);
    let stored = to_f64(bits, width);
    if low == high && stored == low && stored != 0.0 {
        return Scalar::Exact(bits);
    }
    Scalar::Rounded {
        bits,
        low: low.min(stored),
        high: high.max(stored),
    }
}

fn scalar(bits: Result<u64, Origin>) -> Scalar {
    bits.map_or_else(Scalar::Undefined, Scalar::Exact)
}
