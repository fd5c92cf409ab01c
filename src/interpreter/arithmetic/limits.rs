//! What IEEE 754 makes of infinities and signed zeros, which intervals leave out.
//!
//! Vulkan promises it only under `SignedZeroInfNanPreserve`, and only for some operations. But every
//! softmax counts on `max(-inf, x)`, so elsewhere the result is presumed.

use spirv::{GlslStd450Op as Glsl, Op};

use super::interval::Interval;
use super::real::Real;
use super::{Operands, Operation, Site, bounds_of, from_f64};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Scalar};

/// Only rises or only falls in each argument, or else compares for equality.
type Formula = fn([f64; 3]) -> f64;

/// With whether the execution mode binds the operation.
fn function(operation: Operation) -> Option<(Formula, bool)> {
    use Op::*;
    let function: Formula = match operation {
        Operation::Core(FConvert) => |[x, ..]| x,
        Operation::Core(FNegate) => |[x, ..]| -x,
        Operation::Core(FAdd) => |[x, y, _]| x + y,
        Operation::Core(FSub) => |[x, y, _]| x - y,
        Operation::Core(FMul | VectorTimesScalar) => |[x, y, _]| x * y,
        Operation::Core(FDiv) => |[x, y, _]| if y == 0.0 { f64::NAN } else { x / y },
        Operation::Core(IsInf) => |[x, ..]| x.is_infinite().into(),
        Operation::Core(IsNan) => |[x, ..]| x.is_nan().into(),
        Operation::Core(FOrdEqual | FUnordEqual) => |[x, y, _]| (x == y).into(),
        Operation::Core(FOrdNotEqual | FUnordNotEqual) => |[x, y, _]| (x != y).into(),
        Operation::Core(FOrdLessThan | FUnordLessThan) => |[x, y, _]| (x < y).into(),
        Operation::Core(FOrdLessThanEqual | FUnordLessThanEqual) => |[x, y, _]| (x <= y).into(),
        Operation::Core(FOrdGreaterThan | FUnordGreaterThan) => |[x, y, _]| (x > y).into(),
        Operation::Core(FOrdGreaterThanEqual | FUnordGreaterThanEqual) => {
            |[x, y, _]| (x >= y).into()
        }
        Operation::Glsl(Glsl::FAbs) => |[x, ..]| x.abs(),
        Operation::Glsl(Glsl::FMin | Glsl::NMin) => |[x, y, _]| x.min(y),
        Operation::Glsl(Glsl::FMax | Glsl::NMax) => |[x, y, _]| x.max(y),
        Operation::Glsl(Glsl::FClamp | Glsl::NClamp) => |[x, low, high]| {
            if low <= high {
                x.clamp(low, high)
            } else {
                f64::NAN
            }
        },
        Operation::Glsl(Glsl::Exp | Glsl::Exp2) => |[x, ..]| x.exp(),
        Operation::Glsl(Glsl::Fma) => |[x, y, z]| if z.is_finite() { x * y } else { x * y + z },
        _ => return None,
    };
    Some((function, matches!(operation, Operation::Core(_))))
}

/// Replaces the lanes of `result` that intervals could not settle and IEEE 754 does.
#[inline]
pub fn mend(site: &Site, operands: Operands, result: &mut [Scalar]) {
    for (lane, value) in result.iter_mut().enumerate() {
        let mended = match *value {
            Scalar::Undefined(origin) if origin == site.origin(Undefined::NotFinite) => {
                from_infinity(site, operands, lane)
            }
            Scalar::Rounded { low, high, .. } if site.preserves && low == 0.0 && high == 0.0 => {
                signed_zero(site, operands, lane)
            }
            _ => continue,
        };
        *value = mended.unwrap_or(*value);
    }
}

#[cold]
fn from_infinity(site: &Site, operands: Operands, lane: usize) -> Option<Scalar> {
    let (function, is_bound) = function(site.operation)?;
    let mut values = [Interval::point(0.0); 3];
    let mut is_special = false;
    for (operand, shape) in site.operands.iter().enumerate() {
        let value = bounds_of(site.lane(operands, operand, lane), shape.bits).ok()?;
        is_special |= !value.likely.is_finite();
        // Reading it as a real allows for a denormal that is flushed.
        values[operand] = site.real(operands, operand, lane).value.unwrap_or(value);
    }
    let takes_nan = matches!(site.operation, Operation::Core(Op::IsNan | Op::IsInf));
    if !is_special || (!takes_nan && values.iter().any(|it| it.likely.is_nan())) {
        return None;
    }
    let corner = |picks: u8| {
        let pick = |at: usize| [values[at].low, values[at].high][usize::from(picks >> at & 1)];
        function([0, 1, 2].map(pick))
    };
    let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(corner);
    if corners.iter().any(|corner| corner.is_nan()) {
        return None;
    }
    let range = Interval::spanning(function(values.map(|it| it.likely)), corners);
    let shape = site.result[0];
    let value = match shape.kind {
        Kind::Bool if range.is_point() => Scalar::Exact(range.low as u64),
        Kind::Float if range.is_point() && range.low.is_infinite() => {
            Scalar::Exact(from_f64(range.low, shape.bits))
        }
        Kind::Float => Real::new(range, site.format(shape)).scalar(),
        _ => return None,
    };
    Some(value.presumed_if(!(is_bound && site.preserves)))
}

fn signed_zero(site: &Site, operands: Operands, lane: usize) -> Option<Scalar> {
    use Op::{FConvert, FMul, FNegate, VectorTimesScalar};
    let Operation::Core(FConvert | FNegate | FMul | VectorTimesScalar) = site.operation else {
        return None;
    };
    let mut values = [0.0; 3];
    for (operand, shape) in site.operands.iter().enumerate() {
        let bits = site.exact(site.lane(operands, operand, lane)).ok()?;
        values[operand] = super::to_f64(bits, shape.bits);
        // A flushed denormal may lose its sign.
        (site.real(operands, operand, lane).point()).ok()?;
    }
    let (function, _) = function(site.operation)?;
    Some(Scalar::Exact(from_f64(
        function(values),
        site.result[0].bits,
    )))
}
