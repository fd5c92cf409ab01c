//! The instructions whose result depends on the values of their operands alone.

mod addresses;
mod bitcast;
mod compare;
mod convert;
mod elementary;
mod float;
mod format;
mod geometry;
mod integer;
mod interval;
mod limits;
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
pub use interval::Interval;

use super::Undefined;
use super::scalar::{Kind, Origin, Scalar, Scalars, Shape, granting};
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
    /// Whether `SignedZeroInfNanPreserve` holds for all of its floats.
    pub preserves: bool,
    /// Whether `DenormFlushToZero` holds for its result.
    pub flushes: bool,
}

impl Site {
    fn origin(&self, cause: Undefined) -> Origin {
        Origin { at: self.at, cause }
    }

    /// The bits of a scalar, if all drivers agree on them.
    #[inline]
    fn exact(&self, scalar: Scalar) -> Result<u64, Origin> {
        super::pure::exact(scalar, self.at)
    }

    /// The bits of a float, and whether they are only presumed, as the sign of a zero is.
    fn bits_of(&self, scalar: Scalar, width: u8) -> Result<(u64, bool), Origin> {
        let bits = match scalar {
            Scalar::Rounded { bits, low, high } if low == 0.0 && high == 0.0 => {
                return Ok((bits, true));
            }
            _ => self.exact(scalar)?,
        };
        let number = to_f64(bits, width);
        Ok((
            bits,
            !self.preserves && (number == 0.0 || !number.is_finite()),
        ))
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
    let is_rare = |it: &Scalar| matches!(it, Scalar::Presumed { .. } | Scalar::Address(_));
    match operands.iter().any(|it| it.iter().any(is_rare)) {
        true => evaluate_rare(site, operands),
        false => evaluate_plain(site, operands),
    }
}

#[inline]
fn evaluate_plain(site: &Site, operands: Operands) -> Scalars {
    let mut result = match rule(site.operation) {
        Some(Rule::Integer(_, function)) => return integer::evaluate(site, operands, function),
        Some(Rule::Float(_, function)) => float::evaluate(site, operands, function),
        Some(Rule::Whole(_, function)) => function(site, operands),
        None => Scalars::new(),
    };
    limits::mend(site, operands, &mut result);
    result
}

#[cold]
fn evaluate_rare(site: &Site, operands: Operands) -> Scalars {
    let grant = |values: &&[Scalar]| values.iter().map(|it| it.granted()).collect();
    let granted: Vec<Scalars> = operands.iter().map(grant).collect();
    let mut result = evaluate_plain(site, &Vec::from_iter(granted.iter().map(|it| &it[..])));
    let is_by_lane = !matches!(rule(site.operation), Some(Rule::Whole(..)));
    for (lane, value) in result.iter_mut().enumerate() {
        let takes_one = |operand| site.lane(operands, operand, lane).is_presumed();
        let is_presumed = match is_by_lane {
            true => (0..operands.len()).any(takes_one),
            false => operands.iter().any(|it| it.iter().any(Scalar::is_presumed)),
        };
        *value =
            addresses::evaluate(site, operands, lane).unwrap_or(value.presumed_if(is_presumed));
    }
    result
}

/// The sum or the product that `site` makes of all the terms, in any order. `None` for another
/// operation, and for too few terms.
pub fn in_any_order(site: &Site, terms: &[Scalar]) -> Option<Scalar> {
    let join = match (site.operation, terms.len()) {
        (Operation::Core(Op::FAdd), 1..) => Real::sum,
        (Operation::Core(Op::FMul), 3..) => Real::product,
        _ => return None,
    };
    let read = |term: &Scalar| Real::read(term.granted(), site.format(site.result[0]));
    let total = join(&Vec::from_iter(terms.iter().map(read))).scalar();
    Some(total.presumed_if(terms.iter().any(Scalar::is_presumed)))
}

/// Allows for a denormal that becomes zero, if `value` is a float of the type that `site` gives.
pub fn flushable(site: &Site, value: Scalar) -> Scalar {
    granting([value], |[value]| {
        let shape = site.result[0];
        match shape.kind == Kind::Float && to_f64(value.likeliest(), shape.bits).is_finite() {
            true => Real::read(value, site.format(shape)).scalar(),
            false => value,
        }
    })
}

/// The likeliest value of a float of `width` bits, and its bounds.
pub fn bounds_of(value: Scalar, width: u8) -> Result<Interval, Origin> {
    let likely = to_f64(value.likeliest(), width);
    match value.granted() {
        Scalar::Rounded { low, high, .. } => Ok(Interval { likely, low, high }),
        Scalar::Undefined(origin) => Err(origin),
        _ => Ok(Interval::point(likely)),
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
    granting([a, b], |[a, b]| {
        (Real::read(a, format) - Real::read(b, format)).scalar()
    })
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
